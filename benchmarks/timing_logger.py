"""A logger for `spacy train --code` that notes when each dev score was reached."""

import json
import time
from collections.abc import Callable
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry

Hook = Callable[..., Any]


@registry.loggers("benchmarks.TimingLogger.v1")
def timing_logger(path: str, metric: str, started: float | None) -> Hook:
    """Notes processor time, or else the system clock's time since `started`."""

    def seconds() -> float:
        return time.process_time() if started is None else time.time() - started

    def log_step(info: dict[str, Any] | None) -> None:
        if info is not None:
            point = [seconds(), float(info["other_scores"][metric] or 0)]
            with open(path, "a") as file:
                print(json.dumps(point), file=file)

    def setup(nlp: Language, stdout: IO[str], stderr: IO[str]) -> tuple[Hook, Hook]:
        return log_step, lambda: None

    return setup
