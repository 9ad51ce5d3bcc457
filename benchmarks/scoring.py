"""Scores of predicted Docs against gold ones, by the same code for every side.

Positions count the characters that are not white space. So the two Docs may differ in
tokens and in spacing, and white-space tokens are never counted.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from spacy.tokens import Doc, Span

from .datasets import NER, POS, Task

# Doc number, start, end, label
Key = tuple[int, int, int, str]


def f_score(predicted: Sequence[Doc], gold: Sequence[Doc], task: Task) -> float:
    """Exact-match F1 in per cent. For tags on gold tokens this is the accuracy."""
    found, wanted = (dict(_labelled(docs, task)).keys() for docs in (predicted, gold))
    return 200 * len(found & wanted) / (len(found) + len(wanted))


def calibration_error(
    predicted: Sequence[Doc], gold: Sequence[Doc], bins: int = 10
) -> float | None:
    """Expected calibration error of the entities' confidences, in equal-width bins."""
    found, wanted = (dict(_labelled(docs, NER)) for docs in (predicted, gold))
    if not found:
        return None
    confidence = np.array([ent._.confidence for ent in found.values()], dtype=float)
    correct = np.array([key in wanted for key in found])
    bin_of = np.minimum(confidence * bins, bins - 1).astype(int)
    gaps = np.bincount(bin_of, weights=confidence - correct)
    return float(np.abs(gaps).sum() / len(found))


def _labelled(docs: Sequence[Doc], task: Task) -> Iterator[tuple[Key, Span]]:
    for number, doc in enumerate(docs):
        offsets = [0, *accumulate(len("".join(token.text.split())) for token in doc)]
        if task == NER:
            spans = [(ent, ent.label_) for ent in doc.ents]
        else:
            spans = [
                (doc[t.i : t.i + 1], t.pos_ if task == POS else t.tag_) for t in doc
            ]
        for span, label in spans:
            start, end = offsets[span.start], offsets[span.end]
            if start < end:
                yield (number, start, end, label), span
