"""Sentiment-specific vectors (Tang et al., 2014): ranking, with a second output.

L = alpha * max(0, 1 - f(x) + f(x_c)) + (1 - alpha) * max(0, 1 - d * (g(x) - g(x_c))),
where d is 1 in a positive text and -1 in a negative one.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from spacy_deepnl.corpus.ngrams import JOINED_SHARE, JoinedIds, NGrams
from spacy_deepnl.vectors.ranking import train_ranked
from spacy_deepnl.vectors.signs import class_signs, corpus_signs
from spacy_deepnl.vectors.stretching import stretch_by_spelling
from spacy_deepnl.vectors.terms import Terms
from spacy_deepnl.vectors.training import Trained, Training

ALPHA = 0.5
NGRAMS = 3
WINDOW = 1
CONTINUING_RATE = 0.03  # gentler, since the starting vectors know much already
SPELLING_SPREAD = 0.6  # times the share of the sentiment loss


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
    if not len(training.start):
        words, spread = training.terms, SPELLING_SPREAD * (1 - alpha)
        stretch_by_spelling(trained.table[: len(words)], corpus, words, spread)
    return trained._replace(added_words=joined.terms.words[len(training.terms) :])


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
