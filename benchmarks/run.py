"""The settings of one run, and the means that every suite shares."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

OURS, PEER = SIDES = ("ours", "peer")


@dataclass(frozen=True)
class Run:
    data: Path
    work: Path
    sides: tuple[str, ...]
    retrain: bool
    repeats: int
    # What this run has trained, so that --retrain trains each model only once.
    trained: set[Path] = field(default_factory=set)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder, in the work folder so that files can be moved out."""
        with TemporaryDirectory(prefix="scratch-", dir=self.work) as folder:
            yield Path(folder)


def log(message: str) -> None:
    """Show progress on stderr, leaving stdout to the Markdown."""
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)


def in_fresh_process[T](function: Callable[..., T], *args: Any) -> T:
    """Call a function in a new interpreter, where no cache has seen any text."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, mp_context=context) as pool:
        return pool.submit(function, *args).result()
