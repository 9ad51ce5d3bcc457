"""The `gpu` suite's cases for word vectors."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean, median
from timeit import repeat
from typing import NamedTuple

import spacy
from spacy.vectors import Vectors
from thinc.api import use_ops

import spacy_deepnl
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import learn_vectors
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.vectors.table import WordVectors

from ...report import Row, Target
from ...run import Run, log
from ..vectors import TESTS
from .labellers import CPU, GPU

CORES = min(os.cpu_count() or 1, 16)
TARGETS = {
    "skipgram": Target("≥", 400),
    "ranking": Target("≥", 10, of_ratio=True),
}
SCALING_SECONDS = 1.5


class Result(NamedTuple):
    table: KeyedTable
    seconds: float
    rate: float  # millions of words a second


class Stop(Exception):
    pass


@cache
def corpus(data: Path) -> TokenCorpus:
    files = sorted((data / "corpus" / "enwiki-2018").glob("*.xz"))
    tokens = TokenCorpus(PassageReader().read(files), spacy.blank("en"))
    log(f"Read {tokens.counts.sum():,} tokens")
    return tokens


class Stopwatch:
    """A trainer's `report`, which may end the training after some seconds."""

    def __init__(self, limit: float = float("inf")) -> None:
        self.limit = limit
        self.marks: list[tuple[float, int]] = []

    def __call__(self, done: int, total: int, loss: float | None = None) -> None:
        self.marks.append((time.perf_counter(), done))
        if self.marks[-1][0] - self.marks[0][0] > self.limit:
            raise Stop

    @property
    def rate(self) -> float:
        """Millions of words a second, from the first report to the last."""
        (start, before), (stop, after) = self.marks[0], self.marks[-1]
        return (after - before) / (stop - start) / 1e6


def train(data: Path, method: str, settings: Settings) -> Result:
    tokens, watch = corpus(data), Stopwatch()
    start = time.perf_counter()
    table, _ = learn_vectors(tokens, method, settings, report=watch)
    return Result(table, time.perf_counter() - start, watch.rate)


def searchable(table: KeyedTable) -> WordVectors:
    vectors = Vectors(data=table.data, strings=spacy.strings.StringStore(table.words))
    for row, word in enumerate(table.words):
        vectors.add(word, row=row)
    return WordVectors(vectors)


def scores(data: Path, table: KeyedTable) -> dict[str, float]:
    files = [data / "similarity" / f"{file}.txt.gz" for file in TESTS.values()]
    with use_ops(GPU):
        rows = spacy_deepnl.evaluate(searchable(table), files)
    totals = [row["score"] for row in rows if row["label"] is None]
    return dict(zip(TESTS, totals, strict=True))


def against_cpu(run: Run, method: str) -> Iterator[Row]:
    """Each repeat has its own seed. Speeds are medians, and scores are means."""
    seeds = range(1 if method == "hpca" else run.repeats)
    train(run.data, method, Settings(epochs=1, gpu_id=0))  # loads the kernels
    sides = [
        [train(run.data, method, replace(device, seed=seed)) for seed in seeds]
        for device in (Settings(gpu_id=0), Settings(threads=CORES))
    ]
    row = partial(Row, peer_name=f"ours, {CORES} threads")
    if method != "hpca":
        rates = [[result.rate for result in side] for side in sides]
        yield row(
            f"{method}, millions of words a second",
            *map(median, rates),
            target=TARGETS.get(method),
            decimals=1,
            details={"runs": rates, "tokens": int(corpus(run.data).counts.sum())},
        )
    seconds = [median(result.seconds for result in side) for side in sides]
    yield row(f"{method}, seconds", *seconds)
    scored = [[scores(run.data, result.table) for result in side] for side in sides]
    for test in TESTS:
        runs = [[found[test] for found in side] for side in scored]
        ours, theirs = map(mean, runs)
        yield row(f"{method}, {test}", ours, theirs, decimals=3, details={"runs": runs})
        if method == "skipgram":
            gap, target = abs(ours - theirs), Target("≤", 0.01)
            yield Row(f"{method}, {test}, difference", gap, target=target, decimals=3)


def scaling(run: Run) -> Iterator[Row]:
    """The CPU trainers over the start of their training, against one thread."""
    for method in ("skipgram", "cbow", "ranking"):
        rates = {}
        for threads in (1, 2, 4, 8, 16):
            watch = Stopwatch(SCALING_SECONDS)
            with suppress(Stop):
                learn_vectors(
                    corpus(run.data), method, Settings(threads=threads), report=watch
                )
            rates[threads] = watch.rate
            if threads > 1:
                yield Row(
                    f"{method} on {threads} threads, millions of words a second",
                    rates[threads],
                    rates[1],
                    "one thread",
                    Target("≥", 10, of_ratio=True) if threads == 16 else None,
                )


def queries(run: Run) -> Iterator[Row]:
    """The faster of two runs, on skip-gram vectors."""
    table = train(run.data, "skipgram", Settings(gpu_id=0)).table
    analogies = run.data / "similarity" / f"{TESTS['analogies']}.txt.gz"
    tasks: dict[str, Callable[[WordVectors], object]] = {
        "neighbours of 100 words": lambda v: [*map(v.neighbours, table.words[:100])],
        "the analogy test": lambda v: spacy_deepnl.evaluate(v, analogies),
        "100 clusters": lambda v: v.clusters(100),
    }
    seconds = {}
    for device in (GPU, CPU):
        with use_ops(device):
            vectors = searchable(table)
        for name, task in tasks.items():
            seconds[name, device] = min(
                repeat(partial(task, vectors), repeat=2, number=1)
            )
    for name in tasks:
        measure = f"{len(table.words):,} vectors, seconds for {name}"
        yield Row(
            measure,
            seconds[name, GPU],
            seconds[name, CPU],
            "ours, one core",
            decimals=3,
        )
