"""The `gpu` suite's measurements behind the choice of a device for each step."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy
from spacy.tokens import Doc

from spacy_deepnl.kernels import Chain
from spacy_deepnl.kernels.cuda.crf import GpuChain
from spacy_deepnl.kernels.cuda.launch import cupy
from spacy_deepnl.pipeline import gpu_decoder

from ...datasets import CONLL, EWT
from ...models import our_gpu_model
from ...report import Row
from ...run import Run
from .labellers import GPU, load, samples

CALLS = 15
# (sequences, words in each)
SHAPES = [
    (4, 32),
    (8, 32),
    (16, 32),
    (32, 32),
    (64, 32),
    (1, 2048),
    (4, 1024),
    (16, 512),
    (32, 256),
    (64, 128),
]


def microseconds(calls: list[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * median(times)


def prediction(run: Run) -> Iterator[Row]:
    """Each way of predicting, forced, on batches of new text."""
    warm_up, (docs, *_) = samples(run.data, run.repeats)
    text = [token.text for doc in docs[:3000] for token in doc if not token.is_space]
    ways = {
        "the CPU": (numpy.inf, 0),
        "decoding on the CPU": (0, numpy.inf),
        GPU: (0, 0),
    }
    for dataset in (EWT, CONLL):
        name = dataset.task.component
        nlp = load(our_gpu_model(run, dataset), [name], GPU, warm_up)
        pipe: Any = nlp.get_pipe(name)
        for count, length in SHAPES:
            pieces = (text[at : at + length] for at in range(0, len(text), length))
            batches = [
                [Doc(nlp.vocab, next(pieces)) for _ in range(count)]
                for _ in range(CALLS)
            ]
            times = {}
            for way, (words, ratio) in ways.items():
                pipe.forget_decoder()
                with patch.multiple(gpu_decoder, LEAST_WORDS=words, LEAST_RATIO=ratio):
                    pipe.predict(docs[-300:])
                    times[way] = microseconds(
                        [partial(pipe.predict, b) for b in batches]
                    )
            on_gpu = times.pop(GPU)
            for way, taken in times.items():
                measure = f"{name}: µs for {count} sequences of {length}"
                yield Row(measure, on_gpu, taken, way, decimals=0)


def crf(run: Run) -> Iterator[Row]:
    """Forward-backward on about 1,000 words that start and end on the GPU."""
    rng = numpy.random.default_rng(0)
    for labels, count in product((17, 49), (1, 2, 4, 8, 16, 32)):
        transitions = rng.normal(size=(labels + 1, labels + 1))
        scores = cupy.asarray(rng.normal(size=(1024, labels)), "float32")
        bounds = numpy.arange(0, 1025, 1024 // count, dtype="int32")
        on_gpu, on_cpu = (
            microseconds([partial(way, transitions, scores, bounds)] * CALLS)
            for way in (_on_gpu, _on_cpu)
        )
        measure = f"CRF of {labels} labels: µs for {count} sequences of {1024 // count}"
        yield Row(measure, on_gpu, on_cpu, "the CPU", decimals=0)


def _on_gpu(transitions: Any, scores: Any, bounds: Any) -> object:
    return float(GpuChain(transitions).expectations(scores, bounds)[0])


def _on_cpu(transitions: Any, scores: Any, bounds: Any) -> object:
    return cupy.asarray(Chain(transitions).expectations(scores.get(), bounds)[1])
