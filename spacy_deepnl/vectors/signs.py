"""The sign, d, that a labelled text gives each output of the ranking network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spacy_deepnl.corpus.classes import NEUTRAL
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.vectors.ranking import Signs
from spacy_deepnl.vectors.terms import Terms
from spacy_deepnl.vectors.training import Floats


def corpus_signs(corpus: TokenCorpus) -> Signs:
    by_label = class_signs(corpus.label_names)
    ends, labels = corpus.ends.read(), corpus.labels.read()
    return lambda positions: by_label[labels[np.searchsorted(ends, positions)]]


def class_signs(labels: Sequence[str | None]) -> Floats:
    """(labels, outputs): d for each output, of which the first is the ranking's own.

    Two classes share an output, and more have one each. Neutral texts teach only the
    ranking, unless there is just one other class to set against them.
    """
    classes = sorted({label for label in labels if label is not None})
    if len(classes) > 2 and NEUTRAL in classes:
        classes.remove(NEUTRAL)
    outputs = classes[1:] if len(classes) == 2 else classes
    return np.array(
        [
            [1, *((1 if label == c else -1) * (label in classes) for c in outputs)]
            for label in labels
        ],
        "float32",
    )


def sign_totals(corpus: TokenCorpus, terms: Terms) -> tuple[Any, Any]:
    """For each term, its count in texts that have a d, and its total d by output."""
    signs, position = corpus_signs(corpus), 0
    totals = np.zeros((class_signs(corpus.label_names).shape[1], len(terms)))
    for block in corpus.ids.blocks(1 << 20):
        rows = terms.rows[block]
        (places,) = np.nonzero(rows >= 0)
        found = signs(places + position)
        found[:, 0] = found[:, 1:].any(axis=1)
        totals += [np.bincount(rows[places], d, len(terms)) for d in found.T]
        position += len(block)
    return totals[0], totals[1:].T
