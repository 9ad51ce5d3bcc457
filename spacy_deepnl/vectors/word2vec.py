"""Skip-gram and CBOW with negative sampling (Mikolov et al., 2013)."""

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.kernels import padded_table, train_word2vec
from spacy_deepnl.vectors.epochs import Job
from spacy_deepnl.vectors.gpu import run_word2vec
from spacy_deepnl.vectors.training import Trained, Training

WINDOW = 5
LAST_RATE = 0.004  # as a share of the first
USUAL_LENGTH = 3.0  # of a trained vector
# The most that the learning rates of a row's unmerged updates may sum to, over all
# threads. Each corrects the same old errors, so that many more would overshoot.
UNMERGED_RATE = 0.8
LONGEST_PERIOD = 16


def train_skipgram(training: Training) -> Trained:
    return _train(training, cbow=False, default_rate=0.025)


def train_cbow(training: Training) -> Trained:
    return _train(training, cbow=True, default_rate=0.05)


def _train(training: Training, *, cbow: bool, default_rate: float) -> Trained:
    settings, dim = training.settings, training.dim
    window, first_rate = settings.window or WINDOW, settings.learn_rate or default_rate
    inputs, outputs = (
        training.new_table(1 / dim),
        padded_table(len(training.terms), dim),
    )
    scale = training.resume(inputs, USUAL_LENGTH)
    sampler = training.terms.sampler(settings.sample)
    threads = settings.thread_count
    step_rate = first_rate * max(window / WINDOW, 1)
    period = min(int(UNMERGED_RATE / (step_rate * threads)), LONGEST_PERIOD)
    if threads == 1:
        period = 0

    def rate_of(job: Job) -> float:
        return first_rate * max(1 - job.progress, LAST_RATE)

    def step(ids: Ids, job: Job) -> tuple[float, int]:
        pairs = sampler.pairs(ids, window, settings.negative, job.seed)
        frozen = training.frozen_rows(job.progress)
        rate = rate_of(job)
        return train_word2vec(inputs, outputs, pairs, rate, cbow, frozen, period)

    cost = 3 * dim * (window + 1) * (settings.negative + 1)
    if settings.gpu is None:
        losses = training.run(step, cost)
    else:
        losses = run_word2vec(training, sampler, inputs, window, cbow, rate_of, cost)
    inputs /= scale
    return Trained(inputs[:, :dim], losses)
