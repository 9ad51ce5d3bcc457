"""The pipelines that the idiom suite and the starter need, kept in the work folder."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.cli.train import train
from spacy.tokens import DocBin

from . import idiom_data
from .corpora import WHOLE
from .models import kept
from .run import Run

CONFIG = Path(__file__).parents[1] / "components" / "idioms" / "config.cfg"
STEPS = 2001  # about four epochs of MAGPIE


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def deepnl(*arguments: object) -> Cost:
    command = [sys.executable, "-m", "spacy_deepnl", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / 1e6)


def discovered_folder(run: Run) -> Path:
    return run.work / "ours" / "idioms-discovered"


def discovered(run: Run) -> Path:
    """What `deepnl idioms` finds in Wikipedia."""

    def find(scratch: Path) -> Path:
        deepnl("idioms", WHOLE.raw(run), "-o", scratch / "out", "--threads", 1)
        return scratch / "out"

    return kept(run, discovered_folder(run), find, afresh=run.retrain)


def rated(run: Run) -> Path:
    """The same, with the rated compounds as --phrases."""

    def find(scratch: Path) -> Path:
        phrases = [*idiom_data.nctti(run.data), *idiom_data.own_ratings()]
        (scratch / "phrases.txt").write_text("\n".join(phrases), "utf-8")
        options = "--phrases", scratch / "phrases.txt", "--threads", 1
        deepnl("idioms", WHOLE.raw(run), "-o", scratch / "out", *options)
        return scratch / "out"

    return kept(run, run.work / "ours" / "idioms-rated", find, afresh=run.retrain)


def figurative(
    run: Run,
    name: str,
    training: Iterable[idiom_data.Use],
    dev: Iterable[idiom_data.Use],
    *,
    vectors: bool,
) -> Path:
    """`spacy train` with the ready config, and perhaps the discovered vectors."""

    def fit(scratch: Path) -> Path:
        nlp = spacy.blank("en")
        overrides: dict[str, object] = {"training.max_steps": STEPS}
        if vectors:
            overrides["paths.vectors"] = str(discovered(run))
        for split, uses in (("train", training), ("dev", dev)):
            path = scratch / f"{split}.spacy"
            DocBin(docs=idiom_data.magpie_docs(nlp, uses)).to_disk(path)
            overrides[f"paths.{split}"] = str(path)
        train(CONFIG, scratch / "out", overrides=overrides)
        return scratch / "out" / "model-best"

    return kept(run, run.work / "ours" / f"idioms-{name}", fit, afresh=run.retrain)
