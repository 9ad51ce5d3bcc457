"""Finding the rows of a table of unit vectors that best answer a query.

Everything runs in the table's own array module, NumPy or CuPy.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from thinc.api import get_array_module, to_numpy

Array = Any
Question = tuple[int, int, int]

BATCH_QUESTIONS = 2048
BLOCK_ROWS = 4096  # so that a block's scores stay in the processor's cache


def unit_rows(table: Array) -> Array:
    """A copy whose rows have length 1, or else are zero."""
    xp = get_array_module(table)
    table = table.astype("float32", copy=False)
    lengths = xp.sqrt(xp.einsum("ij,ij->i", table, table))[:, None]
    return table / xp.where(lengths > 0, lengths, 1)


def nearest(
    units: Array, query: Array, k: int, barred: Sequence[int]
) -> list[tuple[int, float]]:
    """Up to `k` rows and their cosines with `query`, the largest first."""
    xp = get_array_module(units)
    scores = units @ unit_rows(query[None])[0]
    scores[xp.asarray(barred, "int64")] = -np.inf
    least = xp.partition(scores, -k)[-k] if k < len(scores) else -np.inf
    (rows,) = xp.nonzero((scores >= least) & (scores > -np.inf))
    found = zip(rows.tolist(), scores[rows].clip(-1, 1).tolist(), strict=True)
    return sorted(found, key=lambda pair: -pair[1])[:k]


def answer_analogies(
    units: Array, questions: Iterable[Question], variants: Callable[[int], list[int]]
) -> dict[Question, int]:
    """For rows (a, b, c), the row nearest to b - a + c (3CosAdd), or -1 for none.

    variants: The rows that a word of a question rules out as its answer.
    """
    ordered = sorted(set(questions))
    answers: dict[Question, int] = {}
    for start in range(0, len(ordered), BATCH_QUESTIONS):
        batch = ordered[start : start + BATCH_QUESTIONS]
        answers.update(zip(batch, _answer(units, batch, variants), strict=True))
    return answers


def _answer(
    units: Array, questions: list[Question], variants: Callable[[int], list[int]]
) -> list[int]:
    """A score is a sum of three cosines, and test sets use the same few words over and
    over. So each word is multiplied by the table once, and questions only add."""
    xp = get_array_module(units)
    terms: dict[tuple[int, int], int] = {}  # a row and its sign, numbered

    def term(row: int, sign: int) -> int:
        return terms.setdefault((row, sign), len(terms))

    groups = [
        (term(a, -1), term(b, 1), xp.asarray([term(c, 1) for *_, c in group]))
        for (a, b), group in groupby(questions, lambda question: question[:2])
    ]
    rows, signs = xp.asarray(list(terms)).T
    signed = units[rows] * signs[:, None].astype("float32")
    barred = xp.asarray(
        [(i, v) for (row, _), i in terms.items() for v in variants(row)]
    )
    best_rows = xp.full(len(questions), -1)
    best_scores = xp.full(len(questions), -np.inf, "float32")
    for start in range(0, len(units), BLOCK_ROWS):
        cosines = signed @ units[start : start + BLOCK_ROWS].T
        here = barred[barred[:, 1] // BLOCK_ROWS == start // BLOCK_ROWS]
        cosines[here[:, 0], here[:, 1] - start] = -np.inf
        winners, tops = [], []
        for a, b, cs in groups:
            scores = cosines[cs]
            scores += cosines[a] + cosines[b]
            winners.append(scores.argmax(axis=1))
            tops.append(scores[xp.arange(len(cs)), winners[-1]])
        top = xp.concatenate(tops)
        best_rows = xp.where(
            top > best_scores, start + xp.concatenate(winners), best_rows
        )
        best_scores = xp.maximum(top, best_scores)
    return to_numpy(best_rows).tolist()
