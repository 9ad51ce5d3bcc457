"""The sequence labeller: any encoder, a linear output layer and a CRF."""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.util import registry
from thinc.api import Linear, Model, zero_init
from thinc.types import Floats2d

from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.blas import with_numpy_blas
from spacy_deepnl.layers.crf import CRF
from spacy_deepnl.models.encoder import (
    Tok2Vec,
    encode_words,
    is_window_encoder,
    split_by_doc,
)

TaggerModel = Model[Words, Floats2d]

# A new label starts this far below the mean score, so it wins nowhere until trained.
NEW_LABEL_HANDICAP = 5.0


@registry.architectures("spacy_deepnl.CRFTagger.v1")
def build_crf_tagger(tok2vec: Model) -> TaggerModel:  # type: ignore[type-arg]
    """Gives each word a score for each label. `layers` ends with the CRF, which the
    component applies to those scores."""
    return Model(
        "deepnl_crf_tagger",
        forward,
        init=init,
        layers=[tok2vec, _output_layer(), CRF()],
    )


def forward(
    model: TaggerModel, words: Words, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], None]]:
    tok2vec, output, _ = model.layers
    X, backprop_encoder = run_encoder(tok2vec, words, is_train)
    Y, backprop_output = output(X, is_train)
    return Y, lambda dY: backprop_encoder(backprop_output(dY))


def init(model: TaggerModel, X: Words, Y: Any = None) -> None:
    """Start afresh, with no labels."""
    clear_labels(model, initialize_encoder(model.layers[0], X))


def clear_labels(model: Model[Any, Any], width: int | None = None) -> None:
    model.layers[-2:] = _output_layer(nI=width), CRF()


def set_labels(model: Model[Any, Any], legal: NDArray[numpy.bool_]) -> None:
    """Grow to the labels of a mask of legal transitions, keeping what is learned.

    The layers are new ones, so an optimiser starts their moments afresh.
    """
    old_output, old_crf = model.layers[-2:]
    size = len(legal) - 1
    output: Any = _output_layer(size, old_output.get_dim("nI"))
    crf: Any = CRF(size)
    output.ops, crf.ops = old_output.ops, old_crf.ops
    output.initialize()
    crf.initialize()
    crf.attrs["legal"] = legal
    if old_crf.has_dim("nO"):
        old = old_crf.get_dim("nO")
        for name in ("W", "b"):
            learned: Any = old_output.get_param(name)
            output.get_param(name)[:old] = learned
            output.get_param(name)[old:] = learned.mean(axis=0)
        output.get_param("b")[old:] -= NEW_LABEL_HANDICAP
        kept = [*range(old), size]
        crf.get_param("transitions")[model.ops.xp.ix_(kept, kept)] = old_crf.get_param(
            "transitions"
        )
    model.layers[-2:] = output, crf


def _output_layer(nO: int | None = None, nI: int | None = None) -> Model[Any, Any]:
    return with_numpy_blas(Linear(nO, nI, init_W=zero_init))


def initialize_encoder(tok2vec: Tok2Vec, sample: Words) -> int:
    """Returns the width of its rows."""
    tok2vec.initialize(X=sample.docs)
    return tok2vec.maybe_get_dim("nO") or tok2vec.predict(sample.docs)[0].shape[1]


def run_encoder(
    tok2vec: Tok2Vec, words: Words, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], None]]:
    """One row a word, from the window encoder or any other."""
    if is_window_encoder(tok2vec):
        return encode_words(tok2vec, words, is_train)
    docs, positions = words.docs, words.positions
    ops: Any = tok2vec.ops
    outputs, backprop_docs = tok2vec(docs, is_train)
    rows = ops.xp.concatenate([ops.asarray(output) for output in outputs])

    def backprop(dX: Floats2d) -> None:
        d_rows = ops.alloc2f(*rows.shape)
        d_rows[positions] = dX
        backprop_docs(split_by_doc(d_rows, docs))

    return rows[positions], backprop
