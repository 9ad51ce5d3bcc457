"""The ranking step in batched NumPy, on the arrays that the kernel takes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def train_ranking(
    vectors: Floats,
    vector_squares: Floats,
    weights: Floats,
    weight_squares: Floats,
    examples: NDArray[np.int32],
    rate: float,
    weight_rate: float,
    batch: int,
) -> float:
    """A word that comes twice in a batch is updated once, which only saves time."""
    width = vectors.shape[1]
    around, centre = weights[: -2 - width], weights[-2 - width : -2]
    bias, output = weights[-2:]
    loss = 0.0
    for start in range(0, len(examples), batch):
        rows = examples[start : start + batch]
        context = vectors[rows[:, :-2]].reshape(len(rows), -1)
        centres = vectors[rows[:, -2:].T]
        hidden = centres @ centre + (context @ around + bias)
        gap = hidden[0].clip(-1, 1) - hidden[1].clip(-1, 1)
        margins = 1 - gap @ output
        (active,) = np.nonzero(margins > 0)
        loss += float(margins[active].sum())

        d_hidden = (abs(hidden[:, active]) < 1) * output
        d_hidden[0] *= -1
        d_shared, d_own = d_hidden[0] + d_hidden[1], d_hidden.reshape(-1, len(output))
        d_weights = np.vstack(
            [
                context[active].T @ d_shared,
                centres[:, active].reshape(-1, width).T @ d_own,
                d_shared.sum(axis=0),
                -gap[active].sum(axis=0),
            ]
        )
        for words, gradient in (
            (rows[active, :-2].ravel(), (d_shared @ around.T).reshape(-1, width)),
            (rows[active, -2:].T.ravel(), d_own @ centre.T),
        ):
            vector_squares[words] += np.einsum("ij,ij->i", gradient, gradient) / width
            gradient *= (rate / np.sqrt(vector_squares[words]))[:, None]
            vectors[words] -= gradient
        weight_squares += d_weights**2
        weights -= weight_rate * d_weights / np.sqrt(weight_squares)
    return loss
