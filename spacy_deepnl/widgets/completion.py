"""Completing a word as it is typed."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from spacy_deepnl.render.markup import button, tag

MOST = 7


class Completer:
    """words: The most frequent first."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        lower = [word.lower() for word in words]
        order = sorted(range(len(words)), key=lower.__getitem__)
        self._sorted, self._ranks = [lower[i] for i in order], np.array(order, "int64")

    def __call__(self, typed: str) -> list[str]:
        """The most frequent words that start so, or else as nearly so as any does."""
        typed = typed.lower()[:100]
        for length in range(len(typed), -1, -1):
            edges = typed[:length], typed[:length] + "\U0010ffff"
            ranks = self._ranks[slice(*(bisect_left(self._sorted, e) for e in edges))]
            if len(ranks):
                best = np.partition(ranks, min(MOST, len(ranks)) - 1)[:MOST]
                return [self._words[rank] for rank in sorted(best.tolist())]
        return []

    def buttons(self, typed: str) -> Markup:
        words = (word for word in self(typed) if word != typed)
        chips = (button("complete", w, w, css="dn-chip") + " " for w in words)
        return tag("div", *chips, style="min-height:24px;padding:3px 0")
