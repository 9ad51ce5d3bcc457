"""Loss and score curves, which a notebook shows as they grow."""

import math
import sys
import time
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
from spacy.language import Language

LOSS, SCORE = "loss", "dev score"
MOST_POINTS = 60  # of the loss, which is averaged down to them
LEAST_PAUSE, MOST_PAUSE = 0.5, 5.0  # seconds between drawings


class Curves:
    def __init__(self) -> None:
        self._losses: list[tuple[int, float]] = []
        self._scores: list[tuple[int, float]] = []
        self._words, self._summed_loss = 0, 0.0
        self._start = time.monotonic()
        self._next_drawing = self._start + LEAST_PAUSE
        self._output: Any = None

    def add_loss(self, words: int, loss: float) -> None:
        """words: How many have been trained on so far."""
        if words < self._words:  # the same bar has gone on to another model
            self._losses.clear()
        self._words = words
        if math.isfinite(loss):
            self._losses.append((words, loss))
        if time.monotonic() >= self._next_drawing:
            self.draw()

    def add_score(self, score: float) -> None:
        self._scores.append((self._words, float(score)))

    def add_step(self, step: Mapping[str, Any], *, was_scored: bool) -> None:
        """step: From spaCy's loop, which sums the losses from its last evaluation."""
        summed, words = float(sum(step["losses"].values())), step["words"]
        self.add_loss(words, (summed - self._summed_loss) / max(words - self._words, 1))
        self._summed_loss = 0.0 if was_scored else summed
        if was_scored:
            self.add_score(step["score"])

    def table(self) -> list[dict[str, Any]]:
        """Rows of `series`, `words` and `value`."""
        parts = np.array_split(np.reshape(self._losses, (-1, 2)), MOST_POINTS)
        losses = [(part[-1, 0], part[:, 1].mean()) for part in parts if len(part)]
        return [
            {"series": series, "words": int(words), "value": float(f"{value:.4g}")}
            for series, points in ((LOSS, losses), (SCORE, self._scores))
            for words, value in points
        ]

    def draw(self) -> None:
        """As static HTML, so that the last drawing is saved with the notebook."""
        if not (self._losses and _is_notebook()):
            self._next_drawing = time.monotonic() + MOST_PAUSE
            return
        from IPython.display import DisplayHandle

        from spacy_deepnl.render.charts import training_curves
        from spacy_deepnl.render.markup import standalone

        html = standalone(training_curves(self.table()))
        bundle = {"text/html": str(html), "text/plain": "Training curves"}
        is_first = self._output is None
        self._output = self._output or DisplayHandle()  # type: ignore[no-untyped-call]
        (self._output.display if is_first else self._output.update)(bundle, raw=True)
        now = time.monotonic()
        self._next_drawing = now + min(
            LEAST_PAUSE + (now - self._start) / 20, MOST_PAUSE
        )


def history_of(nlp: Language) -> list[dict[str, Any]]:
    """Those of its last component, or else each epoch's loss for its vectors."""
    meta = nlp.meta
    run = meta.get("sense_training") or meta.get("vector_training") or {}
    return list(meta.get("training_curves", ())) or [
        {"series": LOSS, "words": epoch * run["tokens"], "value": loss}
        for epoch, loss in enumerate(run.get("losses", ()), 1)
    ]


def _is_notebook() -> bool:
    """And one that has the extra `notebook`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and find_spec("vl_convert") is not None
