"""The settings of morph resolution. The defaults are those of You et al. (2018)."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.settings import Settings, check_ranges

METHODS = ("fused", "autoencoder")

_RANGES = {
    "window": (Integral, 1, 1000),
    "context_terms": (Integral, 1, 10_000),
    "dim": (Integral, 1, 4096),
    "width": (Integral, 1, 4096),
    "depth": (Integral, 1, 100),
    "context_weight": (Real, 0, 1),
    "steps": (Integral, 1, math.inf),
    "min_count": (Integral, 1, math.inf),
}


@dataclass(frozen=True)
class MorphSettings:
    """window, context_terms: The paper's wd and K.
    dim, epochs: Of the skip-gram vectors that the autoencoders start from.
    width, depth, context_weight: The stacked autoencoder's d2, depth and λ.
    steps: The most updates of each autoencoder.
    """

    method: str = "fused"
    window: int = 20
    context_terms: int = 100
    dim: int = 100
    width: int = 100
    depth: int = 3
    context_weight: float = 0.5
    steps: int = 300
    epochs: int | None = None
    min_count: int = 5
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"found the method {self.method!r}, expected {' or '.join(METHODS)}"
            )
        check_ranges(self, _RANGES)
        self.for_vectors()

    def for_vectors(self) -> Settings:
        return Settings(
            epochs=self.epochs, seed=self.seed, threads=self.threads, gpu_id=-1
        )
