"""The `gpu` suite's cases for the tagger and the entity recogniser."""

import gc
import time
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.batchers import minibatch_by_words
from spacy.util import load_config, load_model_from_config, registry
from thinc.api import use_ops

from spacy_deepnl.corpus.examples import make_example

from ... import wikipedia
from ...datasets import EWT, Dataset
from ...models import COMPONENTS, our_gpu_model
from ...report import Row, Target
from ...run import Run
from ..speed import PEER_COMPONENTS, PEER_PIPELINE

GPU, CPU = "cupy", "numpy"
TOKENS, WARM_UP_TOKENS = 1_000_000, 10_000
PEER_BATCH_SIZES = (256, 1024, 4096)
WARM_UP_STEPS, STEPS = 50, 150


@cache
def samples(data: Path, count: int) -> tuple[list[Doc], list[list[Doc]]]:
    """Tokenised paragraphs: a few to warm up on, and `count` samples to time."""
    nlp, source = spacy.blank("en"), wikipedia.paragraphs(data)
    warm_up, *timed = (
        list(nlp.pipe(wikipedia.take(source, tokens)))
        for tokens in [WARM_UP_TOKENS, *[TOKENS] * count]
    )
    return warm_up, timed


def load(
    name: str | Path, components: Any, device: str, warm_up: list[Doc]
) -> Language:
    with use_ops(device):
        nlp = spacy.load(name, vocab=warm_up[0].vocab, enable=components)
        annotate(nlp, warm_up)
    return nlp


def annotate(
    nlp: Language, docs: list[Doc], batch_size: int | None = None
) -> tuple[list[Doc], float]:
    """Annotated copies of the Docs, and the tokens a second."""
    docs = [doc.copy() for doc in docs]
    gc.collect()
    start = time.perf_counter()
    tokens = sum(map(len, nlp.pipe(docs, batch_size=batch_size)))
    return docs, tokens / (time.perf_counter() - start)


def prediction(run: Run, dataset: Dataset, factor: int) -> Iterator[Row]:
    warm_up, timed = samples(run.data, run.repeats)
    model, component = our_gpu_model(run, dataset), dataset.task.component
    with use_ops(GPU):
        peer = load(PEER_PIPELINE, PEER_COMPONENTS[dataset], GPU, warm_up)
        trial = timed[0][: max(PEER_BATCH_SIZES)]
        size = max(PEER_BATCH_SIZES, key=lambda n: annotate(peer, trial, n)[1])
        rates = {PEER_PIPELINE: [annotate(peer, docs, size)[1] for docs in timed]}

    labels: dict[str, list[Any]] = {GPU: [], CPU: []}
    for docs in timed:
        for device in labels:
            done, rate = annotate(load(model, [component], device, warm_up), docs)
            rates.setdefault(device, []).append(rate)
            labels[device] += [doc.to_array(list(dataset.task.attrs)) for doc in done]

    title = "Tagging" if dataset == EWT else "Entities"
    measure, ours = f"{title}, tokens a second", median(rates[GPU])
    yield Row(
        measure,
        ours,
        median(rates[PEER_PIPELINE]),
        PEER_PIPELINE,
        Target("≥", factor, of_ratio=True),
        decimals=0,
        details={"runs": rates, "peer_batch_size": size},
    )
    yield Row(measure, ours, median(rates[CPU]), "ours, one core", decimals=0)
    same = numpy.concatenate(labels[GPU]) == numpy.concatenate(labels[CPU])
    yield Row(
        f"{title}, % of tokens labelled as on the CPU",
        100 * float(same.reshape(len(same), -1).all(axis=1).mean()),
        target=Target("≥", 99.9),
        decimals=3,
    )


def training_step(run: Run, dataset: Dataset) -> Iterator[Row]:
    config = load_config(COMPONENTS / dataset.task.component / "config.cfg")
    training = config["training"]
    gold = dataset.read(
        run.data, "train", documents=config["corpora"]["train"]["documents"]
    )
    milliseconds = {}
    for device in (GPU, CPU):
        with use_ops(device):
            nlp = load_model_from_config(config, vocab=gold[0].vocab)
            examples = [make_example(doc, nlp) for doc in gold]
            optimizer = registry.resolve({"_": training["optimizer"]})["_"]
            nlp.initialize(examples.__iter__, sgd=optimizer)
            batches = minibatch_by_words(examples, training["batcher"]["size"])
            times = []
            for batch in islice(batches, WARM_UP_STEPS + STEPS):
                nlp.update(batch, drop=training["dropout"], sgd=optimizer)
                times.append(time.perf_counter())
        milliseconds[device] = 1000 * float(numpy.diff(times[WARM_UP_STEPS:]).mean())
    yield Row(
        f"{dataset.title} milliseconds a training step",
        milliseconds[GPU],
        milliseconds[CPU],
        "ours, one core",
    )
