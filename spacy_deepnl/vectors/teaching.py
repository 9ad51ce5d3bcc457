"""Learning senses from labelled contexts, by multinomial logistic regression."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.models.contexts import Floats
from spacy_deepnl.models.inventory import Senses

L2 = 0.3

Doubles = NDArray[np.float64]


def fit_senses(examples: Mapping[str, Floats]) -> Senses:
    """examples: For each sense's name, contexts of length 1."""
    from scipy.optimize import minimize  # which is slow to import

    sizes = np.array(list(map(len, examples.values())))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    inputs = np.c_[np.concatenate(list(examples.values())), np.ones(len(labels))]
    start = np.zeros(len(sizes) * inputs.shape[1])
    found = minimize(logistic_loss, start, (inputs, labels), "L-BFGS-B", jac=True)
    weights = found.x.reshape(len(sizes), -1).astype("float32")
    shares = (sizes / sizes.sum()).astype("float32")
    return Senses(list(examples), weights[:, :-1], weights[:, -1], shares)


def logistic_loss(
    weights: Doubles, inputs: Doubles, labels: NDArray[Any]
) -> tuple[float, Doubles]:
    """The loss and its gradient. weights: (senses, inputs), flattened."""
    scores = inputs @ weights.reshape(-1, inputs.shape[1]).T
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    gold = np.arange(len(labels)), labels
    errors = np.exp(scores)
    errors[gold] -= 1
    loss = L2 / 2 * weights @ weights - scores[gold].sum()
    return float(loss), (errors.T @ inputs).ravel() + L2 * weights
