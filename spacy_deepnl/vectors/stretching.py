"""Moving word vectors along the direction that best predicts their texts' polarity.

Training moves only the words of the corpus, and rare ones hardly at all. These two
steps, which are not in the paper, carry what frequent words show over to the rest.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.linalg import lsqr

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.kernels import KeyIndex, spell_pieces
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.signs import sign_totals
from spacy_deepnl.vectors.terms import Terms
from spacy_deepnl.vectors.training import Floats

STRETCH = 0.2  # the spread that is added along a polarity, in vectors' lengths
RIDGE, SPELLING_RIDGE = 0.3, 1.0
TRUSTED_COUNT = 20  # at which a word's own polarity has half of the full weight


class _Polarities(NamedTuple):
    """Of some words, by a corpus."""

    means: Any  # (words, outputs), each word's mean d
    trust: Any  # from 0 to 1

    @classmethod
    def of(cls, corpus: TokenCorpus, terms: Terms, words: int) -> _Polarities:
        counts, sums = (totals[:words] for totals in sign_totals(corpus, terms))
        return cls(
            sums / counts[:, None].clip(min=1), counts / (counts + TRUSTED_COUNT)
        )

    @property
    def are_enough(self) -> bool:
        return bool(self.trust.sum() >= 2)

    def centre(self, X: Any) -> Any:
        return self.trust @ X / self.trust.sum()

    def spread(self, X: Any) -> Any:
        return np.sqrt(self.centre(np.square(X - self.centre(X)))).clip(min=1e-6)

    def directions(self, units: Floats) -> Floats:
        """(dim, outputs), of length 1, by ridge regression."""
        X = units - self.centre(units)
        weighted = X.T * (self.trust / self.trust.sum())
        covariance = weighted @ X
        ridge = (RIDGE * covariance.diagonal().mean() + 1e-12) * np.eye(X.shape[1])
        found = np.linalg.solve(covariance + ridge, weighted @ self.means)
        return (found / np.linalg.norm(found, axis=0).clip(min=1e-30)).astype("float32")


def stretch_polarity(
    start: KeyedTable, corpus: TokenCorpus, terms: Terms
) -> KeyedTable:
    """Move each starting vector further the way that it lies already."""
    polarities = _Polarities.of(corpus, terms, len(terms.start_rows))
    if not polarities.are_enough:
        return start
    lengths = _lengths(start.data)
    units = start.data[terms.start_rows] / lengths[terms.start_rows]
    directions = polarities.directions(units)
    known = units @ directions
    places = start.data @ directions - lengths * polarities.centre(known)
    steps = places * (STRETCH / polarities.spread(known))
    data = steps.astype("float32") @ directions.T
    data += start.data
    return replace(start, data=data)


def stretch_by_spelling(
    table: Floats, corpus: TokenCorpus, terms: Terms, spread: float
) -> None:
    """Move the vector of each of `terms`, in place, by the polarity of its pieces:
    "disappointingly" takes after "disappointed"."""
    polarities = _Polarities.of(corpus, terms, len(terms))
    if not polarities.are_enough:
        return
    _, pieces, starts = spell_pieces(terms.words)
    sizes, index = np.diff(starts), KeyIndex()
    entries = (sizes.clip(min=1) ** -0.5).repeat(sizes), index.add(pieces), starts
    spelling = csr_array(entries, shape=(len(terms), len(index)))
    roots = np.sqrt(polarities.trust)[:, None]
    weighted = csr_array(spelling.multiply(roots))
    targets = roots * (polarities.means - polarities.centre(polarities.means))
    places = spelling @ np.stack(
        [lsqr(weighted, d, damp=SPELLING_RIDGE)[0] for d in targets.T], axis=1
    )
    lengths = _lengths(table)
    steps = lengths * places * (spread / polarities.spread(places))
    table += steps.astype("float32") @ polarities.directions(table / lengths).T


def _lengths(table: Floats) -> Floats:
    return np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
