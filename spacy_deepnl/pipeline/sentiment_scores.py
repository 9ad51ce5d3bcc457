"""Scoring and calibrating the probabilities of classes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
lazy from scipy.optimize import minimize

lazy from spacy_deepnl.corpus.labelled import own_cats

Table = NDArray[numpy.floating[Any]]  # (texts, classes)

SCORE_NAMES = "sentiment_f", "sentiment_acc", "sentiment_likelihood"
# How many texts' worth of pull there is towards leaving the scores as they are.
PRIOR_TEXTS = 2.0


def class_table(docs: Iterable[Doc], labels: Sequence[str], prefix: str) -> Table:
    """Each row sums to 1, or is zeros if the Doc has none of the classes."""
    cats = (own_cats(doc.cats, prefix) for doc in docs)
    return _shares(([scores.get(k, 0.0) for k in labels] for scores in cats), labels)


def predicted_table(docs: Iterable[Doc], labels: Sequence[str], prefix: str) -> Table:
    """By exact key, since another spelling of a class is another component's."""
    return _shares(
        ([d.cats.get(prefix + k, 0.0) for k in labels] for d in docs), labels
    )


def _shares(rows: Iterable[list[float]], labels: Sequence[str]) -> Table:
    table = numpy.array(list(rows), "float32")
    table = table.reshape(len(table), len(labels))
    return table / table.sum(axis=1, keepdims=True).clip(min=1e-30)


def softmax(scores: Table) -> Table:
    odds = numpy.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def count_classes(gold: Table, guessed: Table) -> list[PRFScore]:
    """For each class. Rows of `gold` that are zeros do not count."""
    known = gold.any(axis=1)
    size = gold.shape[1]
    pairs = gold[known].argmax(axis=1) * size + guessed[known].argmax(axis=1)
    confusion = numpy.bincount(pairs, minlength=size * size).reshape(size, size)
    totals = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    return [
        PRFScore(tp=int(right), fp=int(said - right), fn=int(true - right))
        for right, said, true in zip(*totals, strict=True)
    ]


def macro_scores(counts: Sequence[PRFScore]) -> dict[str, float]:
    """The means of "p", "r" and "f" over the classes in the gold, and "accuracy"."""
    present = [count.to_dict() for count in counts if count.tp + count.fn]
    means = {key: sum(prf[key] for prf in present) / len(present) for key in "prf"}
    return means | {"accuracy": sum(counts, PRFScore()).recall}


@registry.scorers("spacy_deepnl.sentiment_scorer.v1")
def make_sentiment_scorer() -> Callable[..., dict[str, Any]]:
    return score_sentiment


def score_sentiment(
    examples: Iterable[Example], *, labels: Sequence[str], prefix: str = "", **_: Any
) -> dict[str, Any]:
    """Macro-F1, accuracy, and the geometric mean of the right class's probability."""
    examples = list(examples)
    gold = class_table((eg.reference for eg in examples), labels, prefix)
    guessed = predicted_table((eg.predicted for eg in examples), labels, prefix)
    if not gold.any():
        return dict.fromkeys([*SCORE_NAMES, "sentiment_per_type"])
    counts = count_classes(gold, guessed)
    macro = macro_scores(counts)
    mean_log = (gold * numpy.log(guessed.clip(min=1e-7))).sum() / gold.sum()
    values = macro["f"], macro["accuracy"], float(numpy.exp(mean_log))
    by_type = {label: n.to_dict() for label, n in zip(labels, counts, strict=True)}
    return dict(zip(SCORE_NAMES, values, strict=True), sentiment_per_type=by_type)


def fit_calibration(
    scores: Table, bias: Table, gold: Table
) -> tuple[float, list[float]]:
    """The factor a and the offsets b under which softmax(a * scores + bias + b) is
    likeliest: Platt's scaling, for any number of classes."""
    scores = scores.astype("float64")

    def loss(x: Table) -> tuple[float, Table]:
        factor = numpy.exp(x[0])
        guessed = softmax(factor * scores + bias + x[1:])
        errors = guessed - gold
        gradient = numpy.r_[factor * (errors * scores).sum(), errors.sum(axis=0)]
        value = -(gold * numpy.log(guessed.clip(min=1e-300))).sum()
        return value + PRIOR_TEXTS * x @ x / 2, gradient + PRIOR_TEXTS * x

    start = numpy.zeros(1 + gold.shape[1])
    bounds = [(-5, 5)] * len(start)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(numpy.exp(best[0])), best[1:].tolist()
