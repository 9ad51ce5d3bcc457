"""Learning senses from labelled contexts, by multinomial logistic regression."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize

from spacy_deepnl.models.contexts import Floats
from spacy_deepnl.models.inventory import Senses

L2 = 0.3
# How many sentences were typed says little about how common a sense is, so each sense
# weighs as if it had so many more.
EXTRA_EXAMPLES = 30

Doubles = NDArray[np.float64]


def fit_senses(examples: Mapping[str, Floats]) -> Senses:
    """examples: For each sense's name, contexts of length 1."""
    sizes = np.array(list(map(len, examples.values())))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    inputs = np.c_[np.concatenate(list(examples.values())), np.ones(len(labels))]
    start = np.zeros(len(sizes) * inputs.shape[1])
    priors = (sizes + EXTRA_EXAMPLES) / (sizes + EXTRA_EXAMPLES).sum()
    data = inputs, labels, (priors * sizes.sum() / sizes)[labels]
    found = minimize(logistic_loss, start, data, "L-BFGS-B", jac=True)
    weights = found.x.reshape(len(sizes), -1).astype("float32")
    shares = (sizes / sizes.sum()).astype("float32")
    return Senses(list(examples), weights[:, :-1], weights[:, -1], shares)


def logistic_loss(
    weights: Doubles, inputs: Doubles, labels: NDArray[Any], costs: Doubles
) -> tuple[float, Doubles]:
    """The loss and its gradient.

    weights: (senses, inputs), flattened.
    costs: How much each example counts.
    """
    scores = inputs @ weights.reshape(-1, inputs.shape[1]).T
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    gold = np.arange(len(labels)), labels
    errors = np.exp(scores)
    errors[gold] -= 1
    errors *= costs[:, None]
    loss = L2 / 2 * weights @ weights - costs @ scores[gold]
    return float(loss), (errors.T @ inputs).ravel() + L2 * weights
