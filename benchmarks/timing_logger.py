"""A logger for `spacy train --code` that notes when each dev score was reached."""

import json
import time
from collections.abc import Callable
from typing import IO, Any

import spacy
from spacy.language import Language


@spacy.registry.loggers("benchmarks.TimingLogger.v1")
def timing_logger(path: str, metric: str) -> Callable:
    def log_step(info: dict[str, Any] | None) -> None:
        if info is not None:
            # The system clock, since the start is noted by another process.
            point = [time.time(), float(info["other_scores"][metric] or 0)]
            with open(path, "a") as file:
                print(json.dumps(point), file=file)

    def setup(nlp: Language, stdout: IO, stderr: IO) -> tuple[Callable, Callable]:
        return log_step, lambda: None

    return setup
