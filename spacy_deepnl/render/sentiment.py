"""A Doc's class scores and polarities, as plain data."""

from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_deepnl.pipeline.polarity import (
    get_doc_polarity,
    has_polarity,
    token_polarities,
)

DIGITS = 4


def text_scores(doc: Doc) -> dict[str, Any]:
    """`cats` and `polarity`, each only if it is set."""
    scores: dict[str, Any] = {}
    if doc.cats:
        scores["cats"] = {name: _rounded(value) for name, value in doc.cats.items()}
    if has_polarity(doc):
        scores["polarity"] = _rounded(get_doc_polarity(doc))
    return scores


def score_summary(doc: Doc) -> str:
    """Such as "positive 0.93, negative 0.07"."""
    ranked = sorted(doc.cats.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {value:.2f}" for name, value in ranked)


def polarity_column(doc: Doc) -> list[float | None]:
    """Empty if the Doc has no polarities."""
    values: Any = token_polarities(doc) if has_polarity(doc) else []
    if None in values:
        return list(map(_rounded, values))
    return (np.array(values).round(DIGITS) + 0.0).tolist()


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), DIGITS) + 0.0  # never -0.0
