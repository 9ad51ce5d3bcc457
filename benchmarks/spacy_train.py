"""Run `spacy train` in its own process and time it, the same way for either side."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from thinc.api import Config

LOGGER = Path(__file__).with_name("timing_logger.py")
CURVE_FILE = "curve.json"


@dataclass(frozen=True)
class Curve:
    """Seconds since the command started, loading included.

    On a CPU they are processor time, which on one thread is the clock's time less any
    wait for a core. On a GPU they are the clock's.
    """

    seconds: float
    dev_scores: list[tuple[float, float]]  # (seconds, score)

    @classmethod
    def of(cls, pipeline: Path) -> Curve:
        return cls(**json.loads((pipeline / CURVE_FILE).read_text()))

    @property
    def best(self) -> float:
        return max(score for _, score in self.dev_scores)

    def seconds_to(self, goal: float) -> float | None:
        return next((at for at, score in self.dev_scores if score >= goal), None)


def spacy_train(
    config: Config,
    train: Path,
    dev: Path,
    metric: str,
    scratch: Path,
    gpu: bool = False,
) -> Path:
    """Return the pipeline with the best dev score, which also holds its `Curve`."""
    points, config_path = scratch / "points.jsonl", scratch / "config.cfg"
    config["paths"].update(train=str(train), dev=str(dev))
    clock = time.time if gpu else _processor_time_of_children
    start = clock()
    config["training"]["logger"] = {
        "@loggers": "benchmarks.TimingLogger.v1",
        "path": str(points),
        "metric": metric,
        "started": start if gpu else None,
    }
    config.to_disk(config_path, interpolate=False)
    command = ["-m", "spacy", "train", config_path, "-o", scratch, "--code", LOGGER]
    command += ["--gpu-id", 0 if gpu else -1]

    subprocess.run([sys.executable, *map(str, command)], stdout=sys.stderr, check=True)
    seconds = clock() - start

    logged = map(json.loads, points.read_text().splitlines())
    curve = Curve(seconds, [(at, score) for at, score in logged])
    pipeline = scratch / "model-best"
    (pipeline / CURVE_FILE).write_text(json.dumps(asdict(curve)))
    return pipeline


def _processor_time_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
