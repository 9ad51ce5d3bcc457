"""The passes of the word2vec and ranking trainers on a GPU.

The tables stay on the device, and the corpus goes through it a job at a time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.kernels.cuda.launch import cupy, floats
from spacy_deepnl.kernels.cuda.ranking import GpuRanking
from spacy_deepnl.kernels.cuda.sampling import GpuSampler
from spacy_deepnl.kernels.cuda.word2vec import train_word2vec
from spacy_deepnl.vectors.epochs import SHORTEST_JOB, Job, Step, run_epochs
from spacy_deepnl.vectors.terms import NOISE_POWER
from spacy_deepnl.vectors.training import Floats, Training

# A job is trained all at once, so a small corpus needs small ones.
LEAST_JOBS, LONGEST_JOB = 8, 1 << 21
JOB_PRODUCTS = 2e11  # so that Ctrl-C is felt, whatever the settings
FEEDERS = 3  # threads, so that jobs are read while another is trained

WARPS_PER_PROCESSOR = 16
SHORTEST_STRETCH = 256
# The most that the learning rates of a row's simultaneous updates may sum to.
RATE_BUDGET = 1.0

LEAST_BATCHES, SMALLEST_BATCH, LARGEST_BATCH = 8000, 256, 8192


def run_word2vec(
    training: Training,
    sampler: Any,
    inputs: Floats,
    window: int,
    cbow: bool,
    rate_of: Callable[[Job], float],
    cost: int,
) -> list[float]:
    """Trains `inputs` in place, and returns each epoch's mean loss."""
    negative, draw = training.settings.negative, GpuSampler(sampler)
    tables = floats(inputs), cupy.zeros(inputs.shape, "float32")
    caps = _rate_caps(training, sampler, window, cbow)
    warps = WARPS_PER_PROCESSOR * cupy.cuda.Device().attributes["MultiProcessorCount"]

    def step(ids: Ids, job: Job) -> tuple[float, int]:
        stretch = max(-(-len(ids) // warps), SHORTEST_STRETCH, 32 * int(window))
        pairs = draw.pairs(ids, window, negative, job.seed, stretch)
        frozen = training.frozen_rows(job.progress)
        return train_word2vec(*tables, pairs, rate_of(job), cbow, frozen, caps)

    losses = _run(training, step, cost)
    tables[0].get(out=inputs)
    return losses


def run_ranking(
    training: Training,
    sampler: Any,
    arrays: tuple[Floats, Floats, Floats, Floats, Floats],
    window: int,
    signs: Callable[[Any], Floats],
    rates: tuple[float, float],
    cost: int,
) -> list[float]:
    """Trains the vectors, the first of `GpuRanking`'s arrays, in place."""
    network, draw = GpuRanking(*arrays), GpuSampler(sampler)
    batch = len(training.corpus.ids) * training.epochs // LEAST_BATCHES
    batch = min(max(batch, SMALLEST_BATCH), LARGEST_BATCH)

    def step(ids: Ids, job: Job) -> tuple[float, int]:
        examples, positions = draw.windows(ids, window, job.seed)
        wanted = signs(positions.get().astype("int64") + job.start)
        frozen = training.frozen_rows(job.progress)
        return network.train(examples, wanted, *rates, batch, frozen), len(examples)

    losses = _run(training, step, cost)
    network.vectors.get(out=arrays[0])
    return losses


def _run(training: Training, step: Step, cost: int) -> list[float]:
    ids, gpu_id = training.corpus.ids, cupy.cuda.get_device_id()

    def step_on_device(ids: Ids, job: Job) -> tuple[float, int]:
        with cupy.cuda.Device(gpu_id):  # each thread has a current device of its own
            return step(ids, job)

    size = min(len(ids) // LEAST_JOBS, int(JOB_PRODUCTS / cost), LONGEST_JOB)
    return run_epochs(
        ids,
        step_on_device,
        epochs=training.epochs,
        size=max(size, SHORTEST_JOB),
        seed=training.settings.seed,
        threads=FEEDERS,
        report=training.report,
    )


def _rate_caps(
    training: Training, sampler: Any, window: int, cbow: bool
) -> tuple[Any, Any]:
    """The budget, over the updates that one step makes to each input and output row."""
    thresholds, rows = sampler.words.T
    has_row = rows < sampler.size
    kept = np.zeros(sampler.size)
    kept[rows[has_row]] = thresholds[has_row] + 1.0
    kept *= training.terms.counts
    noise = training.terms.counts**NOISE_POWER
    centres, contexts = kept / kept.sum(), window + 1
    targets = centres + training.settings.negative * noise / noise.sum()
    return (
        floats(RATE_BUDGET / (centres * contexts)),
        floats(RATE_BUDGET / (targets * (1 if cbow else contexts))),
    )
