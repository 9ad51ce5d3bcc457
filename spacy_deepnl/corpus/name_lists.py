"""Lists of names, one a line, and pairs of a morph and its target."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from spacy_deepnl.corpus.cells import Rows, split_rows
from spacy_deepnl.corpus.jsonl import is_jsonl, read_jsonl
from spacy_deepnl.corpus.lists import split_list
from spacy_deepnl.corpus.records import is_missing, whole_characters
from spacy_deepnl.corpus.sources import (
    IN_MEMORY,
    iter_items,
    list_files,
    peek,
)
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

PAIR_HEADER = ["morph", "target"]
# A first row that starts with one of these is a header too.
MORPH_HEADINGS = {"morph", "morphs", "nickname", "nicknames", "alias", "aliases"}


def read_names(source: Any, kind: str, encoding: str = "utf-8") -> list[str]:
    """From a file, or an iterable of names, without repeats.

    kind: "morph" or "candidate". A first line that says just this is a header.
    """
    if isinstance(source, str | os.PathLike):
        names, place = _read_list(source, kind, encoding), source
    else:
        names, place = [name for name in source if not is_missing(name)], IN_MEMORY
    for position, name in enumerate(names, 1):
        if not isinstance(name, str):
            raise InputError(
                f"found {excerpt(name)}, expected a {kind}", place, position
            )
    tidy = [" ".join(whole_characters(name).split()) for name in names]
    if not any(tidy):
        raise InputError(f"found no {kind}s, expected one a line", place)
    return list(dict.fromkeys(filter(None, tidy)))


def _read_list(path: StrPath, kind: str, encoding: str) -> list[str]:
    rows = split_list(_list_lines(path, encoding), path, (kind, f"{kind}s"))
    for number, cells in rows:
        if len(cells) > 1:
            raise InputError(
                f"found {excerpt(cells)}, expected one {kind} a line; "
                "keep only that column",
                path,
                number,
            )
    return [cells[0] for _, cells in rows]


def _list_lines(path: StrPath, encoding: str) -> list[tuple[int, str]]:
    """A list is often typed in UTF-8, whatever the encoding of the corpus."""
    if os.path.isfile(path):  # a pipe can be read only once
        with suppress(InputError):
            lines = list(read_lines(path, "utf-8"))
            if not any("\0" in line for _, line in lines):  # as UTF-16 would have
                return lines
    return list(read_lines(path, encoding))


def read_pairs(source: Any, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """From files, a DataFrame, or an iterable of pairs or of dicts."""
    pairs = []
    for position, item in enumerate(iter_items(source), 1):
        if isinstance(item, str | os.PathLike):
            for path in list_files(item):
                first_line, lines = peek(read_lines(path, encoding))
                if is_jsonl(path, first_line):
                    pairs += [_pair(r, path, n) for n, r in read_jsonl(lines, path)]
                else:
                    pairs += _table_pairs(_split(lines), path)
        else:
            pairs.append(_pair(item, IN_MEMORY, position))
    if not pairs:
        raise InputError("found no pairs, expected a morph and its target on each line")
    return pairs


def has_pair_header(lines: Iterable[tuple[int, str]]) -> bool:
    return _header(_split(lines)) is not None


def names_pair(fields: Iterable[Any]) -> bool:
    return set(PAIR_HEADER) <= {str(name).lower() for name in fields}


def _split(lines: Iterable[tuple[int, str]]) -> Rows:
    return split_rows(lines, lambda cells: len(cells) > 1 and len(cells))


def _header(rows: Rows) -> int | None:
    for index, (_, cells) in enumerate(rows):
        if names_pair(cells):
            return index
    return None


def _table_pairs(rows: Rows, path: StrPath) -> list[tuple[str, str]]:
    if (header := _header(rows)) is None:
        pairs = [_pair(cells, path, number) for number, cells in rows]
        return pairs[1:] if pairs and pairs[0][0].lower() in MORPH_HEADINGS else pairs
    names = rows[header][1]
    return [
        _pair(dict(zip(names, cells, strict=False)), path, number)
        for number, cells in rows[header + 1 :]
    ]


def _pair(item: Any, path: StrPath, line: int) -> tuple[str, str]:
    cells = item
    if isinstance(item, Mapping):
        fields = {str(name).lower(): value for name, value in item.items()}
        cells = [fields.get(name) for name in PAIR_HEADER]
    match cells:
        case [str(morph), str(target)] if morph.strip() and target.strip():
            return morph, target
    raise InputError(
        f"found {excerpt(item)}, expected a morph and its target; separate them with "
        'a tab, or name their columns "morph" and "target"',
        path,
        line,
    )
