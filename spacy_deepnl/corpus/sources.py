"""From what a user passes as a source to the files and lines behind it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from spacy_deepnl.files import InputError, StrPath, uncompressed

Lines = Iterator[tuple[int, str]]

# Stands for the file in messages about Python objects, whose "line" is their position.
IN_MEMORY = "<input>"


def iter_items(source: Any) -> Iterable[Any]:
    """A DataFrame's rows as dicts, an iterable's items, or the one item given."""
    if hasattr(source, "itertuples"):
        rows = source.itertuples(index=False, name=None)
        return (dict(zip(source.columns, row, strict=True)) for row in rows)
    if isinstance(source, str):
        return [Path(source)]
    if isinstance(source, Iterable) and not isinstance(source, Mapping | Doc):
        return source
    return [source]


def list_files(path: StrPath) -> list[Path]:
    """The file itself, or the data files under a folder in order of name."""
    path = Path(path)
    if not os.path.isdir(path):
        return [path]
    files = [
        f for f in path.rglob("*") if f.is_file() and _is_data(f.relative_to(path))
    ]
    if not files:
        raise InputError("the folder holds no data files; check the path", path)
    return sorted(files)


def format_suffix(path: StrPath) -> str:
    return uncompressed(path).suffix.lower()


def peek(lines: Lines) -> tuple[str, Lines]:
    """The first line that is not blank, and the lines from that one on."""
    for number, line in lines:
        if line.strip():
            return line, chain([(number, line)], lines)
    return "", lines


def _is_data(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    notes = path.stem.upper() in ("README", "LICENSE", "LICENCE")
    return not (hidden or notes or path.suffix.lower() == ".md")
