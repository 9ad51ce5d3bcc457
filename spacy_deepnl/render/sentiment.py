"""A Doc's class scores and polarities, as plain data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from spacy_deepnl.pipeline.polarity import (
    get_doc_polarity,
    has_polarity,
    token_polarities,
)

DIGITS = 4


def text_scores(doc: Doc) -> dict[str, Any]:
    """`cats` and `polarity`, each only if it is set."""
    if has_polarity(doc):
        return class_scores(doc) | {"polarity": rounded(get_doc_polarity(doc))}
    return class_scores(doc)


def class_scores(doc: Doc) -> dict[str, Any]:
    return {"cats": {k: rounded(v) for k, v in doc.cats.items()}} if doc.cats else {}


def score_summary(doc: Doc) -> str:
    """Such as "positive 0.93, negative 0.07"."""
    ranked = sorted(doc.cats.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {value:.2f}" for name, value in ranked)


def polarity_column(doc: Doc) -> list[float | None]:
    """Empty if the Doc has no polarities."""
    return list(map(rounded, token_polarities(doc))) if has_polarity(doc) else []


def rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), DIGITS) + 0.0  # never -0.0


def rounded_all(values: NDArray[Any]) -> list[Any]:
    """With None for NaN."""
    result = values.astype(float).round(DIGITS) + 0.0
    if (is_missing := np.isnan(result)).any():
        result = result.astype(object)
        result[is_missing] = None
    return result.tolist()
