"""Resident memory of a new process that streams 10M tokens of Wikipedia through our
default tagger and recogniser together, 1,000 paragraphs to each call of `nlp.pipe`.
With zones, each call has its own `nlp.memory_zone()`. The figures come from /proc, so
this suite needs Linux.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import spacy
from spacy.util import minibatch

from .. import wikipedia
from ..datasets import CONLL, EWT
from ..machine import megabytes
from ..models import our_model
from ..report import Row, Target
from ..run import OURS, Run, in_fresh_process

TOKENS = 10_000_000
SAMPLES = 10
PARAGRAPHS_A_CALL = 1000
# Growth over the second half that still counts as flat: allocators wander a little.
FLAT_MB = 5


def stream(
    tagger: Path, ner: Path, text: Path, zones: bool
) -> tuple[float, list[float]]:
    """The peak, and the memory in use after each tenth of the tokens."""
    nlp = spacy.load(tagger)
    nlp.add_pipe(CONLL.task.component, source=spacy.load(ner, vocab=nlp.vocab))
    tokens = 0
    samples: list[float] = []
    with text.open(encoding="utf-8") as lines:
        for batch in minibatch(map(str.strip, lines), PARAGRAPHS_A_CALL):
            with nlp.memory_zone() if zones else nullcontext():
                tokens += sum(map(len, nlp.pipe(batch)))
            if tokens >= TOKENS * (len(samples) + 1) / SAMPLES:
                samples.append(megabytes("VmRSS"))
            if len(samples) == SAMPLES:
                break
    return megabytes("VmHWM"), samples


def memory(run: Run, zones: bool) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    models = our_model(run, EWT), our_model(run, CONLL)
    with run.scratch() as scratch:
        # Unpacked here, or the xz decoder's large window would be measured too.
        text = scratch / "wikipedia.txt"
        paragraphs = wikipedia.take(wikipedia.paragraphs(run.data), 1.2 * TOKENS)
        text.write_text("\n".join(paragraphs), encoding="utf-8")
        peak, samples = in_fresh_process(stream, *models, text, zones)

    where = "with zones" if zones else "without zones"
    row = partial(Row, decimals=1)
    yield row(f"Peak MB, {where}", peak, target=Target("≤", 350))
    series = " ".join(f"{sample:.0f}" for sample in samples)
    yield row(
        f"MB gained in the second half, {where} (after each tenth: {series})",
        samples[-1] - samples[SAMPLES // 2 - 1],
        target=Target("≤", FLAT_MB) if zones else None,
        details={"samples": samples},
    )


CASES = {"stream": partial(memory, zones=False), "zones": partial(memory, zones=True)}
