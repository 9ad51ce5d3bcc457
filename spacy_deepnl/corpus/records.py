"""Texts with their other fields, streamed from files or Python objects."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spacy_deepnl.corpus.jsonl import is_jsonl, read_jsonl
from spacy_deepnl.corpus.sources import (
    IN_MEMORY,
    Lines,
    format_suffix,
    iter_items,
    list_files,
    peek,
)
from spacy_deepnl.corpus.tables import SEPARATORS, column_number, read_table, same_name
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

TEXT = "text"
# Two or more one-word names, "text" among them: a table, whatever the file is called.
_HEADER = re.compile(r'(?i)(?=.*[,;\t|])(?=.*\btext\b)[\w",;\t|]+\s*')
# JSON can hold half of an emoji, which spaCy cannot hash.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    text: str
    fields: dict[str, Any]  # all of the original fields, the text's included


def read_records(
    source: Any, *, text_column: str | int | None = None, encoding: str = "utf-8"
) -> Iterator[Record]:
    """Stream a file, a folder, "-", a DataFrame, or an iterable.

    In an iterable a string is a text, a dict is a record, and a `Path` is a file.
    """
    for position, item in enumerate(iter_items(source), 1):
        if isinstance(item, os.PathLike):
            for path in list_files(item):
                yield from _read_file(path, text_column, encoding)
        elif isinstance(item, str):
            yield make_record({"text": item}, "text", IN_MEMORY, position)
        elif isinstance(item, Mapping):
            yield make_record(item, text_column, IN_MEMORY, position)
        else:
            raise InputError(
                f"found {excerpt(item)}, expected a string, a dict or a Path",
                IN_MEMORY,
                position,
            )


def make_record(
    fields: Mapping[str, Any], text_column: str | int | None, path: StrPath, line: int
) -> Record:
    name = require_field(fields, text_column, "--text-column", path, line)
    text = "" if is_missing(fields[name]) else fields[name]
    if not isinstance(text, str):
        raise InputError(
            f"found {excerpt(text)} in {name!r}, expected a string; "
            "name the text's field with --text-column",
            path,
            line,
        )
    return Record(whole_characters(text), dict(fields))


def whole_characters(text: str) -> str:
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def require_field(
    fields: Mapping[Any, Any],
    column: str | int | None,
    option: str,
    path: StrPath,
    line: int,
) -> Any:
    """As `find_field`, but a missing one is an error. None means the text's default."""
    column = TEXT if column is None else column
    if (name := find_field(fields, column)) is None:
        raise InputError(
            f"found the fields {excerpt(list(fields))}, expected {column!r}; "
            f"name the right one with {option}",
            path,
            line,
        )
    return name


def find_field(fields: Mapping[Any, Any], column: str | int) -> Any:
    """The key that `column` means, as a name in any case or a number from 1."""
    if isinstance(column, str) and column in fields:
        return column
    number = column_number(column)
    for position, name in enumerate(fields, 1):
        if same_name(name, column) if number is None else position == number:
            return name
    return None


def is_missing(value: object) -> bool:
    """Whether this is JSON's null or one of the values pandas has for an empty cell."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def read_rows(
    first_line: str, lines: Lines, path: Path, text_column: str | int | None
) -> Iterator[tuple[int, dict[str, Any]]] | None:
    """The numbered rows of a table or of JSON Lines; None for any other file."""
    is_table = format_suffix(path) in SEPARATORS
    if not is_table and is_jsonl(path, first_line):
        return read_jsonl(lines, path)
    if is_table or text_column is not None or _HEADER.fullmatch(first_line):
        return read_table(lines, path, TEXT if text_column is None else text_column)
    return None


def _read_file(
    path: Path, text_column: str | int | None, encoding: str
) -> Iterator[Record]:
    first_line, lines = peek(read_lines(path, encoding))
    if (rows := read_rows(first_line, lines, path, text_column)) is None:
        texts = (line.rstrip() for _, line in lines)
        return (Record(text, {"text": text}) for text in texts if text)
    return (make_record(fields, text_column, path, line) for line, fields in rows)
