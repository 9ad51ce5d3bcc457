"""The time of a record, as a number."""

import math
from datetime import UTC, date, datetime

from spacy_deepnl.corpus.records import is_missing
from spacy_deepnl.files import InputError, StrPath, excerpt

LARGEST = 1e20  # above any Unix time, even in nanoseconds


def parse_time(value: object, path: StrPath, line: int) -> float:
    """A number as it is, a date as Unix time (UTC unless it has a zone), or NaN."""
    text = "" if is_missing(value) else str(value).strip()
    if text in ("", "NaT"):
        return math.nan
    try:
        if not isinstance(value, date) and abs(number := float(text)) < LARGEST:
            return number
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(text.upper().replace("Z", "+00:00"))
    except ValueError:
        raise InputError(
            f"found the time {excerpt(value)}, expected a number or a date such as "
            "2024-03-31 or 2024-03-31T18:30; rewrite it, or give another --time-column",
            path,
            line,
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
