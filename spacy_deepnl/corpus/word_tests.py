"""Telling similarity and analogy files from gold data, and reading them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from spacy_deepnl.corpus.analogies import (
    Analogy,
    has_analogies,
    is_question,
    read_analogies,
)
from spacy_deepnl.corpus.cells import SAMPLE_LINES, Rows, split_rows
from spacy_deepnl.corpus.records import is_missing
from spacy_deepnl.corpus.similarities import Pair, find_layout, has_pairs, read_pairs
from spacy_deepnl.corpus.sources import IN_MEMORY
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

WORD_TASKS = ("similarity", "analogy")

_FITS = {"similarity": find_layout, "analogy": is_question}


class WordTest(NamedTuple):
    name: str
    pairs: list[Pair]
    analogies: list[Analogy]


def read_word_tests(
    items: Iterable[Any],
    *,
    task: str | None,
    encoding: str,
    score_column: str | int | None,
) -> list[WordTest]:
    """A test for each file, and one for all other items.

    task: One of WORD_TASKS, or None to go by the content.
    """
    tests, objects = [], []

    def read(tables: dict[str, Rows], path: StrPath) -> WordTest:
        name = os.fspath(path)
        if (task or _recognise(tables, may_be_gold=False)) == "analogy":
            return WordTest(name, [], read_analogies(tables["analogy"], path))
        return WordTest(name, read_pairs(tables["similarity"], path, score_column), [])

    for item in items:
        if isinstance(item, os.PathLike):
            tests.append(read(_split(read_lines(item, encoding)), item))
        else:
            objects.append(item)
    if objects or not tests:
        tests.append(read(dict.fromkeys(WORD_TASKS, _object_rows(objects)), IN_MEMORY))
    return tests


def has_word_test(lines: Iterable[tuple[int, str]]) -> bool:
    """False if these first lines may be gold data."""
    return _recognise(_split(lines), may_be_gold=True) is not None


def _split(lines: Iterable[tuple[int, str]]) -> dict[str, Rows]:
    """The rows as each task would split them."""
    lines = list(lines)
    return {task: split_rows(lines, fits) for task, fits in _FITS.items()}


def _recognise(tables: dict[str, Rows], *, may_be_gold: bool) -> str | None:
    analogies, pairs = (
        tables[task][:SAMPLE_LINES] for task in ("analogy", "similarity")
    )
    if has_analogies(analogies, may_be_gold=may_be_gold):
        return "analogy"
    return "similarity" if has_pairs(pairs, may_be_gold=may_be_gold) else None


def _object_rows(objects: list[Any]) -> Rows:
    """Tuples, or dicts, whose keys stand in for a header."""
    rows: Rows = []
    for position, item in enumerate(objects, 1):
        if not isinstance(item, tuple | list | Mapping) or not item:
            raise InputError(
                f"found {excerpt(item)}, expected a path, two words and a score, or "
                "four words",
                IN_MEMORY,
                position,
            )
        values = item.values() if isinstance(item, Mapping) else item
        rows.append((position, ["" if is_missing(v) else str(v) for v in values]))
    if rows and isinstance(objects[0], Mapping) and find_layout(rows[0][1]):
        rows.insert(0, (0, list(map(str, objects[0]))))
    return rows
