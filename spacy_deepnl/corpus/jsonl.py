"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_deepnl.corpus.sources import Lines, format_suffix
from spacy_deepnl.files import InputError, excerpt

_OBJECT_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')


def is_jsonl(path: Path, first_line: str) -> bool:
    by_name = format_suffix(path) in (".jsonl", ".ndjson", ".json")
    return by_name or bool(_OBJECT_START.match(first_line))


def read_jsonl(lines: Lines, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line number."""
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
