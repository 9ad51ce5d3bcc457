"""Spherical k-means, in the table's own array module."""

import math
from typing import Any

import numpy as np
from thinc.api import get_array_module, to_numpy

from spacy_deepnl.vectors.search import Array, unit_rows

BLOCK_SCORES = 1 << 20
SEEDING_ROWS_PER_CLUSTER = 16
LEAST_SEEDING_ROWS = 4096
SETTLED = 0.002  # the share of rows that may still change cluster


def k_means(
    units: Array, k: int, *, seed: int, iterations: int
) -> tuple[list[int], list[float]]:
    """Each row's cluster, and its cosine with that cluster's centre.

    Clusters are numbered in the order of their first rows.
    """
    centres = _seed_centres(units, k, np.random.default_rng(seed))
    labels, cosines = _assign(units, centres)
    for _ in range(iterations):
        earlier = labels
        _move_centres(centres, units, labels)
        labels, cosines = _assign(units, centres)
        if int((labels != earlier).sum()) <= SETTLED * len(units):
            break
    numbers: dict[int, int] = {}
    renumbered = [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]
    return renumbered, cosines.clip(-1, 1).tolist()


def _seed_centres(units: Array, k: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007) on a sample of the rows."""
    xp = get_array_module(units)
    size = min(len(units), max(LEAST_SEEDING_ROWS, SEEDING_ROWS_PER_CLUSTER * k))
    sample = units[xp.asarray(rng.choice(len(units), size, replace=False))]
    chosen, closest = [0], sample @ sample[0]
    while len(chosen) < k:
        # 1 - cosine is half the squared distance. It may be zero for every row.
        weights: Any = to_numpy(1 - closest).astype("float64").clip(1e-12)
        tries = rng.choice(size, 2 + int(math.log(k)), p=weights / weights.sum())
        outcomes = xp.maximum(sample[xp.asarray(tries)] @ sample.T, closest)
        best = int(outcomes.sum(axis=1).argmax())
        chosen.append(int(tries[best]))
        closest = outcomes[best]
    return sample[xp.asarray(chosen)]


def _assign(units: Array, centres: Array) -> tuple[Array, Array]:
    xp = get_array_module(units)
    labels, cosines = xp.empty(len(units), "int64"), xp.empty(len(units), "float32")
    step = max(1, BLOCK_SCORES // len(centres))
    for start in range(0, len(units), step):
        block = slice(start, start + step)
        scores = units[block] @ centres.T
        labels[block] = scores.argmax(axis=1)
        cosines[block] = scores[xp.arange(len(scores)), labels[block]]
    return labels, cosines


def _move_centres(centres: Array, units: Array, labels: Array) -> None:
    """To the mean direction of their rows. A centre that has none stays."""
    xp = get_array_module(units)
    order = labels.argsort(kind="stable")
    start = 0
    for label, end in enumerate(xp.bincount(labels).cumsum().tolist()):
        if end > start:
            centres[label] = units[order[start:end]].sum(axis=0)
        start = end
    centres[:] = unit_rows(centres)
