"""The settings of discovery, and their defaults for a corpus of any size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from spacy_deepnl.files import InputError
from spacy_deepnl.idioms.collocations import MOST_CONNECTORS, Pass

# The paper's corpus, and its values for the first pass and the later ones.
PAPER_TOKENS = 1_096_243_235
PAPER_THRESHOLDS, PAPER_MIN_COUNTS = (500, 300), (80, 40)
LEAST_THRESHOLD = 3.0
ENOUGH_TOKENS = 1_000_000  # for vectors that tell an idiom from any other phrase

_RANGES = {
    "threshold": (Real, 0, math.inf),
    "min_count": (Real, 1, math.inf),
    "discount": (Real, 0, math.inf),
    "passes": (Integral, 1, 8),
    "neighbours": (Integral, 1, 100),
    "lm_threshold": (Real, -math.inf, 0),
    "min_idiomaticity": (Real, 0, 1),
}


@dataclass(frozen=True)
class IdiomSettings:
    """threshold, min_count: A number, or one for each pass; the last is repeated."""

    threshold: float | Sequence[float] | None = None
    min_count: float | Sequence[float] | None = None
    discount: float | None = None
    passes: int = 2
    connectors: Sequence[str] | None = None
    neighbours: int = 10
    lm_threshold: float = -3.0
    min_idiomaticity: float | None = None

    def __post_init__(self) -> None:
        for name, (kind, low, high) in _RANGES.items():
            given = getattr(self, name)
            if given is None and getattr(IdiomSettings, name) is None:
                continue
            for value in (
                _listed(given) if name in ("threshold", "min_count") else [given]
            ):
                if not (issubclass(type(value), kind) and low <= value <= high):
                    whole = "whole " if kind is Integral else ""
                    raise InputError(
                        f"found --{name.replace('_', '-')} {value!r}, "
                        f"expected a {whole}number from {low} to {high}"
                    )
        connectors = self.connectors or ()
        if isinstance(connectors, str) or len(connectors) > MOST_CONNECTORS:
            raise InputError(f"--connectors must list at most {MOST_CONNECTORS} words")

    def passes_for(self, tokens: int) -> list[Pass]:
        """The defaults reach the paper's values at the size of its corpus. A smaller
        one has fewer kinds of word, so its scores are lower as well as its counts."""
        share = min(tokens / PAPER_TOKENS, 1)
        least_count = 5 if tokens >= ENOUGH_TOKENS else 3
        thresholds = [max(t * share**0.5, LEAST_THRESHOLD) for t in PAPER_THRESHOLDS]
        counts = [max(n * share ** (2 / 3), least_count) for n in PAPER_MIN_COUNTS]
        if self.threshold is not None:
            thresholds = _listed(self.threshold)
        if self.min_count is not None:
            counts = _listed(self.min_count)
        passes = []
        for i in range(self.passes):
            threshold, count = (v[min(i, len(v) - 1)] for v in (thresholds, counts))
            discount = count / 2 if self.discount is None else self.discount
            passes.append(Pass(threshold, count, discount))
        return passes


def _listed(value: float | Sequence[float]) -> list[float]:
    return list(value) if isinstance(value, Sequence) and value else [value]  # type: ignore[list-item]
