"""Sentiment-specific vectors (Tang et al., 2014): ranking, with a second output.

L = alpha * max(0, 1 - f(x) + f(x_c)) + (1 - alpha) * max(0, 1 - d * (g(x) - g(x_c))),
where d is 1 in a positive text and -1 in a negative one.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from spacy_deepnl.corpus.classes import NEUTRAL
from spacy_deepnl.corpus.ngrams import JOINED_SHARE, JoinedIds, NGrams
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.ranking import Signs, train_ranked
from spacy_deepnl.vectors.terms import Terms
from spacy_deepnl.vectors.training import Floats, Trained, Training

ALPHA = 0.5
NGRAMS = 3
WINDOW = 1
CONTINUING_RATE = 0.03  # gentler, since the starting vectors know much already

STRETCH = 0.2  # the spread that is added along a polarity, in vectors' lengths
RIDGE = 0.3
TRUSTED_COUNT = 20  # at which a word's own polarity has half of the full weight


def train_sentiment(training: Training) -> Trained:
    """The corpus's `label_names` are the classes."""
    corpus, settings = training.corpus, training.settings
    alpha = ALPHA if settings.alpha is None else settings.alpha
    signs = corpus_signs(corpus)
    outputs = class_signs(corpus.label_names).shape[1] - 1
    settings = replace(
        settings,
        window=settings.window or WINDOW,
        # Further passes learn the labels' noise.
        epochs=settings.epochs or max(3, training.epochs // 4),
        learn_rate=settings.learn_rate
        or (CONTINUING_RATE if len(training.start) else None),
    )
    joined = with_ngrams(
        replace(training, settings=settings), settings.ngrams or NGRAMS
    )
    trained = train_ranked(joined, signs, [alpha, *[(1 - alpha) / outputs] * outputs])
    return trained._replace(added_words=joined.terms.words[len(training.terms) :])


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


def with_ngrams(training: Training, longest: int) -> Training:
    """N-grams get rows after the words, and are centres and noise just as words are."""
    if longest == 1:
        return training
    corpus, terms, settings = copy(training.corpus), training.terms, training.settings
    ngrams = NGrams(corpus.ids, terms.rows, longest, settings.min_count, len(terms))
    corpus.ids = JoinedIds(corpus.ids, ngrams, settings.seed)
    rows = np.arange(len(ngrams.counts), dtype="int32") + len(terms)
    joined_counts = np.ceil(JOINED_SHARE * ngrams.counts).astype("int64")
    terms = Terms(
        terms.words + ngrams.names(terms.words),
        np.concatenate([terms.counts, joined_counts]),
        np.concatenate([terms.rows, rows]),
        terms.start_rows,
    )
    return replace(training, corpus=corpus, terms=terms)


def stretch_polarity(
    start: KeyedTable, corpus: TokenCorpus, terms: Terms
) -> KeyedTable:
    """Stretch all starting vectors along the direction that best predicts a word's d.

    Training moves only the words of the corpus, and rare ones hardly at all. This
    carries what the frequent ones show over to the rest.
    """
    known = len(terms.start_rows)
    counts, sums = _sign_totals(corpus, terms)
    lengths = np.linalg.norm(start.data, axis=1, keepdims=True).clip(min=1e-12)
    weights = counts[:known] / (counts[:known] + TRUSTED_COUNT)
    if weights.sum() < 2:
        return start
    weights /= weights.sum()
    X = start.data[terms.start_rows] / lengths[terms.start_rows]
    mean = weights @ X
    weighted = (X - mean).T * weights
    covariance = weighted @ (X - mean)
    ridge = (RIDGE * covariance.diagonal().mean() + 1e-12) * np.eye(len(mean))
    polarities = sums[:known] / counts[:known, None].clip(min=1)
    directions = np.linalg.solve(covariance + ridge, weighted @ polarities)
    directions /= np.linalg.norm(directions, axis=0).clip(min=1e-30)
    spreads = np.sqrt(weights @ np.square((X - mean) @ directions)).clip(min=1e-6)
    places = start.data @ directions.astype("float32") - lengths * (mean @ directions)
    data = (places * (STRETCH / spreads)).astype("float32") @ directions.T.astype("f")
    data += start.data
    return replace(start, data=data)


def _sign_totals(corpus: TokenCorpus, terms: Terms) -> tuple[Any, Any]:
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
