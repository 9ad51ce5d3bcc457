"""Tokens a second on Wikipedia, annotations written to the Docs, on one thread and with
tokenisation excluded unless a row says otherwise. Every timed run is a new process,
warmed up on one other sentence, so our caches start empty. The sides take turns, and
each figure is the median of runs on different text. `en_core_web_sm` runs just the
components that the task needs, at its best batch size, on up to 30,000 tokens of the
same text; we use the default batch size.
"""

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Literal

import spacy

from .. import wikipedia
from ..datasets import CONLL, EWT, Dataset
from ..models import our_model
from ..report import Row, Target
from ..run import OURS, PEER, Run, in_fresh_process

PEER_PIPELINE = "en_core_web_sm"
# Its recogniser has a tok2vec of its own, while its tagger listens to the shared one.
PEER_COMPONENTS = {EWT: ("tok2vec", "tagger"), CONLL: ("ner",)}
PEER_TOKENS = 30_000
PEER_BATCH_SIZES = (8, 16, 32, 64, 256)
WARM_UP = "Ada Lovelace wrote to Charles Babbage from London in 1843."

# A stream of tokenised Docs, one tokenised Doc a call, or a stream of strings.
Mode = Literal["docs", "calls", "texts"]


@dataclass(frozen=True)
class Pipeline:
    """What a timed process loads."""

    name: str | Path
    components: tuple[str, ...]
    batch_size: int | None = None
    threads: int = 1


def tokens_per_second(pipeline: Pipeline, texts: list[str], mode: Mode) -> float:
    overrides = {
        f"components.{name}.threads": pipeline.threads
        for name in pipeline.components
        if pipeline.threads > 1
    }
    nlp = spacy.load(pipeline.name, config=overrides)
    components = [nlp.get_pipe(name) for name in pipeline.components]
    nlp.select_pipes(enable=pipeline.components)
    nlp(WARM_UP)
    docs = [] if mode == "texts" else [nlp.make_doc(text) for text in texts]
    gc.collect()

    start = time.perf_counter()
    if mode == "calls":
        for doc in docs:
            for component in components:
                component(doc)
        tokens = sum(map(len, docs))
    else:
        tokens = sum(map(len, nlp.pipe(docs or texts, batch_size=pipeline.batch_size)))
    return tokens / (time.perf_counter() - start)


@cache
def fastest_peer(data: Path, components: tuple[str, ...]) -> Pipeline:
    texts = wikipedia.take(wikipedia.paragraphs(data), PEER_TOKENS)
    return max(
        (Pipeline(PEER_PIPELINE, components, n) for n in PEER_BATCH_SIZES),
        key=lambda peer: in_fresh_process(tokens_per_second, peer, texts, "docs"),
    )


@dataclass(frozen=True)
class Case:
    dataset: Dataset
    condition: str = ""
    tokens: int = 1_000_000
    factor: int | None = None  # how many times the peer's speed is the target
    mode: Mode = "docs"
    model: Literal["default", "resources", "starter"] = "default"
    threads: int = 1

    def ours(self, run: Run) -> Pipeline:
        name = (
            "spacy_deepnl"
            if self.model == "starter"
            else our_model(run, self.dataset, resources=self.model == "resources")
        )
        return Pipeline(name, (self.dataset.task.component,), threads=self.threads)

    def __call__(self, run: Run) -> Iterator[Row]:
        pipelines = {
            side: self.ours(run)
            if side == OURS
            else fastest_peer(run.data, PEER_COMPONENTS[self.dataset])
            for side in run.sides
        }
        task = "Tagging" if self.dataset == EWT else "Entities"
        title = f"{task}, {self.tokens:,} tokens{self.condition}"
        yield race(run, title, pipelines, self.tokens, self.mode, self.factor)


def race(
    run: Run,
    title: str,
    pipelines: dict[str, Pipeline],
    tokens: int,
    mode: Mode,
    factor: int | None,
) -> Row:
    read = wikipedia.short_sentences if mode == "calls" else wikipedia.paragraphs
    source = read(run.data)
    rates: dict[str, list[float]] = {side: [] for side in run.sides}
    for _ in range(run.repeats):
        texts = wikipedia.take(source, tokens)
        capped = wikipedia.take(texts, min(tokens, PEER_TOKENS))
        for side, pipeline in pipelines.items():
            sample = texts if side == OURS else capped
            rates[side].append(
                in_fresh_process(tokens_per_second, pipeline, sample, mode)
            )

    medians = {side: median(values) for side, values in rates.items()}
    return Row(
        title,
        medians.get(OURS),
        medians.get(PEER),
        PEER_PIPELINE,
        Target("≥", factor, of_ratio=True) if factor else None,
        decimals=0,
        details={
            "runs": rates,
            "batch_sizes": {side: p.batch_size for side, p in pipelines.items()},
        },
    )


def task_cases(dataset: Dataset, factor: int) -> dict[str, Case]:
    case = partial(Case, dataset)
    cases = {
        "20k": case(tokens=20_000, factor=factor),
        "200k": case(tokens=200_000, factor=factor),
        "1m": case(factor=factor),
        "sentence": case(", a short sentence a call", 200_000, 40, mode="calls"),
        "text": case(", from raw text", mode="texts"),
        "threads": case(", two threads against the peer's one", threads=2),
        "starter": case(", starter pipeline", model="starter"),
    }
    return {f"{dataset.task.name}-{name}": case for name, case in cases.items()}


CASES = {
    **task_cases(EWT, factor=40),
    **task_cases(CONLL, factor=60),
    "ner-resources": Case(CONLL, ", vectors and gazetteers", model="resources"),
}
