"""The paper's test: does a phrase survive when a word gives way to a near neighbour?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.findings import COLLOCATION, IDIOM, REGULAR
from spacy_deepnl.idioms.language_model import count_and_score
from spacy_deepnl.idioms.ngrams import Indices
from spacy_deepnl.idioms.text import Numbers, Text
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.training import Floats

# Rarer words make variants that no corpus would have, idiom or not.
SUBSTITUTES = 20_000
SPARE_NEIGHBOURS = 3  # for the word itself and its inflections
GROUP, BATCH = 16, 256


class Variants(NamedTuple):
    """An item for each variant: `word` takes one `place` of a `phrase`."""

    phrase: Indices
    place: Indices
    word: Indices
    count: Numbers  # type: ignore[assignment]
    log_probability: Numbers

    def total(self, values: NDArray[np.generic], phrases: int) -> Numbers:
        return np.bincount(self.phrase, values.astype("float64"), phrases)

    def best_log_probability(self, phrases: int) -> Numbers:
        best = np.full(phrases, np.nan)
        np.fmax.at(best, self.phrase, self.log_probability)
        return best

    def verdicts(self, counts: Numbers, lm_threshold: float) -> Indices:
        """A phrase is non-compositional if no variant occurs, or all are improbable
        (Attardi, 2015, §6). It is a collocation if it outnumbers them together."""
        seen = self.total(self.count, len(counts))
        is_fixed = (seen == 0) | (self.best_log_probability(len(counts)) < lm_threshold)
        return np.select([is_fixed, counts > seen], [IDIOM, COLLOCATION], REGULAR)


def find_variants(
    text: Text,
    phrases: Ids,
    vectors: Floats,
    rows: Ids,
    is_open: NDArray[np.bool_],
    neighbours: int,
) -> tuple[Variants, Numbers]:
    """The variants of padded phrases, and the phrases' own log probabilities.

    rows: For each word, its row of `vectors`, or a negative number.
    is_open: Whether each word may be replaced, and may replace others.
    """
    replaced = np.unique(phrases[is_open[phrases]])
    choices = np.flatnonzero(is_open)
    choices = choices[np.argsort(-text.counts[choices], kind="stable")[:SUBSTITUTES]]
    queries, units = (unit_rows(vectors[rows[w]]) for w in (replaced, choices))
    near = choices[_nearest(queries, units, neighbours + SPARE_NEIGHBOURS)]
    table = np.zeros((len(is_open), neighbours), "int32")
    for word, others in zip(replaced.tolist(), near.tolist(), strict=True):
        kept = _other_words(text.words, word, others)[:neighbours]
        table[word, : len(kept)] = kept
    phrase, place = np.nonzero(is_open[phrases])
    substitutes = table[phrases[phrase, place]]
    slot, rank = np.nonzero(substitutes)
    phrase, place, swaps = phrase[slot], place[slot], substitutes[slot, rank]
    every = phrases[np.append(np.arange(len(phrases)), phrase)]
    every[len(phrases) + np.arange(len(phrase)), place] = swaps
    counts, scores = count_and_score(text, every)
    own, rest = slice(len(phrases)), slice(len(phrases), None)
    return Variants(phrase, place, swaps, counts[rest], scores[rest]), scores[own]


def _other_words(names: Sequence[str], word: int, others: list[int]) -> list[int]:
    """In most languages, a word's inflections share all but its last letters."""
    name = names[word]
    stem = name[: max(len(name) - 2, 4)]
    return [
        i
        for i in others
        if not (names[i].startswith(stem) or name.startswith(names[i]))
    ]


def _nearest(queries: Floats, choices: Floats, k: int) -> Indices:
    """The k best rows lie in the k groups that have the best maxima, which are found
    several times faster than by partitioning every score."""
    k, groups = min(k, len(choices)), max(-(-len(choices) // GROUP), k + 1)
    result = np.zeros((len(queries), k), "int64")
    buffer = np.full((BATCH, GROUP * groups), -np.inf, "float32")
    for start in range(0, len(queries), BATCH):
        batch = queries[start : start + BATCH]
        scores = buffer[: len(batch)]
        np.matmul(batch, choices.T, out=scores[:, : len(choices)])
        maxima = scores.reshape(len(batch), GROUP, groups).max(axis=1)
        best = np.argpartition(-maxima, k, axis=1)[:, :k, None]
        members = (best + groups * np.arange(GROUP)).reshape(len(batch), -1)
        order = np.argsort(-np.take_along_axis(scores, members, 1), axis=1)[:, :k]
        result[start : start + BATCH] = np.take_along_axis(members, order, 1)
    return result
