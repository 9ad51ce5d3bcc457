"""The window encoder: features, their embeddings, layer norm and the window layer."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import LayerNorm, Model, Ragged, chain
from thinc.types import Floats2d

from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.window import Window
from spacy_deepnl.models import features as builtin
from spacy_deepnl.models.embedding import FeatureEmbedding
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.features import Feature
from spacy_deepnl.models.words import Words

Tok2Vec = Model[list[Doc], list[Floats2d]]

NAME = "deepnl_window_encoder"


@registry.architectures("spacy_deepnl.WindowEncoder.v1")
def build_window_encoder(
    features: dict[str, Any] | None = None,
    width: int = 192,
    embedding_width: int = 96,
    window: int = 2,
    activation: str = "relu",
    rare_count: float = 0.5,
) -> Tok2Vec:
    """A spaCy Tok2Vec model. White-space tokens get rows of zeros."""
    if min(width, embedding_width) < 1:
        raise ValueError(f"Got widths of {width} and {embedding_width}; use 1 or more")
    if features is None:
        features = standard_features()
    extractor = Extractor({k: v for k, v in features.items() if v is not None})
    return Model(
        NAME,
        forward,
        init=init,
        dims={"nO": width},
        layers=[
            chain(
                FeatureEmbedding(extractor, embedding_width, rare_count=rare_count),
                LayerNorm(embedding_width),
                ByteDropout(),
            ),
            Window(width, embedding_width, window=window, activation=activation),
            ByteDropout(),
        ],
    )


def standard_features() -> dict[str, Feature]:
    return {
        "word": builtin.word(),
        "capitalisation": builtin.capitalisation(),
        "shape": builtin.shape([4]),
        "prefix": builtin.prefix([1, 2, 3]),
        "suffix": builtin.suffix([1, 2, 3, 4]),
    }


def encode(
    model: Tok2Vec, words: Words, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], None]]:
    """One row a word, for callers that have found the words already."""
    embed, window, dropout = model.layers
    lengths = model.ops.asarray1i(numpy.diff(words.bounds))  # type: ignore[arg-type]
    X, backprop_embed = embed(words, is_train)
    H, backprop_window = window(Ragged(X, lengths), is_train)
    Y, backprop_dropout = dropout(H.dataXd, is_train)

    def backprop(dY: Floats2d) -> None:
        backprop_embed(backprop_window(Ragged(backprop_dropout(dY), lengths)).dataXd)

    return Y, backprop


def forward(
    model: Tok2Vec, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    ops: Any = model.ops
    words = Words(docs)
    rows = ops.alloc2f(len(words.tokens), model.get_dim("nO"))
    if words:
        rows[words.positions], backprop_words = encode(model, words, is_train)

    def backprop(d_rows: list[Floats2d]) -> list[Doc]:
        if words:
            backprop_words(ops.xp.concatenate(d_rows)[words.positions])
        return []

    return split_by_doc(rows, docs), backprop


def init(model: Tok2Vec, X: list[Doc] | None = None, Y: Any = None) -> None:
    if not X:
        raise ValueError("The window encoder needs a sample Doc to initialise")
    embed, window, _ = model.layers
    embedding, norm, _ = embed.layers
    embedding.initialize(X=Words(X))
    norm.initialize()
    window.initialize()


def give_data(model: Tok2Vec, data: Mapping[str, Any]) -> None:
    """Hold data, by feature name, for the features' next initialisation."""
    model.layers[0].layers[0].attrs["extractor"].data = data


def split_by_doc(rows: Any, docs: list[Doc]) -> list[Any]:
    """Views of an array that has one row a token."""
    parts, start = [], 0
    for doc in docs:
        parts.append(rows[start : start + len(doc)])
        start += len(doc)
    return parts
