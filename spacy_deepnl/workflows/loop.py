"""spaCy's training loop, with a progress bar and the best checkpoint kept in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import (
    create_evaluation_callback,
    create_train_batches,
    train_while_improving,
)

from spacy_deepnl.workflows.finishing import INTERRUPTED
from spacy_deepnl.workflows.progress import progress


def fit(
    nlp: Language, train: list[Example], dev: list[Example], training: Mapping[str, Any]
) -> dict[str, Any]:
    """Train, leave `nlp` with its best averaged weights, and return their scores.

    training: The config's [training] section, resolved.
    """
    optimizer, frozen = training["optimizer"], training["frozen_components"]
    best = _BestCheckpoint(nlp, dev, training)
    steps = train_while_improving(
        nlp,
        optimizer,
        create_train_batches(
            nlp, lambda _: train, training["batcher"], training["max_epochs"]
        ),
        best.evaluate,
        dropout=training["dropout"],
        eval_frequency=training["eval_frequency"],
        accumulate_gradient=training["accumulate_gradient"],
        patience=training["patience"],
        max_steps=training["max_steps"],
        exclude=frozen,
        annotating_components=training["annotating_components"],
        before_update=training["before_update"],
    )
    steps = best.until_interrupted(steps)
    total = max(training["max_epochs"], 0) * sum(map(len, train))
    was_best = None
    with progress("Training", "words", total=total or None) as bar:
        for _, step, was_best in steps:
            bar.curves.add_step(step, was_scored=was_best is not None)
            if was_best is not None:
                scores = f"dev {step['score']:.2%}, best {best.score:.2%}"
                bar.set_postfix_str(f"epoch {step['epoch'] + 1}, {scores}")
            bar.update(step["words"] - bar.n)
        if was_best is None:  # spaCy does not score the steps since its last evaluation
            with nlp.use_params(optimizer.averages):
                bar.curves.add_score(best.evaluate()[0])
    nlp.meta["training_curves"] = bar.curves.table()
    for name, weights in best.weights.items():
        nlp.get_pipe(name).from_bytes(weights, exclude=["vocab"])  # type: ignore[attr-defined]
    return best.scores


class _BestCheckpoint:
    def __init__(
        self, nlp: Language, dev: list[Example], training: Mapping[str, Any]
    ) -> None:
        self.score = float("-inf")
        self.scores: dict[str, Any] = {}
        self.weights: dict[str, bytes] = {}
        self._meta = nlp.meta
        self._pipes: dict[str, Any] = {
            name: pipe
            for name, pipe in nlp.pipeline
            if name not in training["frozen_components"]
        }
        self._evaluate = create_evaluation_callback(
            nlp, lambda _: dev, training["score_weights"]
        )

    def until_interrupted(self, steps: Iterable[Any]) -> Iterator[Any]:
        """Once there is a checkpoint, Ctrl-C only ends the steps; see `finish`."""
        try:
            yield from steps
        except KeyboardInterrupt:
            if not self.weights:
                raise
            self._meta[INTERRUPTED] = True

    def evaluate(self) -> tuple[float, dict[str, Any]]:
        """The loop calls this with the averaged weights in place, so keep those."""
        if INTERRUPTED in self._meta:  # the last step may be half done
            return self.score, self.scores
        score, scores = self._evaluate()
        if score >= self.score:
            self.score, self.scores = score, scores
            self.weights = {
                name: pipe.to_bytes(exclude=["vocab"])
                for name, pipe in self._pipes.items()
            }
        return score, scores
