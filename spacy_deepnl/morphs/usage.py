"""Telling a morph's use as a nickname from its use as an ordinary word."""

from collections.abc import Iterable, Sequence

import numpy as np

from spacy_deepnl.corpus.names import fold
from spacy_deepnl.morphs.fusion import Floats
from spacy_deepnl.morphs.index import CODE_SCALE, MorphIndex
from spacy_deepnl.morphs.lexicon import Kind
from spacy_deepnl.vectors.search import unit_rows

# The least cosine between a mention's words and those that are usual near its target.
WORD_FIT, NAME_FIT = 0.05, -0.15
# So many words that the corpus lacks, and no other, show that the subject is another.
STRANGE_WORDS = 2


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
        is_lowered = mention != morph and mention == fold(mention)
        if kind == Kind.CASED and (is_lowered or mention[1:] != morph[1:]):
            return False
        known = [r for r in map(index.find, words) if r is not None and r != row]
        if row is None or target_row not in self._subjects or target_row in known:
            return True
        owes_capital = starts_sentence and mention[1:] == fold(mention[1:]) != ""
        is_name = kind == Kind.NAME and not is_lowered
        is_name &= not (owes_capital and mention[0].isupper())
        if not known:
            return is_name or len(words) < STRANGE_WORDS + (not is_lowered)
        return self.fit(known, target_row) > (NAME_FIT if is_name else WORD_FIT)

    def fit(self, rows: list[int], target: int) -> float:
        subject: Floats = (
            self._index.codes[rows].mean(axis=0) / CODE_SCALE - self._usual
        )
        return float(unit_rows(subject[None])[0] @ self._subjects[target])
