"""The starter as users meet it, on Wikipedia, a paragraph a text.

Speeds from raw text are taken as in the suite `speed`. `annotate` writes JSON Lines,
beside a script that loads the same pipeline and runs `nlp.pipe` over the file's lines.
Those, and the start-up rows, time whole processes.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import product
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import spacy
from spacy.util import minibatch

from spacy_deepnl.corpus.tokenizer import TOKENIZER
from spacy_deepnl.workflows.pipelines import blank_pipeline

from .. import wikipedia
from ..corpora import Corpus
from ..machine import megabytes
from ..report import Row, Target
from ..run import OURS, Run
from .speed import PEER_PIPELINE, Pipeline, fastest_peer, race

STARTER = Pipeline("spacy_deepnl", ("tagger", "pos", "parser", "ner"))
PEER_COMPONENTS = ("tok2vec", "tagger", "parser", "attribute_ruler", "ner")

DEEPNL = ("-m", "spacy_deepnl")
PIPE = """
import spacy, sys
with open(sys.argv[2], encoding="utf-8") as lines:
    for doc in spacy.load(sys.argv[1]).pipe(map(str.rstrip, lines)):
        pass
"""
# Building a pipeline imports every factory, which is all that installing us adds.
BLANK = """
import spacy, sys, time
from importlib.metadata import distribution
points = distribution("spacy-deepnl").entry_points.select(group="spacy_factories")
assert "spacy_deepnl" not in sys.modules
start = time.perf_counter()
for point in points:
    point.load()
print(time.perf_counter() - start)
"""


class Process(NamedTuple):
    seconds: float
    peaks: list[float]  # its highest memory so far, in MB, twice a second


def run_python(*arguments: object) -> Process:
    start, peaks = time.perf_counter(), []
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            try:
                process.wait(0.5)
            except subprocess.TimeoutExpired:
                with suppress(OSError):  # it has just ended
                    peaks.append(megabytes("VmHWM", process.pid))
    if process.returncode:
        raise RuntimeError(f"{command} failed.")
    return Process(time.perf_counter() - start, peaks)


def raw_text(run: Run, tokens: int) -> Iterator[Row]:
    pipelines = {
        side: STARTER if side == OURS else fastest_peer(run.data, PEER_COMPONENTS)
        for side in run.sides
    }
    title = f"Tags, parse and entities from raw text, {tokens:,} tokens"
    yield race(run, title, pipelines, tokens, "texts", 15)


def tokenizing(run: Run) -> Iterator[Row]:
    """The tokenizers take turns on each batch, and are timed by the processor."""
    lines = wikipedia.take(wikipedia.paragraphs(run.data), 500_000)
    paragraphs = list(minibatch(lines, 200))
    articles = [list(map("\n".join, minibatch(batch, 20))) for batch in paragraphs]
    for title, batches, has_zones in (
        ("paragraphs", paragraphs, False),
        ("texts of 20 paragraphs", articles, False),
        ("paragraphs, 200 to a memory zone", paragraphs, True),
    ):
        sides: list[Any] = [blank_pipeline("en", caching=not i) for i in range(3)]
        sides[2].tokenizer.max_cache_size = 10**6
        seconds, tokens = [0.0] * 3, [0] * 3
        for batch, (i, nlp) in product(batches, enumerate(sides)):
            start = time.process_time()
            with nlp.memory_zone() if has_zones else nullcontext():
                tokens[i] += sum(map(len, map(nlp.tokenizer, batch)))
            seconds[i] += time.process_time() - start
        ours, *peers = map(truediv, tokens, seconds, strict=True)
        for peer, name in zip(peers, ("spaCy's", "with a large cache"), strict=True):
            yield Row(f"Tokens a second, {title}", ours, peer, name, decimals=0)


def part_of_starter(run: Run, components: tuple[str, ...]) -> Path:
    names = spacy.load(STARTER.name).component_names
    nlp = spacy.load(
        STARTER.name,
        exclude=[name for name in names if name not in components],
        config={"nlp.tokenizer.@tokenizers": TOKENIZER},
    )
    nlp.to_disk(folder := run.work / "-".join(components))
    return folder


def annotating(run: Run, size: int, only: tuple[str, ...] = ()) -> Iterator[Row]:
    """size: In MB.
    only: Of the starter's components. With fewer, the cost of writing shows more.
    """
    text = Corpus(f"{size}mb", "Wikipedia", megabytes=size).raw(run)
    pipeline = part_of_starter(run, only) if only else STARTER.name

    def annotate(*options: object) -> Process:
        with run.scratch() as scratch:
            output = "-o", scratch / "out.jsonl"
            return run_python(*DEEPNL, "annotate", pipeline, text, *output, *options)

    def speeds(measure: str, sides: list[Process], peer_name: str, least: float) -> Row:
        ours, peer = (1000 * size / side.seconds for side in sides)
        target = Target("≥", least, of_ratio=True) if size >= 100 else None
        return Row(f"{title}, {measure}", ours, peer, peer_name, target, 0)

    title = f"`annotate`, {', '.join(only) or 'the starter'}, {size} MB"
    pipe, one = run_python("-c", PIPE, pipeline, text), annotate()
    yield speeds("kB a second", [one, pipe], "`nlp.pipe`", 0.8)
    for peak, peer_name in (
        (one.peaks[len(one.peaks) // 2], "halfway"),
        (pipe.peaks[-1], "`nlp.pipe`"),
    ):
        yield Row(f"{title}, peak MB", one.peaks[-1], peak, peer_name, decimals=0)
    yield speeds("two workers", [annotate("--workers", 2), one], "one", 1.7)


def starting(run: Run) -> Iterator[Row]:
    def seconds(*arguments: str) -> float:
        return median(run_python(*arguments).seconds for _ in range(run.repeats))

    yield Row(
        "`deepnl --help`, seconds", seconds(*DEEPNL, "--help"), target=Target("<", 0.3)
    )
    added = (
        float(subprocess.check_output([sys.executable, "-c", BLANK]))
        for _ in range(run.repeats)
    )
    yield Row(
        "Added to `spacy.blank`, milliseconds",
        1000 * median(added),
        target=Target("<", 50),
    )
    ours, peer = (
        seconds("-c", f"import spacy; spacy.load({name!r})('Ada left Rome.')")
        for name in (STARTER.name, PEER_PIPELINE)
    )
    yield Row(
        "Import, load and one sentence, seconds",
        ours,
        peer,
        PEER_PIPELINE,
        Target("≤", 1, of_ratio=True),
    )
    yield Row("`deepnl demo`, seconds", seconds(*DEEPNL, "demo"), peer, PEER_PIPELINE)


CASES = {
    "tokenizer": tokenizing,
    "raw-text-20k": partial(raw_text, tokens=20_000),
    "raw-text-1m": partial(raw_text, tokens=1_000_000),
    "annotate-8mb": partial(annotating, size=8),
    "annotate-100mb": partial(annotating, size=100, only=("tagger", "pos", "ner")),
    "start-up": starting,
}
