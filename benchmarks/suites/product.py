"""The starter as users meet it, on Wikipedia, a paragraph a text.

From raw text, `en_core_web_sm` runs just what tags, parse and entities need, at its
best batch size, on up to 30,000 tokens; each figure is the median of new processes.
`annotate` writes JSON Lines, beside a script that loads the same pipeline and runs
`nlp.pipe` over the file's lines. Those, and the start-up rows, time whole processes.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial
from itertools import product
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from spacy.util import minibatch

from spacy_deepnl.workflows.pipelines import blank_pipeline

from .. import wikipedia
from ..corpora import Corpus
from ..report import Row, Target
from ..run import Run, in_fresh_process
from .speed import (
    PEER_BATCH_SIZES,
    PEER_PIPELINE,
    PEER_TOKENS,
    Pipeline,
    tokens_per_second,
)

STARTER = Pipeline("spacy_deepnl", ("tagger", "pos", "parser", "ner"))
PEER_COMPONENTS = ("tok2vec", "tagger", "parser", "attribute_ruler", "ner")

DEEPNL = ("-m", "spacy_deepnl")
PIPE = """
import spacy, sys
with open(sys.argv[1], encoding="utf-8") as lines:
    for doc in spacy.load("spacy_deepnl").pipe(map(str.rstrip, lines)):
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
    megabytes: float


def run_python(*arguments: object) -> Process:
    """The peak memory is that of Linux's accounts, and of the largest process."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed.")
    return Process(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


@cache
def fastest_peer(data: Path) -> Pipeline:
    texts = wikipedia.take(wikipedia.paragraphs(data), PEER_TOKENS // 3)
    return max(
        (Pipeline(PEER_PIPELINE, PEER_COMPONENTS, n) for n in PEER_BATCH_SIZES),
        key=lambda peer: in_fresh_process(tokens_per_second, peer, texts, "texts"),
    )


def raw_text(run: Run, tokens: int) -> Iterator[Row]:
    source, peer = wikipedia.paragraphs(run.data), fastest_peer(run.data)
    ours, theirs = [], []
    for _ in range(run.repeats):
        texts = wikipedia.take(source, tokens)
        ours.append(in_fresh_process(tokens_per_second, STARTER, texts, "texts"))
        texts = wikipedia.take(texts, min(tokens, PEER_TOKENS))
        theirs.append(in_fresh_process(tokens_per_second, peer, texts, "texts"))
    yield Row(
        f"Tags, parse and entities from raw text, tokens a second, {tokens:,} tokens",
        median(ours),
        median(theirs),
        PEER_PIPELINE,
        Target("≥", 15, of_ratio=True),
        decimals=0,
        details={"ours": ours, "peer": theirs, "batch_size": peer.batch_size},
    )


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


def annotating(run: Run, megabytes: int) -> Iterator[Row]:
    whole, tenth = (
        Corpus(f"{size:g}mb", "Wikipedia", megabytes=size).raw(run)
        for size in (megabytes, megabytes / 10)
    )

    def annotate(path: Path, *options: object) -> Process:
        with run.scratch() as scratch:
            output = "-o", scratch / "out.jsonl"
            return run_python(
                *DEEPNL, "annotate", STARTER.name, path, *output, *options
            )

    pipe, one = run_python("-c", PIPE, whole), annotate(whole)
    two, small = annotate(whole, "--workers", 2), annotate(tenth)
    title = f"`annotate`, {megabytes} MB"
    is_judged = megabytes >= 100
    for name, ours, peer, peer_name, least in (
        ("kB a second", one, pipe, "`nlp.pipe`", 0.8),
        ("two workers", two, one, "one", 1.7),
    ):
        rates = (1000 * megabytes / side.seconds for side in (ours, peer))
        target = Target("≥", least, of_ratio=True) if is_judged else None
        yield Row(f"{title}, {name}", next(rates), next(rates), peer_name, target, 0)
    for peer, name in ((small, "a tenth of the text"), (pipe, "`nlp.pipe`")):
        yield Row(f"{title}, peak MB", one.megabytes, peer.megabytes, name, decimals=0)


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
    "annotate-8mb": partial(annotating, megabytes=8),
    "annotate-100mb": partial(annotating, megabytes=100),
    "start-up": starting,
}
