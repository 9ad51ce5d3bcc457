"""Telling a morph's use as a nickname from its use as an ordinary word.

There are no labels, so the words around a mention are held to the standard of those
around the candidates' own names: strictly if the morph is also a word, and leniently if
it is written as a name.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

import numpy as np

from spacy_deepnl.corpus.names import fold
from spacy_deepnl.morphs.index import CODE_SCALE, MorphIndex
from spacy_deepnl.morphs.lexicon import Kind
from spacy_deepnl.morphs.times import Ints
from spacy_deepnl.vectors.search import unit_rows

# Each pair is for a word, and then for a name.
# The percentage of the candidates' own mentions that would fail to fit.
FAILING = 15, 1
# The subject is another if words that the corpus lacks outweigh the rest by this much.
STRANGE_WORDS = 2.5, 4
# The share of such words in text on another subject, and its range in the corpus's own.
STRANGE_ELSEWHERE, STRANGE_HERE = 0.6, (0.05, 0.3)
# No more is asked of a fit, however uniform the corpus.
GOOD_FIT = 0.3, 0.1
SAMPLED_MENTIONS, SAMPLED_WINDOW = 1000, 6


class Usage:
    """targets: The rows of the terms that morphs stand for."""

    def __init__(self, index: MorphIndex, targets: Iterable[int]) -> None:
        self._index = index
        rows = sorted(set(targets))
        shares = (index.counts / index.counts.sum()).astype("float32")
        self._usual = shares @ index.codes / CODE_SCALE
        rare = index.rare_counts.sum()
        here = np.clip(rare / (rare + index.counts.sum()), *STRANGE_HERE)
        # A familiar word's log-likelihood ratio, in units of a strange one's.
        familiar = np.log((1 - here) / (1 - STRANGE_ELSEWHERE))
        self._familiar_weight = familiar / np.log(STRANGE_ELSEWHERE / here)
        contexts = index.contexts[rows]
        sums = contexts @ index.codes / CODE_SCALE
        subjects = unit_rows(sums - np.outer(contexts.sum(axis=1), self._usual))
        self._subjects = dict(zip(rows, subjects, strict=True))

    def is_nickname(
        self,
        mention: str,
        morph: str,
        target: str,
        words: Sequence[str],
        starts_sentence: bool,
    ) -> bool:
        """words: Those around the mention, without function words."""
        index = self._index
        row, target_row = index.find(morph), index.find(target)
        kind = Kind.CASED if row is None else index.kinds[row]
        is_lowered = mention != morph and mention.islower()
        if kind == Kind.CASED and (is_lowered or mention[1:] != morph[1:]):
            return False
        rows = [r for r in map(index.find, words) if r is None or r != row]
        known = [r for r in rows if r is not None]
        if row is None or target_row not in self._subjects or target_row in known:
            return True
        if not known and is_lowered:
            return not rows
        owes_capital = starts_sentence and mention == fold(mention).capitalize()
        is_name = kind not in (Kind.WORD, Kind.CASED) and not is_lowered
        is_name &= not (owes_capital and mention[0].isupper())
        strange = len(rows) - (1 + self._familiar_weight) * len(known)
        if strange > STRANGE_WORDS[is_name]:
            return False
        return not known or self.fit(known, target_row) >= index.least_fits[is_name]

    def fit(self, rows: list[int], target: int) -> float:
        """The cosine between some terms and those that are usual near the target."""
        subject = self._index.codes[rows].mean(axis=0) / CODE_SCALE - self._usual
        return float(unit_rows(subject[None])[0] @ self._subjects[target])


def least_fits(index: MorphIndex, rows: Ints, seed: int) -> list[float]:
    """The fit to ask of a word and of a name. rows: The corpus, as in `Mentions`."""
    places = np.flatnonzero(np.isin(rows, index.candidates))
    places = np.random.default_rng(seed).choice(places, SAMPLED_MENTIONS)
    usage, fits = Usage(index, rows[places].tolist()), []
    for place in places.tolist():
        before = rows[max(place - SAMPLED_WINDOW, 0) : place][::-1]
        after = rows[place + 1 : place + 1 + SAMPLED_WINDOW]
        if around := [
            row
            for side in (before, after)
            for row in takewhile(lambda row: row >= 0, side.tolist())
        ]:
            fits.append(usage.fit(around, rows[place]))
    return np.minimum(np.percentile(fits or [0], FAILING), GOOD_FIT).tolist()
