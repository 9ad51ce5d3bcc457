"""Ranking vectors (Collobert et al., 2011): the window network with a hinge loss."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.kernels import padded_table, train_ranking
from spacy_deepnl.vectors.epochs import Job
from spacy_deepnl.vectors.gpu import run_ranking
from spacy_deepnl.vectors.training import Floats, Trained, Training

WINDOW = 2
HIDDEN = 64
BATCH = 240
RATE = 0.1
WEIGHT_RATE = 0.2  # as a share of the vectors' rate
SPREAD = 0.02  # of new vectors
USUAL_LENGTH = 1.5  # of trained ones
# Where hard tanh is linear, the context cancels out of the loss. So start large.
GAIN = 4.0
FIRST_SQUARE = 0.1  # what AdaGrad's sums start from

# From the positions of the centres in the corpus to (examples, outputs): +1 where an
# output should prefer the true window, -1 the corrupt one, and 0 neither.
Signs = Callable[[NDArray[np.int64]], Floats]


def prefer_true(positions: NDArray[np.int64]) -> Floats:
    return np.ones((len(positions), 1), "float32")


def train_ranked(
    training: Training, signs: Signs = prefer_true, shares: Sequence[float] = (1,)
) -> Trained:
    """The network has an output, with its own hinge loss, for each of `shares`."""
    settings, dim = training.settings, training.dim
    window, rate = settings.window or WINDOW, settings.learn_rate or RATE
    # The two extra rows are the unknown word and the padding.
    vectors = training.new_table(SPREAD, extra_rows=2)
    scale = training.resume(vectors, USUAL_LENGTH)
    weights = new_weights(2 * window + 1, dim, len(shares), settings.seed)
    vector_squares = np.full(len(vectors), FIRST_SQUARE, "float32")
    weight_squares = np.full_like(weights, FIRST_SQUARE)
    loss_shares = np.array(shares, "float32")
    sampler = training.terms.sampler(settings.sample)

    def step(ids: Ids, job: Job) -> tuple[float, int]:
        examples, positions = sampler.windows(ids, window, job.seed)
        loss = train_ranking(
            vectors,
            vector_squares,
            weights,
            weight_squares,
            examples,
            signs(positions.astype("int64") + job.start),
            loss_shares,
            rate,
            rate * WEIGHT_RATE,
            BATCH,
            training.frozen_rows(job.progress),
        )
        return loss, len(examples)

    cost = 3 * weights.size
    if settings.gpu is None:
        losses = training.run(step, cost)
    else:
        arrays = vectors, vector_squares, weights, weight_squares, loss_shares
        rates = rate, rate * WEIGHT_RATE
        losses = run_ranking(training, sampler, arrays, window, signs, rates, cost)
    vectors /= scale
    return Trained(vectors[:-2, :dim], losses)


def new_weights(slots: int, dim: int, outputs: int, seed: int) -> Floats:
    """Laid out as `train_ranking` describes. The rows that meet padding stay 0."""
    rng = np.random.default_rng([seed, 2])
    width = padded_table(1, dim).shape[1]
    weights = padded_table(slots * width + 1 + outputs, HIDDEN)
    hidden = weights[: slots * width].reshape(slots, width, HIDDEN)
    hidden[:, :dim] = rng.normal(0, GAIN * (slots * dim) ** -0.5, (slots, dim, HIDDEN))
    weights[-outputs:] = rng.normal(0, HIDDEN**-0.5, (outputs, HIDDEN))
    return weights
