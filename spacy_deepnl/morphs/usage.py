"""Telling a morph's use as a nickname from its use as an ordinary word.

There are no labels, so the words around a mention are held to the standard of those
around the candidates' own names. All weights are in log odds of the nickname.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

import numpy as np

from spacy_deepnl.morphs.index import CODE_SCALE, MorphIndex
from spacy_deepnl.morphs.times import Ints
from spacy_deepnl.vectors.search import unit_rows

# Text on another subject has words that are rarer in the corpus than its own are.
# A word whose log count is this far below the mean speaks for neither.
NEUTRAL_RARITY, SUBJECT_WEIGHT = 1.25, 0.8
# Natural text has at least this entropy, in nats. A corpus that repeats a few words
# would otherwise make every other word look foreign.
LEAST_ENTROPY = 6.3
NAME_WEIGHT, MOST_NAMES, TARGET_WEIGHT = 1.3, 2, 3.0
FIT_WEIGHT = 2.5  # for a name that fits
# Each pair is for a morph that is written as a word, and then as a name.
STRICT_FIT_WEIGHT = 8.0, 25.0
FAILING = 15, 1  # the percentage of the candidates' own mentions that would fail to fit
GOOD_FIT = 0.3, 0.1  # no more is asked of a fit, however uniform the corpus
DOUBTED_WORDS = 2  # a fit of so few words gets half the trust
SAMPLED_MENTIONS, SAMPLED_WINDOW = 1000, 6


class Usage:
    """targets: The rows of the terms that morphs stand for."""

    def __init__(self, index: MorphIndex, targets: Iterable[int]) -> None:
        self._index = index
        rows = sorted(set(targets))
        shares = (index.counts / index.counts.sum()).astype("float32")
        self._usual = shares @ index.codes / CODE_SCALE
        contexts = index.contexts[rows]
        sums = contexts @ index.codes / CODE_SCALE
        subjects = unit_rows(sums - np.outer(contexts.sum(axis=1), self._usual))
        self._subjects = dict(zip(rows, subjects, strict=True))
        # Each use leaves itself out of its word's count, as a new text's would be.
        counts = np.append(index.counts, index.rare_counts.clip(max=index.min_count))
        mean = np.average(np.log(counts - 0.5), weights=counts)
        self._neutral = min(mean, np.log(counts.sum()) - LEAST_ENTROPY) - NEUTRAL_RARITY

    def evidence(
        self, morph: str, target: str, words: Sequence[str], is_name: bool
    ) -> float:
        """words: Those around a mention, without function words."""
        index = self._index
        row, target_row = index.find(morph), index.find(target)
        if row is None or target_row not in self._subjects:
            return 0.0
        found = [(word, r) for word in words if (r := index.find(word)) != row]
        known = [r for _, r in found if r is not None]
        # Rare numbers and links were not counted.
        counts = [index.count(w) for w, r in found if r is not None or w.isalpha()]
        subject = (np.log(np.add(counts, 0.5)) - self._neutral).sum()
        subject *= SUBJECT_WEIGHT / (len(counts) + 1) ** 0.5
        margin = 0.0
        if known:
            margin = self.fit(known, target_row) - index.least_fits[is_name]
            margin *= len(known) / (len(known) + DOUBTED_WORDS)
        odds = TARGET_WEIGHT * (target_row in known)
        if not is_name or margin < 0:
            # The corpus may have the word's ordinary sense too, or other subjects.
            return float(odds + min(subject, 0) + STRICT_FIT_WEIGHT[is_name] * margin)
        # Where every name-like term is a candidate, one nearby says little.
        if index.candidate_source != "terms":
            odds += NAME_WEIGHT * min(
                sum(r in index.columns for r in known), MOST_NAMES
            )
        return float(odds + subject + FIT_WEIGHT * margin)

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
