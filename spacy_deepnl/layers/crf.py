"""A linear-chain conditional random field: the paper's sentence-level likelihood.

A path's score is the sum of its labels' scores and of the transitions between
them. The parameter `transitions[i, j]` scores label j after label i; its last row
holds the start scores and its last column the end scores.
"""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.api import Model, registry
from thinc.types import Ragged

from spacy_deepnl.kernels import Chain

CRFModel = Model[tuple[Ragged, NDArray[numpy.bool_]], float]


@registry.layers("spacy_deepnl.CRF.v1")
def CRF(nO: int | None = None) -> CRFModel:
    """Maps scores and the labels that the gold permits, both (tokens, nO), to the
    negative log probability of the permitted paths.

    Permit one label where the gold is known, and all where it is not. The attribute
    `legal`, if set, is a mask of the transitions' shape that rules steps out.
    """
    return Model(
        "crf",
        forward,
        init=init,
        dims={"nO": nO},
        params={"transitions": None},
        attrs={"legal": None},
    )


def forward(
    model: CRFModel, inputs: tuple[Ragged, NDArray[numpy.bool_]], is_train: bool
) -> tuple[float, Callable[[float], Ragged]]:
    X, permitted = inputs
    chain = make_chain(model)
    scores, bounds = _on_host(model, X)
    everything, marginals, counts = chain.expectations(scores, bounds)
    gold, gold_marginals, gold_counts = chain.expectations(
        numpy.where(permitted, scores, numpy.float32("-inf")), bounds
    )

    def backprop(d_loss: float) -> Ragged:
        d_transitions: Any = d_loss * (counts - gold_counts)
        d_scores: Any = d_loss * (marginals - gold_marginals)
        model.inc_grad("transitions", model.ops.asarray2f(d_transitions))
        return Ragged(model.ops.asarray2f(d_scores), X.lengths)

    return everything - gold, backprop


def init(
    model: CRFModel, X: tuple[Ragged, Any] | None = None, Y: float | None = None
) -> None:
    if X is not None:
        model.set_dim("nO", X[0].dataXd.shape[-1])
    size = model.get_dim("nO") + 1
    model.set_param("transitions", model.ops.alloc2f(size, size))


def viterbi(model: CRFModel, X: Ragged) -> Ragged:
    """Each token's label on its sequence's best path."""
    labels: Any = make_chain(model).viterbi(*_on_host(model, X))
    return Ragged(model.ops.asarray1i(labels), X.lengths)


def marginals(model: CRFModel, X: Ragged) -> Ragged:
    """The probability of each label at each token."""
    probabilities: Any = make_chain(model).expectations(*_on_host(model, X))[1]
    return Ragged(model.ops.asarray2f(probabilities), X.lengths)


def make_chain(model: CRFModel, temperature: float = 1.0) -> Chain:
    """The inference kernel for the layer's present weights, over `temperature`."""
    transitions = model.ops.to_numpy(model.get_param("transitions"))
    if (legal := model.attrs["legal"]) is not None:
        transitions = numpy.where(model.ops.to_numpy(legal), transitions, -numpy.inf)
    return Chain(transitions / temperature)


def _on_host(
    model: CRFModel, X: Ragged
) -> tuple[NDArray[numpy.float32], NDArray[numpy.int32]]:
    bounds = numpy.r_[0, model.ops.to_numpy(X.lengths)].cumsum(dtype="int32")
    return numpy.ascontiguousarray(model.ops.to_numpy(X.dataXd)), bounds
