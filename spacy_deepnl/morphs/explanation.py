"""Why a candidate ranks where it does."""

from typing import Any

import numpy as np

from spacy_deepnl.morphs.fusion import SIGNALS, centred
from spacy_deepnl.morphs.index import MorphIndex

SHOWN_TERMS = 20


def explain(index: MorphIndex, row: int, column: int) -> dict[str, Any]:
    """The evidence that the term in `row` means the candidate in `column`."""
    target = int(index.candidates[column])
    signals = index.signals(row)
    points = np.array(index.signal_weights) * centred(signals)[:, column]
    support = points.clip(0)
    shares = support / (support.sum() or 1)
    shared = (index.contexts[[row]] * index.contexts[[target]]).tocoo()
    terms = sorted(zip(shared.data.tolist(), shared.col, strict=True), reverse=True)
    uses = index.history[[row, target]].toarray().astype(int).tolist()
    return {
        "signals": [
            {"signal": name, "value": value, "points": added, "share": share}
            for name, value, added, share in zip(
                SIGNALS,
                signals[:, column].tolist(),
                points.tolist(),
                shares.tolist(),
                strict=True,
            )
        ],
        "shared_terms": [
            {"term": index.words[term], "weight": weight}
            for weight, term in terms[:SHOWN_TERMS]
        ],
        "timelines": [
            {"time": start, "morph": morph_uses, "target": target_uses}
            for start, morph_uses, target_uses in zip(index.periods, *uses, strict=True)
        ],
    }
