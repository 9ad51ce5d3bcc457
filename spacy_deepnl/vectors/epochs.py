"""Passes over a corpus, shared between threads that update one model without locks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock
from typing import NamedTuple, Protocol

import numpy as np

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.encoder import Ids

# A job must end soon after Ctrl-C, and still be worth the Python around it.
JOB_PRODUCTS = 2e9
SHORTEST_JOB, LONGEST_JOB = 256, 1 << 15


class Job(NamedTuple):
    """A stretch of the corpus."""

    start: int
    stop: int
    seed: int
    epoch: int
    progress: float  # through all epochs, from 0 to 1


class Report(Protocol):
    def __call__(self, done: int, total: int, loss: float | None = None) -> None:
        """`done` of `total` tokens are processed; `loss` is this epoch's mean."""


# Trains on a job's ids, and returns a total loss and the number of its terms.
Step = Callable[[Ids, Job], tuple[float, int]]


def job_size(tokens: int, cost: int) -> int:
    """On a CPU. cost: About how many multiplications a token takes."""
    return max(min(int(JOB_PRODUCTS / cost), LONGEST_JOB, tokens // 64), SHORTEST_JOB)


def run_epochs(
    ids: DiskArray,
    step: Step,
    *,
    epochs: int,
    size: int,
    seed: int,
    threads: int,
    report: Report,
) -> list[float]:
    """Returns each epoch's mean loss.

    size: The tokens in a job.
    """
    jobs = _shuffled_jobs(len(ids), size, epochs, seed)
    totals = np.zeros((epochs, 2))
    done = 0
    lock, stop = Lock(), Event()

    def work(is_main: bool) -> None:
        nonlocal done
        try:
            while not stop.is_set():
                with lock:
                    job = next(jobs, None)
                if job is None:
                    break
                result = step(ids.read(job.start, job.stop), job)
                with lock:
                    totals[job.epoch] += result
                    done += job.stop - job.start
                if is_main:
                    report(done, epochs * len(ids), _mean(*totals[job.epoch]))
        finally:
            stop.set()

    with ThreadPoolExecutor(threads) as pool:
        try:
            others = [pool.submit(work, False) for _ in range(threads - 1)]
            work(True)
        finally:
            stop.set()
    for other in others:
        other.result()
    return [_mean(*total) for total in totals]


def _shuffled_jobs(tokens: int, size: int, epochs: int, seed: int) -> Iterator[Job]:
    """Corpora are often in order of topic, and the last topic would count the most."""
    rng = np.random.default_rng(seed)
    done = 0
    for epoch in range(epochs):
        # No window crosses a cut, so the cuts move.
        shift = int(rng.integers(size)) if tokens > size else 0
        for edge in rng.permutation(range(-shift, tokens, size)).tolist():
            start, stop = max(edge, 0), min(edge + size, tokens)
            job_seed = int(rng.integers(2**63))
            yield Job(start, stop, job_seed, epoch, done / (epochs * tokens))
            done += stop - start


def _mean(total: float, count: float) -> float:
    return float(total / max(count, 1))
