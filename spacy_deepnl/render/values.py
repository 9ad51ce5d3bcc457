"""The values of users' fields, as JSON and as text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from spacy_deepnl.corpus.records import Record, is_missing
from spacy_deepnl.kernels import dump_json

# What a spreadsheet would run as a formula: not a number, though it starts like one.
_FORMULA = re.compile(r"(?![-+]?\d*\.?\d+(?:[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-+=@])")


def _plain(value: Any) -> Any:
    """NumPy's values as Python's, and anything else, such as a date, as its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


# Not srsly's encoder, which rounds floats, refuses large integers and escapes accents.
to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=_plain
).encode


def to_utf8(text: str) -> bytes:
    """Half a surrogate pair, which JSON allows, is written as JSON's own escape."""
    return text.encode(errors="backslashreplace")


def json_bytes(value: Any) -> bytes:
    """`to_json` in UTF-8, several times as fast."""
    return dump_json(value, lambda other: to_utf8(to_json(other)))


def with_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A DataFrame's empty cells are NaN, which JSON does not have."""
    return {key: None if is_missing(value) else value for key, value in fields.items()}


def to_text(value: Any) -> str:
    if is_missing(value):
        return ""
    is_nested = isinstance(value, list | tuple | dict)
    return json_bytes(value).decode() if is_nested else str(value)


def to_cell(value: Any) -> str:
    text = to_text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def other_fields(record: Record) -> dict[str, str]:
    """The fields besides the text, for the formats that show those apart."""
    texts = {str(key): to_text(value) for key, value in record.fields.items()}
    return {key: text for key, text in texts.items() if text and text != record.text}
