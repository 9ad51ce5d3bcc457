"""Analogy files: four words a line, under lines such as ": capitals"."""

import re
from itertools import dropwhile
from typing import NamedTuple

from spacy_deepnl.corpus.cells import Cells, Rows, mostly
from spacy_deepnl.corpus.similarities import is_number
from spacy_deepnl.files import InputError, StrPath, excerpt

_HEADER = re.compile(r"(?i)a b c d|(\w+ ?)1 \1[2] \1[3] \1[4]")


class Analogy(NamedTuple):
    words: Cells
    section: str | None


def is_question(cells: Cells) -> bool:
    return len(cells) == 4 and all(cells) and not _is_section(cells)


def has_analogies(rows: Rows, *, may_be_gold: bool) -> bool:
    """Column files may have four columns too, but then so has a line with ":"."""
    others = [cells for _, cells in rows if not _is_section(cells)]
    if not mostly(is_question(c) and not any(map(is_number, c)) for c in others):
        return False
    return not may_be_gold or any(_is_section(c) and len(c) != 4 for _, c in rows)


def read_analogies(rows: Rows, path: StrPath) -> list[Analogy]:
    analogies, section = [], None
    for number, cells in _without_title(rows):
        if _is_section(cells):
            section = " ".join(filter(None, cells))[1:].strip() or None
        elif is_question(cells):
            analogies.append(Analogy(cells, section))
        else:
            raise InputError(
                f"found {excerpt(' '.join(cells))}, expected four words or a line such "
                "as ': capitals'; separate the words by tabs if one holds a space",
                path,
                number,
            )
    if not analogies:
        raise InputError("found no questions, expected four words a line", path)
    return analogies


def _is_section(cells: Cells) -> bool:
    return cells[0].startswith(":")


def _without_title(rows: Rows) -> Rows:
    first = next((i for i, (_, cells) in enumerate(rows) if _is_section(cells)), 0)
    if first == 1 or not mostly(is_question(cells) for _, cells in rows[:first]):
        rows = rows[first:]
    return list(dropwhile(lambda row: _is_title(row[1]), rows))


def _is_title(cells: Cells) -> bool:
    is_header = _HEADER.fullmatch(" ".join(cells))
    return not _is_section(cells) and (len(cells) < 3 or bool(is_header))
