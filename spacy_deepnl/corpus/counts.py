"""How many times a record counts, as in a log of queries with their frequencies."""

import re

from spacy_deepnl.files import InputError, StrPath, excerpt

# A count is whole, so a mark before groups of three digits can only set thousands off.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*")


def parse_count(value: object, path: StrPath, line: int) -> float:
    text = str(value).strip()
    if isinstance(value, str) and _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    try:
        count = float(text)
    except ValueError:
        count = -1.0
    if not (count >= 0 and count.is_integer()):
        raise InputError(
            f"found the count {excerpt(value)}, expected a whole number from 0; mend "
            "it, or name another field with --count-column",
            path,
            line,
        )
    return count
