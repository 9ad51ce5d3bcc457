"""Which words of a corpus get a vector, and the row of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import Sampler

NO_ROW, BOUNDARY = -1, -2
NOISE_POWER = 0.75


@dataclass(frozen=True)
class Terms:
    """Rows run from frequent to rare, those that have a starting vector first.

    words, counts: By row.
    rows: By the corpus's token id: a row, NO_ROW, or BOUNDARY for the end of a record.
    start_rows: For each of the first rows, its row among the starting vectors.
    """

    words: list[str]
    counts: NDArray[np.int64]
    rows: NDArray[np.int32]
    start_rows: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.words)

    def sampler(self, sample: float) -> Any:
        """Subsamples words more frequent than `sample`, with word2vec's formula."""
        rarity = (sample or 1) * self.counts.sum() / self.counts
        return Sampler(self.rows, np.sqrt(rarity) + rarity, self.counts**NOISE_POWER)


def choose_terms(
    corpus: TokenCorpus, min_count: int, keep_case: bool, start: Mapping[str, int]
) -> Terms:
    """start: Each word that has a vector already, and its row. These all count."""
    # A term is a new word, or the number of a row that some words share already.
    numbers: dict[str | int, int] = {}
    names = corpus.words if keep_case else map(str.lower, corpus.words)
    terms = (
        start.get(word, start.get(name, name)) if start else name
        for word, name in zip(corpus.words, names, strict=True)
    )
    number = np.array([numbers.setdefault(term, len(numbers)) for term in terms])
    counts = np.bincount(number, corpus.counts).astype("int64")
    is_new = np.array([isinstance(term, str) for term in numbers])
    order = np.lexsort((-counts, is_new))
    order = order[(counts >= np.where(is_new, min_count, 1))[order]]
    if not len(order):
        raise InputError(
            f"no word occurs {min_count} times (the most frequent has {counts.max()}); "
            "lower --min-count, or give more text",
            corpus.place,
        )
    rows = np.full(len(numbers), NO_ROW, "int32")
    rows[order] = np.arange(len(order))
    rows = rows[number]
    rows[0] = BOUNDARY
    every, known = list(numbers), len(order) - is_new[order].sum()
    chosen = [every[i] for i in order.tolist()]
    spelling = {row: word for word, row in reversed(list(start.items()))}
    return Terms(
        [term if isinstance(term, str) else spelling[term] for term in chosen],
        counts[order],
        rows,
        np.array(chosen[:known], "int64"),
    )
