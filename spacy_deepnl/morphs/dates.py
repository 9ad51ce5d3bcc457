"""The times of posts, in the spellings that people's files have."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from spacy_deepnl.corpus.passages import Passage, PassageReader
from spacy_deepnl.corpus.records import find_field
from spacy_deepnl.corpus.times import parse_time
from spacy_deepnl.files import InputError, StrPath, excerpt
from spacy_deepnl.morphs.times import DAY, Times

# Smaller numbers, which would be dates before 1973, are taken for chapters or years.
LEAST_UNIX_TIME = 1e8

_CLOCK = r"(?:[ T]+(\d\d?)(:.+))?"
_year_first = re.compile(rf"(\d{{4}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_CLOCK}").fullmatch
_year_last = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}").fullmatch
_compact = re.compile(
    r"((?:1[5-9]|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(?:\.0)?"
).fullmatch
_is_number = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?").fullmatch

Found = tuple[str, StrPath, int]  # a time's text, file and line


class Calendar:
    """Holds times until all are read, since a later date may show what 03/04 means."""

    def __init__(self) -> None:
        self._times = array("d")
        self._is_day_first: dict[StrPath, bool] = {}
        self._undecided: dict[int, Found] = {}
        self._first: dict[bool, Found] = {}  # of the dates (True) and the plain numbers

    def add(self, value: object, path: StrPath, line: int) -> int:
        """The time's place in `days`."""
        text = str(value).strip()
        found = text, path, line
        time, is_date = math.nan, True
        if match := _year_last(text):
            first, second = int(match[1]), int(match[2])
            if first != second and max(first, second) <= 12:
                self._undecided[len(self._times)] = found
            else:
                time = self._by_order(found, first > second)
        elif (iso := _as_iso(text)) is not None:
            time = parse_time(iso, path, line)
        else:
            time = parse_time(value, path, line)
            if _is_number(text):
                is_date = abs(time) >= LEAST_UNIX_TIME
                while abs(time) >= 1000 * LEAST_UNIX_TIME:  # milli- to nanoseconds
                    time /= 1000
        if match or not math.isnan(time):
            self._first.setdefault(is_date, found)
            if len(self._first) > 1:
                other = "{!r} ({}:{})".format(*self._first[not is_date])
                raise InputError(
                    f"found the time {excerpt(text)} after {other}, expected only "
                    "dates or only plain numbers; rewrite one, or leave it empty",
                    path,
                    line,
                )
        self._times.append(time)
        return len(self._times) - 1

    def days(self, places: Times) -> tuple[Times, bool]:
        """Dates as days since 1970, or plain numbers as they are; and which it was."""
        for place, (text, path, line) in self._undecided.items():
            if path not in self._is_day_first:
                raise InputError(
                    f"found the time {excerpt(text)}, and no date in the file shows "
                    "whether the day or the month is first; write dates as 2024-03-31",
                    path,
                    line,
                )
            self._times[place] = self._by_order(
                (text, path, line), self._is_day_first[path]
            )
        times = np.append(self._times, np.nan)[
            np.nan_to_num(places, nan=-1).astype(int)
        ]
        are_dates = True in self._first
        return times / DAY if are_dates else times, are_dates

    def _by_order(self, found: Found, is_day_first: bool) -> float:
        text, path, line = found
        match: Any = _year_last(text)
        first, second, year, *clock = match.groups()
        day, month = (first, second) if is_day_first else (second, first)
        time = parse_time(_iso(year, month, day, *clock) or text, path, line)
        is_telling = int(day) != int(month)
        order = self._is_day_first
        if is_telling and order.setdefault(path, is_day_first) != is_day_first:
            raise InputError(
                f"found the time {excerpt(text)}, whose day and month are not in the "
                "order of earlier dates; write dates as 2024-03-31",
                path,
                line,
            )
        return time


@dataclass(frozen=True)
class PostReader(PassageReader):
    """A passage's `time` is a place in the `calendar`.

    Without a `time_column`, it reads the field "time" of the records that have one.
    """

    calendar: Calendar = field(default_factory=Calendar)

    def _read_row(
        self,
        fields: Mapping[str, Any],
        path: StrPath,
        line: int,
        text_column: str | None = None,
    ) -> Iterator[Passage]:
        if (name := find_field(fields, self.time_column or "time")) is None:
            return super()._read_row(fields, path, line, text_column)
        place = self.calendar.add(fields[name], path, line)
        passages = super()._read_row({**fields, name: place}, path, line, text_column)
        return (passage._replace(time=place) for passage in passages)


def _as_iso(text: str) -> str | None:
    """For a date that starts with its year."""
    if match := _year_first(text):
        return _iso(*match.groups())
    if match := _compact(text):
        *day, hour, minute, second = match.groups()
        return _iso(*day, hour, f":{minute}:{second or '00'}")
    return None


def _iso(*parts: str) -> str | None:
    """From the year, month, day, hour and what follows that, if there is such a day."""
    *numbers, hour, rest = parts
    with suppress(ValueError):
        day = date(*map(int, numbers)).isoformat()
        return f"{day}T{hour:0>2}{rest}" if hour else day
    return None
