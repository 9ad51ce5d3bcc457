"""The weights that turn signals into one ranking, and into confidences.

`python -m benchmarks morphs --only morph-weights` fits and prints them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SIGNALS = ("context", "timeline", "cooccurrence", "spelling", "autoencoder")

# A few candidates say little about what is usual, so some with no signal are added.
BLANK_CANDIDATES = 3


class Weights(NamedTuple):
    """Of a log-linear choice among candidates. `nobody` is the score of none."""

    context: float
    timeline: float
    cooccurrence: float
    spelling: float
    autoencoder: float
    nobody: float

    def without_times(self) -> Weights:
        """Contexts then stand in for timelines, or no confidence would be high."""
        return self._replace(context=self.context + self.timeline, timeline=0)


WEIGHTS = {
    "fused": Weights(18.58, 6.74, 1.44, 1.76, 1.18, 7.99),
    "autoencoder": Weights(0, 0, 0, 0, 8.96, 6.63),
}


def usual(scores: Floats) -> Floats:
    """What a candidate scores by default, along the last axis. More is evidence."""
    return scores.sum(axis=-1) / (scores.shape[-1] + BLANK_CANDIDATES)


def centred(signals: Floats) -> Floats:
    return signals - usual(signals)[:, None]
