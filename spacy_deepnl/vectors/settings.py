"""The settings that the methods of training vectors share."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from spacy_deepnl.devices import chosen_gpu
from spacy_deepnl.files import InputError

# Far above real use, and below what would exhaust memory or overflow a kernel.
_RANGES = {
    "dim": (Integral, 1, 4096),
    "window": (Integral, 1, 1000),
    "negative": (Integral, 1, 1000),
    "sample": (Real, 0, 1),
    "min_count": (Integral, 1, math.inf),
    "epochs": (Integral, 1, 100_000),
    "learn_rate": (Real, 1e-9, 1),
    "alpha": (Real, 0, 1),
    "ngrams": (Integral, 1, 5),
    "seed": (Integral, 0, 2**32 - 1),
    "threads": (Integral, 1, 1024),
    "gpu_id": (Integral, -1, 1024),
}


@dataclass(frozen=True)
class Settings:
    """None stands for the method's own default."""

    dim: int | None = None
    window: int | None = None
    negative: int = 5
    sample: float = 1e-3
    min_count: int = 5
    epochs: int | None = None
    learn_rate: float | None = None
    alpha: float | None = None
    ngrams: int | None = None
    keep_case: bool = False
    seed: int = 0
    threads: int | None = None
    gpu_id: int | None = None

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)

    @property
    def thread_count(self) -> int:
        return self.threads or min(os.cpu_count() or 1, 16)

    @property
    def gpu(self) -> int | None:
        """The GPU to train on: the one named, or else any that spaCy is using."""
        return chosen_gpu(self.gpu_id)

    def epochs_for(self, tokens: int) -> int:
        """A small corpus needs more passes, and has the time for them."""
        return self.epochs or min(max(5, 30_000_000 // tokens), 30)


def check_ranges(settings: object, ranges: Mapping[str, Any]) -> None:
    """ranges: For each setting, its kind of number, its least value and its most."""
    for name, (kind, low, high) in ranges.items():
        value = getattr(settings, name)
        if value is None and getattr(type(settings), name) is None:
            continue
        if not (issubclass(type(value), kind) and low <= value <= high):
            whole = "whole " if kind is Integral else ""
            limit = f"to {high:,}" if high < math.inf else "up"
            raise InputError(
                f"found --{name.replace('_', '-')} {value!r}, "
                f"expected a {whole}number from {low} {limit}"
            )
