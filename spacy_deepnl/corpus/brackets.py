"""Columns of brackets, such as `(ARG0*`, `*` and `*)`, which mark spans of words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from spacy_deepnl.files import InputError, StrPath, excerpt

Bracket = tuple[int, int, str]  # its first word, the word after its last, its label

# A closing bracket may repeat its label, as in CoNLL-2004: *A0)
_CELL = re.compile(r"((?:\([^()*\s]+)*)\*((?:[^()*\s]*\))*)")


@lru_cache(maxsize=4096)
def split_cell(cell: str) -> tuple[tuple[str, ...], int] | None:
    """The labels that a cell opens and how many it closes, if it is such a cell."""
    match = _CELL.fullmatch(cell)
    return match and (tuple(match[1].split("(")[1:]), match[2].count(")"))


def read_brackets(
    cells: Sequence[str], path: StrPath, lines: Sequence[int], column: int
) -> list[Bracket]:
    """In the order that they close. `column` counts from 0, and serves messages."""
    closed: list[Bracket] = []
    pending: list[tuple[int, str]] = []
    for i, cell in enumerate(cells):
        if cell == "*":
            continue
        parts = split_cell(cell)
        if parts is None:
            raise InputError(
                f"found {excerpt(cell)} in column {column + 1}, expected brackets "
                "such as (ARG0*, * or *)",
                path,
                lines[i],
            )
        pending += [(i, label) for label in parts[0]]
        if parts[1] > len(pending):
            raise InputError(
                f"found {excerpt(cell)} in column {column + 1}, which closes a bracket "
                "that is not open; remove it, or open it on an earlier line",
                path,
                lines[i],
            )
        for _ in range(parts[1]):
            start, label = pending.pop()
            closed.append((start, i + 1, label))
    if pending:
        start, label = pending[-1]
        raise InputError(
            f"the bracket ({label} in column {column + 1} is never closed; write *) "
            "at its last word",
            path,
            lines[start],
        )
    return closed
