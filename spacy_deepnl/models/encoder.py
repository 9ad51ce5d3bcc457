"""The window encoder: features, their embeddings, layer norm and the window layer."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, Ragged
from thinc.types import Floats2d

from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.norm import LayerNorm
from spacy_deepnl.layers.repeats import mean_of_others
from spacy_deepnl.layers.window import Window
from spacy_deepnl.models import features as builtin
from spacy_deepnl.models.embedding import EmbeddingModel, FeatureEmbedding
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.features import Feature

Tok2Vec = Model[list[Doc], list[Floats2d]]

_NAME = "deepnl_window_encoder"
WIDEST = 8192  # that the kernels' 32-bit sums allow

# The share of training batches that get no document context, so that the model also
# does well on single sentences.
SENTENCE_BATCHES = 0.5


class Parts(NamedTuple):
    """The encoder's layers by name. Thinc's own references do not survive `copy`."""

    embedding: EmbeddingModel
    norm: Model[Floats2d, Floats2d]
    window: Model[Ragged, Ragged]
    dropout: Model[Floats2d, Floats2d]


@registry.architectures("spacy_deepnl.WindowEncoder.v1")
def build_window_encoder(
    features: dict[str, Any] | None = None,
    width: int = 192,
    embedding_width: int = 64,
    window: int = 2,
    activation: str = "relu",
    document_context: bool = False,
    rare_count: float = 5.0,
    feature_dropout: float = 0.25,
    word_dropout: float = 0.1,
) -> Tok2Vec:
    """A spaCy Tok2Vec model. White-space tokens get rows of zeros.

    With `document_context`, rows are twice as wide: the second half is the mean of
    the first over the word's other places in the Doc.
    """
    if not (1 <= width <= WIDEST and 1 <= embedding_width <= WIDEST):
        raise ValueError(f"Got widths {width} and {embedding_width}; use 1 to {WIDEST}")
    if features is None:
        features = standard_features()
    parts = Parts(
        FeatureEmbedding(
            Extractor({k: v for k, v in features.items() if v is not None}),
            embedding_width,
            rare_count=rare_count,
            feature_dropout=feature_dropout,
            word_dropout=word_dropout,
        ),
        LayerNorm(embedding_width),
        Window(width, embedding_width, window=window, activation=activation),
        ByteDropout(),
    )
    return Model(
        _NAME,
        forward,
        init=init,
        dims={"nO": 2 * width if document_context else width},
        attrs={"document_context": document_context},
        layers=parts,
    )


def standard_features() -> dict[str, Feature]:
    return {
        "word": builtin.word(),
        "exact_word": builtin.word(exact=True),
        "capitalisation": builtin.capitalisation(),
        "shape": builtin.shape([1, 4]),
        "prefix": builtin.prefix([1, 2, 3, 4]),
        "suffix": builtin.suffix([1, 2, 3, 4, 5]),
    }


def is_window_encoder(model: Model[Any, Any]) -> bool:
    return model.name == _NAME


def parts_of(model: Tok2Vec) -> Parts:
    return Parts(*model.layers)


def encode_words(
    model: Tok2Vec, words: Words, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], None]]:
    """One row a word, for callers that have found the words already."""
    embedding, norm, window, dropout = parts_of(model)
    ops: Any = model.ops
    lengths = ops.asarray1i(numpy.diff(words.bounds))
    X, backprop_embedding = embedding(words, is_train)
    X, backprop_norm = norm(X, is_train)
    X, backprop_input_dropout = dropout(X, is_train)
    hidden, backprop_window = window(Ragged(X, lengths), is_train)
    Y, backprop_dropout = dropout(hidden.data, is_train)  # type: ignore[arg-type]
    width, groups = Y.shape[1], None
    if model.attrs["document_context"]:
        alone = is_train and numpy.random.random() < SENTENCE_BATCHES
        groups = ops.asarray1i(numpy.arange(len(words)) if alone else words.repeats())
        Y = ops.xp.hstack([Y, mean_of_others(ops, Y, groups)])

    def backprop(dY: Floats2d) -> None:
        if groups is not None:
            dY = dY[:, :width] + mean_of_others(ops, dY[:, width:], groups)
        dX = backprop_window(Ragged(backprop_dropout(dY), lengths)).data
        backprop_embedding(backprop_norm(backprop_input_dropout(dX)))

    return Y, backprop


def forward(
    model: Tok2Vec, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    ops: Any = model.ops
    words = Words(docs)
    rows = ops.alloc2f(len(words.tokens), model.get_dim("nO"))
    if words:
        rows[words.positions], backprop_words = encode_words(model, words, is_train)

    def backprop(d_rows: list[Floats2d]) -> list[Doc]:
        if words:
            backprop_words(ops.xp.concatenate(d_rows)[words.positions])
        return []

    return split_by_doc(rows, docs), backprop


def init(model: Tok2Vec, X: list[Doc] | None = None, Y: Any = None) -> None:
    if not X:
        raise ValueError("The window encoder needs a sample Doc to initialise")
    parts = parts_of(model)
    parts.embedding.initialize(X=Words(X))
    parts.norm.initialize()
    parts.window.initialize()


def split_by_doc(rows: Any, docs: list[Doc]) -> list[Any]:
    """Views of an array that has one row a token."""
    bounds = accumulate(map(len, docs), initial=0)
    return [rows[start:stop] for start, stop in pairwise(bounds)]
