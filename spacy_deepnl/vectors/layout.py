"""Laying vectors out in two dimensions, for people to look at."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NEIGHBOURS = 8
EXAGGERATION, MOMENTUM = 4.0, 0.8


def lay_out(units: NDArray[Any], steps: int) -> NDArray[np.float32]:
    """(rows, 2), each from -1 to 1. The same vectors always get the same places.

    It is t-SNE (van der Maaten and Hinton, 2008), with the same pull between each row
    and its nearest few. A step takes time in the square of the rows.
    """
    count = len(units)
    if count < 3:
        return np.array([[-0.5, 0], [0.5, 0]][:count], "float32").reshape(count, 2)
    cosines = units @ units.T
    places = _principal_axes(cosines)
    np.fill_diagonal(cosines, -np.inf)
    k = min(NEIGHBOURS, count // 3)
    nearest = np.argpartition(-cosines, k - 1, axis=1)[:, :k]
    pull = np.zeros((count, count), "float32")
    np.put_along_axis(pull, nearest, 1 / (2 * k * count), axis=1)
    pull = pull + pull.T

    velocity, ones = np.zeros_like(places), np.ones((count, 1), "float32")
    for step in range(steps):
        # One product gives 1 + the squared distances.
        squares = np.square(places).sum(axis=1, keepdims=True)
        left = np.hstack([-2 * places, squares + 1, ones])
        closeness = np.reciprocal(left @ np.hstack([places, ones, squares]).T)
        boost = EXAGGERATION if step < steps // 4 else 1.0
        forces = closeness * np.float32(-1 / (boost * (closeness.sum() - count)))
        forces += pull
        forces *= closeness
        totals = forces @ np.hstack([places, ones])
        velocity *= MOMENTUM
        velocity -= count * (totals[:, 2:] * places - totals[:, :2])
        places += velocity
    low, high = places.min(axis=0), places.max(axis=0)
    return (2 * places - low - high) / np.maximum(high - low, 1e-9)


def _principal_axes(cosines: NDArray[Any]) -> NDArray[np.float32]:
    """Near enough for a start, by power iteration."""
    axes = np.random.default_rng(0).standard_normal((len(cosines), 2), "float32")
    for _ in range(6):
        axes = cosines @ (axes - axes.mean(axis=0))
        axes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    return axes.astype("float32")
