"""JSON Lines, with one object a line, and JSON files that are a list of objects."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_deepnl.corpus.sources import Lines, format_suffix, peek
from spacy_deepnl.files import InputError, excerpt

_OBJECT_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_FIRST_GAP = re.compile(r"\s*\[\s*(?P<end>\]\s*\Z)?")
_GAP = re.compile(r"\s*(?:,\s*|(?P<end>\]\s*\Z))")

_Objects = Iterator[tuple[int, dict[str, Any]]]


def is_jsonl(path: Path, first_line: str) -> bool:
    by_name = format_suffix(path) in (".jsonl", ".ndjson", ".json")
    return by_name or bool(_OBJECT_START.match(first_line))


def read_jsonl(lines: Lines, path: Path) -> _Objects:
    """Yield each object with its line number."""
    first_line, lines = peek(lines)
    if format_suffix(path) == ".json" and first_line.lstrip().startswith("["):
        return _read_array(lines, path)
    return _read_lines(lines, path)


def _read_array(lines: Lines, path: Path) -> _Objects:
    """The whole file is held in memory."""
    numbers, texts = zip(*lines, strict=True)
    text, number, counted = "\n".join(texts), numbers[0], 0
    decode, gap = json.JSONDecoder().raw_decode, _FIRST_GAP.match(text)
    while gap and not gap["end"]:
        number += text.count("\n", counted, gap.end())
        counted = gap.end()
        try:
            value, end = decode(text, counted)
        except ValueError, RecursionError:
            value, end = None, counted
        gap = _GAP.match(text, end) if isinstance(value, dict) else None
        if gap:
            yield number, value
    if gap is None:
        raise InputError(
            f"found {excerpt(text[counted : counted + 100])}, expected a whole JSON "
            "object and then a comma or the list's end; mend it",
            path,
            number,
        )


def _read_lines(lines: Lines, path: Path) -> _Objects:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            value, reason = json.loads(line), ""
        except (ValueError, RecursionError) as error:
            value, reason = None, f" ({str(error).replace('line 1 ', '')})"
        if not isinstance(value, dict):
            raise InputError(
                f"found {excerpt(line)}{reason}, expected a JSON object; "
                "write each record whole on a line of its own (JSON Lines)",
                path,
                number,
            )
        yield number, value
