"""The paper's joint encoding of each term and its effective context (§4.2)."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from thinc.api import Adam, Model

from spacy_deepnl.layers.autoencoder import ContextAutoencoder, reconstruction_loss
from spacy_deepnl.morphs.posts import Posts
from spacy_deepnl.morphs.settings import MorphSettings
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.training import BLOCK_ROWS, Floats, Training
from spacy_deepnl.vectors.word2vec import train_skipgram

BATCH_ROWS = 128
MOST_EPOCHS = 40
LEARN_RATE = 0.002
# A small corpus gets more passes of skip-gram, until it has seen about so many tokens.
VECTOR_TOKENS, VECTOR_EPOCHS = 15_000_000, (3, 30)


def word_vectors(posts: Posts, settings: MorphSettings, report: Report) -> Floats:
    """Skip-gram vectors of the terms, centred and of length 1."""
    epochs = int(np.clip(VECTOR_TOKENS // len(posts.corpus.ids), *VECTOR_EPOCHS))
    numbers = replace(settings.for_vectors(), epochs=settings.epochs or epochs)
    start = np.zeros((0, settings.dim), "float32")
    training = Training(posts.corpus, posts.lexicon.terms, numbers, start, report)
    units = unit_rows(train_skipgram(training).table)
    return unit_rows(units - units.mean(axis=0))


def encode(vectors: Floats, contexts: csr_array, settings: MorphSettings) -> Floats:
    """(terms, width). contexts: Has an entry for each effective context term."""
    rng = np.random.default_rng(settings.seed)
    code = nothing = np.zeros((len(vectors), 0), "float32")
    if settings.context_weight:  # §5.4: at 0, the context is not added at all
        sizes = np.diff(contexts.indptr)
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype("float32")
        means = csr_array((shares, contexts.indices, contexts.indptr), contexts.shape)
        # A mean of many vectors is short, and would hardly be heard beside the term's.
        code = _train(unit_rows(means @ vectors), nothing, 1, settings, rng)
    return _train(vectors, code, settings.depth, settings, rng)


def _train(
    X: Floats, U: Floats, depth: int, settings: MorphSettings, rng: np.random.Generator
) -> Floats:
    model = ContextAutoencoder(settings.width, X.shape[1], U.shape[1], depth=depth)
    _initialize(model, rng)
    adam = Adam(LEARN_RATE, grad_clip=0.0, use_averages=False)
    steps = min(settings.steps, MOST_EPOCHS * -(-len(X) // BATCH_ROWS))
    for step in range(steps):
        rows = rng.integers(len(X), size=BATCH_ROWS)
        inputs = X[rows], U[rows]
        outputs, backprop = model.begin_update(inputs)
        backprop(reconstruction_loss(inputs, outputs, settings.context_weight)[1])
        adam.learn_rate = LEARN_RATE * (1 - step / steps)
        model.finish_update(adam)
    blocks = (slice(row, row + BLOCK_ROWS) for row in range(0, len(X), BLOCK_ROWS))
    return np.concatenate([model.predict((X[rows], U[rows]))[0] for rows in blocks])


def _initialize(model: Model[Any, Any], rng: np.random.Generator) -> None:
    """Thinc draws from NumPy's global generator, which is the user's to seed."""
    state = np.random.get_state()
    np.random.seed(rng.integers(2**32))
    model.initialize()
    np.random.set_state(state)
