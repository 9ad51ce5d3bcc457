"""All that is kept of a corpus, and the ranking of candidates from it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from spacy.strings import get_string_id

from spacy_deepnl.corpus.names import fold
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import ShortRows, SparseRows, best_indices, total_odds
from spacy_deepnl.morphs.fusion import SIGNALS, Floats, Weights, usual
from spacy_deepnl.morphs.times import Ints, Stretches

CODE_SCALE = 1 << 14


def rare_key(word: str) -> int:
    return get_string_id(fold(word))


@dataclass(eq=False)
class MorphIndex:
    """Tables with a row for each term. None holds a post, or the order of its words.

    kinds: Each term's `Kind`.
    rare_keys, rare_counts: Words under `min_count`, in order of their `rare_key`.
    candidates: Their rows. A candidate's "column" is its place here.
    candidate_source: "list", "entities" or "terms".
    codes: The autoencoder's, of length CODE_SCALE and of an even width.
    contexts, timelines: Rows of length 1, over terms and over bins of time.
    cooccurrence: (terms, candidates).
    spellings, name_spellings: See `spelling_tables`.
    history: Counts by period, for people to read; `periods` has each one's start.
    uses, reaches: When each term is used, and what is within the time slot of each
        candidate's posts; or None if time rules no candidate out.
    least_fits: See `usage.least_fits`.
    """

    method: str
    weights: Weights
    min_count: int
    words: list[str]
    counts: NDArray[np.int64]
    kinds: NDArray[np.uint8]
    rare_keys: NDArray[np.uint64]
    rare_counts: Ints
    candidates: Ints
    candidate_source: str
    codes: NDArray[np.int16]
    contexts: csr_array
    timelines: csr_array
    cooccurrence: csr_array
    spellings: csr_array
    name_spellings: csr_array
    history: csr_array
    periods: list[str | float]
    uses: Stretches | None
    reaches: Stretches | None
    least_fits: list[float]

    def __post_init__(self) -> None:
        # The frequent come first, and so win a folded spelling that two terms share.
        self._rows = {word: row for row, word in enumerate(self.words)}
        for row, word in enumerate(self.words):
            self._rows.setdefault(fold(word), row)
        self.columns = {row: i for i, row in enumerate(self.candidates.tolist())}
        self.names = [self.words[row] for row in self.columns]
        self._codes = ShortRows(self.codes[self.candidates])
        itself = np.arange(len(self.candidates) + 1)
        pairs = [
            (self.contexts, self.contexts[self.candidates].T.tocsr()),
            (self.timelines, self.timelines[self.candidates].T.tocsr()),
            (self.cooccurrence, csr_array((np.ones(itself[-1]), itself[:-1], itself))),
        ]
        self._products = [tuple(map(_for_kernel, pair)) for pair in pairs]
        self._spellings = _for_kernel(self.spellings), _for_kernel(self.name_spellings)

    def find(self, term: str) -> int | None:
        """The row of a term, as it is written or else in another letter case."""
        if (row := self._rows.get(term)) is None:
            term = " ".join(term.split())
            return self._rows.get(term, self._rows.get(fold(term)))
        return row

    @cached_property
    def folded_columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            columns.setdefault(fold(name), []).append(column)
        return columns

    def count(self, term: str) -> int:
        """0 also for what was not counted: a function word, an unlisted phrase, or a
        rare token that is not all letters."""
        if (row := self.find(term)) is not None:
            return int(self.counts[row])
        key = np.uint64(rare_key(term.strip()))
        place = self.rare_keys.searchsorted(key)
        return int(self.rare_counts[place]) if key in self.rare_keys[place:][:1] else 0

    def morph_row(self, morph: str) -> int:
        """Raises InputError unless there is enough evidence to rank for `morph`."""
        row = self.find(morph)
        if row is not None and self.counts[row] >= self.min_count:
            return row
        count = self.count(morph)
        if row is None and not fold(morph.strip()).isalpha():
            raise InputError(
                f"{morph!r} is not a term of the corpus: it is an unlisted phrase, or "
                f"occurs fewer than {self.min_count} times; put it in --morphs to have "
                "it counted"
            )
        fix = "give more text, or lower --min-count"
        if not count:
            fix = "check its spelling; a function word must be in --morphs"
        raise InputError(
            f"{morph!r} occurs {count} time{'s' * (count != 1)} as a term of the "
            f"corpus, and ranking needs {self.min_count}; {fix}"
        )

    def scores(self, row: int, weights: Sequence[float]) -> Floats:
        """For each candidate, the weighted sum of its SIGNALS for a term."""
        *linear, spelling, autoencoder = weights
        scores = self._codes.multiply(self.codes[row], autoencoder / CODE_SCALE**2)
        for (terms, names), weight in zip(self._products, linear, strict=True):
            terms.add_product(row, names, weight, scores)
        terms, names = self._spellings
        terms.add_log_product(row, names, spelling, scores)
        if row in self.columns:
            scores[self.columns[row]] = 0
        return scores

    def signals(self, row: int) -> Floats:
        """(SIGNALS, candidates): each signal by itself."""
        return np.array(
            [self.scores(row, one) for one in np.eye(len(SIGNALS)).tolist()]
        )

    def barred(self, row: int) -> list[int]:
        """The columns that cannot be a term's target."""
        columns = [self.columns[row]] if row in self.columns else []
        if self.uses is not None and self.reaches is not None:
            columns += np.flatnonzero(~self.uses.meeting(row, self.reaches)).tolist()
        return columns

    def rank(
        self, row: int, k: int, barred: Iterable[int] = ()
    ) -> list[tuple[int, float]]:
        """The best columns, each with its confidence."""
        scores = self.scores(row, self.signal_weights)
        nobody = self.weights.nobody + float(usual(scores))
        for column in (*self.barred(row), *barred):
            scores[column] = -np.inf
        if not (best := best_indices(scores, k)):
            return []
        top = max(scores.item(best[0]), nobody)
        total = total_odds(scores, top) + math.exp(nobody - top)
        return [
            (column, math.exp(scores.item(column) - top) / total) for column in best
        ]

    @property
    def signal_weights(self) -> Sequence[float]:
        has_timelines = self.timelines.shape[1] > 1
        return (self.weights if has_timelines else self.weights.without_times())[:-1]

    def to_dict(self) -> dict[str, Any]:
        """Lists, numbers and arrays, which msgpack can hold."""
        return {field.name: _pack(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> MorphIndex:
        values = {name: _unpack(value) for name, value in data.items()}
        for name in ("uses", "reaches"):
            values[name] = values[name] and Stretches(*values[name])
        return cls(**{**values, "weights": Weights(*values["weights"])})

    def __reduce__(self) -> tuple[Any, ...]:
        return MorphIndex.from_dict, (self.to_dict(),)


def _for_kernel(matrix: csr_array) -> Any:
    bounds, columns = (np.asarray(a, "int32") for a in (matrix.indptr, matrix.indices))
    values = np.asarray(matrix.data, "float32")
    return SparseRows(bounds, columns, values, matrix.shape[1])


def _pack(value: Any) -> Any:
    if isinstance(value, csr_array):
        arrays = [value.data, value.indices, value.indptr]
        return {"arrays": arrays, "size": list(map(int, value.shape))}
    return list(value) if isinstance(value, tuple) else value


def _unpack(value: Any) -> Any:
    if isinstance(value, dict):
        matrix = csr_array(tuple(value["arrays"]), tuple(value["size"]), copy=True)
        matrix.check_format()
        return matrix
    return value
