"""The context-sensitive network of Attardi (2015), with negative sampling.

A word is predicted from the vectors of its window, joined to D times the sum of its
paragraph's. The sum is divided by its number of words, so that one learning rate suits
paragraphs of any length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.kernels import padded_table, train_paragraphs
from spacy_deepnl.vectors.epochs import Job
from spacy_deepnl.vectors.terms import BOUNDARY
from spacy_deepnl.vectors.training import Floats, Trained, Training
from spacy_deepnl.vectors.word2vec import LAST_RATE, USUAL_LENGTH

WINDOW = 2
RATE = 0.025
# A paragraph's examples share one step through D, and many more would overshoot.
LONGEST_PARAGRAPH = 256


class ParagraphTrainer:
    """Trains the word vectors, and keeps D as `mixing`."""

    mixing: Floats

    def __call__(self, training: Training) -> Trained:
        settings, dim, terms = training.settings, training.dim, training.terms
        window, rate = settings.window or WINDOW, settings.learn_rate or RATE
        # The two extra rows are the unknown word and the padding.
        vectors = training.new_table(1 / dim, extra_rows=2)
        scale = training.resume(vectors, USUAL_LENGTH)
        mixing = padded_table(dim, dim)
        np.fill_diagonal(mixing, 1)
        outputs = padded_table(len(terms), (2 * window + 1) * vectors.shape[1] + 1)
        sampler = terms.sampler(settings.sample)

        def step(ids: Ids, job: Job) -> tuple[float, int]:
            examples, positions = sampler.windows(ids, window, job.seed)
            shape = len(examples), settings.negative - 1
            loss = train_paragraphs(
                vectors,
                mixing,
                outputs,
                *cut_paragraphs(terms.rows[ids], positions),
                np.ascontiguousarray(examples[:, :-2]),
                np.hstack([examples[:, -2:], _draw_noise(sampler, shape, job.seed)]),
                rate * max(1 - job.progress, LAST_RATE),
                training.frozen_rows(job.progress),
            )
            return loss, len(examples)

        losses = training.run(step, 3 * outputs.shape[1] * (settings.negative + 1))
        self.mixing = mixing[:, :dim].copy()
        vectors /= scale
        return Trained(vectors[:-2, :dim], losses)


def cut_paragraphs(rows: Ids, positions: Ids) -> tuple[Ids, Ids]:
    """`text` and `paragraphs` for `train_paragraphs`, from the examples' positions."""
    places = np.arange(len(rows))
    offsets = places - np.maximum.accumulate(np.where(rows == BOUNDARY, places, 0))
    numbers = np.cumsum(offsets % LONGEST_PARAGRAPH == 0)
    is_known = rows >= 0
    kept, sizes = np.unique(numbers[is_known], return_counts=True)
    ends = sizes.cumsum(), np.searchsorted(numbers[positions], kept, "right")
    return rows[is_known], np.stack(ends, axis=1).astype("int32")


def _draw_noise(sampler: Any, shape: tuple[int, int], seed: int) -> NDArray[np.int32]:
    """More noise words than the one in an example, from the sampler's alias table."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(sampler.size, size=shape)
    thresholds, aliases = sampler.aliases.T
    is_kept = rng.integers(2**32, size=shape, dtype="uint32") < thresholds[rows]
    return np.where(is_kept, rows, aliases[rows]).astype("int32")
