"""What every method of training vectors is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.kernels import padded_table
from spacy_deepnl.vectors.epochs import Report, Step, job_size, run_epochs
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.vectors.terms import Terms

Floats = NDArray[np.float32]

BLOCK_ROWS = 4096


class Trained(NamedTuple):
    table: Floats  # (terms, dim)
    losses: list[float]  # by epoch
    added_words: Sequence[str] = ()  # of any rows after those of the terms


@dataclass(frozen=True)
class Training:
    """start: The vectors to continue from, for the first rows of `terms`."""

    corpus: TokenCorpus
    terms: Terms
    settings: Settings
    start: Floats
    report: Report

    @property
    def dim(self) -> int:
        return int(self.start.shape[1])

    def new_table(self, spread: float, extra_rows: int = 0) -> Floats:
        """A padded table of even noise, from -spread to spread."""
        table = padded_table(len(self.terms) + extra_rows, self.dim)
        rng = np.random.default_rng([self.settings.seed, 1])
        for row in range(0, len(table), BLOCK_ROWS):
            block = table[row : row + BLOCK_ROWS, : self.dim]
            block[:] = (rng.random(block.shape, "float32") - 0.5) * (2 * spread)
        return table

    def resume(self, table: Floats, length: float) -> float:
        """Put the starting vectors in `table`, scaled to this mean length.

        Tables come in any scale, and a learning rate suits one. Returns the factor.
        """
        lengths = np.linalg.norm(self.start, axis=1)
        scale = length / float(lengths.mean()) if lengths.any() else 1.0
        table[: len(self.start), : self.dim] = scale * self.start
        return scale

    def run(self, step: Step, cost: int, epochs: int | None = None) -> list[float]:
        return run_epochs(
            self.corpus.ids,
            step,
            epochs=epochs or self.epochs,
            size=job_size(len(self.corpus.ids), cost),
            seed=self.settings.seed,
            threads=self.settings.thread_count,
            report=self.report,
        )

    @property
    def epochs(self) -> int:
        return self.settings.epochs_for(len(self.corpus.ids))

    def frozen_rows(self, progress: float) -> int:
        """Starting vectors come without the rest of their network.

        So they stay as they are until that has adapted to them.
        """
        return len(self.start) if progress < 0.5 else 0
