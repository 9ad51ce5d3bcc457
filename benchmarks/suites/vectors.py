"""Both sides run as commands on the same lower-cased, tokenised file, and write binary
word2vec: 100 dimensions, window 5, 5 noise words, subsampling at 0.001, minimum count
5, 5 epochs and two threads, unless a row says otherwise. Each uses its own default
learning rate. gensim reads through `corpus_file`; its training time is that of `train`,
while ours also includes choosing the vocabulary and allocating the tables. Words a
second count every token of every epoch. Scores are means over the seeds, from
`deepnl evaluate`.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import spacy

import spacy_deepnl
from spacy_deepnl.kernels import padded_table, train_ranking
from spacy_deepnl.vectors import ranking
from spacy_deepnl.vectors.terms import choose_terms

from .. import numpy_ranking
from ..corpora import REPEATED, SMALL, TENTH, WEIBO, WHOLE
from ..datasets import CONLL
from ..machine import megabytes
from ..models import our_model
from ..report import AHEAD, Row, Target
from ..run import OURS, PEER, Run, in_fresh_process
from ..vector_commands import Command
from .accuracy import Contest

FACTORS = {"skipgram": 10, "cbow": 3}
TITLES = {"skipgram": "Skip-gram", "cbow": "CBOW", "ranking": "Ranking", "hpca": "PCA"}
TESTS = {
    "WordSim-353": "wordsim353/wordsim353",
    "SimLex-999": "simlex999/simlex999",
    "MEN": "men/men",
    "analogies": "google-analogies/questions-words",
}
DIM = 100
RANKING_EXAMPLES = 1_000_000
NUMPY_BATCHES = (240, 960, 3840)


def times(factor: float) -> Target:
    return Target("≥", factor, of_ratio=True)


def speed(run: Run, command: Command, condition: str = "") -> Iterator[Row]:
    timings = {side: command.time(run, side) for side in run.sides}
    title = f"{TITLES[command.method]}, {command.corpus.title}{condition}"
    is_headline = command == Command("skipgram")
    for part, label, target in (
        ("training", "words a second", times(FACTORS[command.method])),
        ("whole", "the same for the whole command", times(8) if is_headline else AHEAD),
    ):
        rates = {side: t.words / getattr(t, part) for side, t in timings.items()}
        yield Row(
            f"{title}: {label}", rates.get(OURS), rates.get(PEER), "gensim", target, 0
        )
    if is_headline:
        yield Row(
            f"PCA, {WHOLE.title}: seconds",
            Command("hpca").time(run, OURS).training if OURS in timings else None,
            timings[PEER].training / command.epochs if PEER in timings else None,
            "a gensim skip-gram epoch",
            Target("≤", 1, of_ratio=True),
            decimals=1,
        )


def quality(run: Run, method: str, epochs: int, seeds: int) -> Iterator[Row]:
    tests = [run.data / "similarity" / f"{name}.txt.gz" for name in TESTS.values()]

    def scores(side: str) -> list[float]:
        paths = [
            Command(method, epochs=epochs, seed=seed).vectors(run, side)
            for seed in range(seeds)
        ]
        tables = [spacy_deepnl.evaluate(path, tests) for path in paths]
        totals = [[row["score"] for row in rows if not row["label"]] for rows in tables]
        return list(map(mean, zip(*totals, strict=True)))

    sides = {side: scores(side) for side in run.sides}
    for i, name in enumerate(TESTS):
        ours, peer = (
            sides[side][i] if side in sides else None for side in (OURS, PEER)
        )
        target = None if peer is None else Target("≥", round(peer - 0.01, 4))
        yield Row(
            f"{TITLES[method]}, {epochs} epochs, {seeds} seed(s): {name}",
            ours,
            peer,
            "gensim",
            target,
            3,
        )


def ranking_step(run: Run) -> Iterator[Row]:
    corpus = TENTH.read(TENTH.raw(run))
    terms = choose_terms(corpus, 5, False, {})
    examples = terms.sampler(0.001).windows(corpus.ids.read(), ranking.WINDOW, 0)[0]
    examples = examples[:RANKING_EXAMPLES]
    rates = ranking.RATE, ranking.RATE * ranking.WEIGHT_RATE
    signs, shares = np.ones((len(examples), 1), "float32"), np.ones(1, "float32")

    def rate(step: Any, *arguments: Any) -> float:
        vectors = padded_table(len(terms) + 2, DIM)
        vectors[:, :DIM] = ranking.SPREAD * np.random.default_rng(0).uniform(
            -1, 1, (len(vectors), DIM)
        )
        weights = ranking.new_weights(2 * ranking.WINDOW + 1, DIM, 1, seed=0)
        squares = np.full(len(vectors), ranking.FIRST_SQUARE, "float32")
        weight_squares = np.full_like(weights, ranking.FIRST_SQUARE)
        start = time.perf_counter()
        step(vectors, squares, weights, weight_squares, examples, *arguments)
        return len(examples) / (time.perf_counter() - start)

    yield Row(
        "Ranking: examples a second, one core",
        rate(train_ranking, signs, shares, *rates, ranking.BATCH),
        max(rate(numpy_ranking.train_ranking, *rates, size) for size in NUMPY_BATCHES),
        "NumPy, at its best batch size",
        times(3),
        decimals=0,
    )


def features(run: Run, method: str) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    model = our_model(run, CONLL, vectors=Command(method).vectors(run, OURS))
    plain = {"ours without vectors": spacy.load(our_model(run, CONLL))}
    sides = Contest(CONLL, spacy.load(model), plain)
    yield sides.row(f", {TITLES[method]} vectors", CONLL.read(run.data, "test"), AHEAD)


def cost(path: Path, method: str, min_count: int) -> tuple[float, float]:
    """The seconds and the peak memory of training from raw text."""
    start = time.perf_counter()
    spacy_deepnl.train_vectors(
        path, method=method, epochs=1, threads=2, min_count=min_count
    )
    return time.perf_counter() - start, megabytes("VmHWM")


def growth(run: Run, method: str) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    tenth, whole, repeated = (
        in_fresh_process(cost, corpus.raw(run), method, 5 * corpus.copies)
        for corpus in (TENTH, WHOLE, REPEATED)
    )
    row = partial(Row, peer_name="a tenth of it", decimals=1)
    title = f"{TITLES[method]} from raw text, one epoch"
    yield row(f"{title}: seconds", whole[0], tenth[0], target=Target("≤", 11, True))
    yield row(f"{title}: peak MB", whole[1], tenth[1])
    yield row(f"{title}: peak MB, the tenth ten times over", repeated[1], tenth[1])


def word2vec_cases(method: str) -> dict[str, Any]:
    short = Command(method, TENTH, epochs=2)
    variants = {
        **{
            f"{dim}": (replace(short, dim=dim), f", 2 epochs, {dim} dimensions")
            for dim in (50, 75, 300)
        },
        "one-thread": (replace(short, threads=1), ", 2 epochs, one thread"),
        "small": (Command(method, SMALL), ""),
        "chinese": (Command(method, WEIBO, epochs=2), ", 2 epochs"),
    }
    return {
        method: partial(speed, command=Command(method)),
        **{
            f"{method}-{name}": partial(speed, command=command, condition=condition)
            for name, (command, condition) in variants.items()
        },
        f"{method}-quality": partial(quality, method=method, epochs=5, seeds=1),
        f"{method}-seeds": partial(quality, method=method, epochs=2, seeds=3),
    }


CASES = {
    **word2vec_cases("skipgram"),
    **word2vec_cases("cbow"),
    "ranking": ranking_step,
    **{f"{m}-features": partial(features, method=m) for m in ("ranking", "hpca")},
    **{f"{m}-growth": partial(growth, method=m) for m in ("skipgram", "hpca")},
}
