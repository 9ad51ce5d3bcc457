"""When terms are used: periods for comparing and showing that, and time slots."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.files import InputError, excerpt

Times = NDArray[np.float64]
Ints = NDArray[np.int32]

DAY = 86_400
PAPER_SLOT = 4.0
MOST_BINS, LEAST_POSTS_PER_BIN = 4096, 8
SHOWN_PERIODS = 40

Slot = float | str | list[float | str] | Mapping[str, float] | None


def even_bins(times: Times) -> Ints:
    """Bins with about as many posts each, so that a burst is seen in fine detail.

    Posts of one time share a bin. A post without a time gets -1.
    """
    is_timed = ~np.isnan(times)
    _, which, sizes = np.unique(times[is_timed], False, True, True)
    wanted = min(MOST_BINS, len(which) // LEAST_POSTS_PER_BIN)
    shares = (np.cumsum(sizes) - sizes) * wanted // max(len(which), 1)
    bins = np.full(len(times), -1, "int32")
    bins[is_timed] = np.unique(shares, return_inverse=True)[1][which]
    return bins


def shown_periods(times: Times, are_dates: bool) -> tuple[Ints, list[str | float]]:
    """Each post's period, or -1, and the starts of these equally long periods."""
    is_timed = ~np.isnan(times)
    periods = np.full(len(times), -1, "int32")
    if not is_timed.any():
        return periods, []
    first, last = float(times[is_timed].min()), float(times[is_timed].max())
    length = (last - first) / (SHOWN_PERIODS - 1) or 1
    if length > 1 or (times[is_timed] % 1 == 0).all():
        first, length = math.floor(first), math.ceil(length)
    periods[is_timed] = (times[is_timed] - first) // length
    starts = [float(first + i * length) for i in range(periods.max() + 1)]
    return periods, [_date(start) if are_dates else start for start in starts]


def _date(days: float) -> str:
    return str(np.datetime64(round(days * DAY), "s")).removesuffix("T00:00:00")


def parse_slots(slot: Slot) -> dict[Path | None, float]:
    """From a number, "[FILE=]NUMBER" items or a mapping. None means any file."""
    if isinstance(slot, Mapping):
        items = list(slot.items())
    else:
        given = (
            [] if slot is None else slot if isinstance(slot, list | tuple) else [slot]
        )
        items = [str(item).rpartition("=")[::2] for item in given]  # type: ignore[misc]
    slots = {}
    for file, value in items:
        try:
            number = float(value)
        except TypeError, ValueError:
            number = math.nan
        if not number >= 0:
            raise InputError(
                f"found --slot {excerpt(value)}, expected a number of days from 0 up, "
                "or FILE=NUMBER"
            )
        slots[Path(file).resolve() if file else None] = number
    return slots


class Stretches(NamedTuple):
    """Row r has the intervals bounds[r] to bounds[r + 1], in order of time."""

    bounds: Ints
    starts: Times
    stops: Times

    @classmethod
    def cover(
        cls, rows: Ints, times: Times, reach: Times | float, height: int, gap: float = 0
    ) -> Stretches:
        """All that is within `reach` of a row's times. NaN reaches everywhere.

        gap: Intervals that are no further apart than this are joined.
        """
        starts = np.nan_to_num(times - reach, nan=-np.inf)
        stops = np.nan_to_num(times + reach, nan=np.inf)
        # Sorting starts and stops separately leaves their union as it is.
        starts, stops = (ends[np.lexsort((ends, rows))] for ends in (starts, stops))
        rows = np.sort(rows)
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows[1:] != rows[:-1]) | (starts[1:] > stops[:-1] + gap)
        bounds = np.searchsorted(rows[is_first], np.arange(height + 1)).astype("int32")
        return cls(bounds, starts[is_first], stops[np.roll(is_first, -1)])

    def meeting(self, row: int, others: Stretches) -> NDArray[np.bool_]:
        """For each row of `others`, whether it overlaps this row."""
        own = slice(*self.bounds[row : row + 2])
        begun = np.searchsorted(self.starts[own], others.stops, "right")
        ended = np.searchsorted(self.stops[own], others.starts, "left")
        overlaps = np.append(0, np.cumsum(begun > ended))
        return np.diff(overlaps[others.bounds]) > 0
