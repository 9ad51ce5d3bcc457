"""A linear-chain conditional random field: the paper's sentence-level likelihood.

A path's score is the sum of its labels' scores and of the transitions between
them. The parameter `transitions[i, j]` scores label j after label i; its last row
holds the start scores and its last column the end scores.
"""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.api import Model, get_array_module, registry, to_numpy
from thinc.types import Ragged

from spacy_deepnl.kernels import Chain
from spacy_deepnl.kernels.cuda.crf import GpuChain, is_worth_a_gpu
from spacy_deepnl.kernels.cuda.launch import is_on_gpu
from spacy_deepnl.layers.ragged import bounds_of

CRFModel = Model[tuple[Ragged, NDArray[numpy.bool_]], float]

# A batch with less than this many times the words of its longest sequence stays on the
# CPU. An estimate, which the benchmark's crossover cases check.
LEAST_RATIO = 4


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
    chain, scores, bounds = _inference(model, X)
    xp = get_array_module(scores)
    everything, marginals, counts = chain.expectations(scores, bounds)
    gold, gold_marginals, gold_counts = chain.expectations(
        xp.where(xp.asarray(permitted), scores, numpy.float32("-inf")), bounds
    )

    def backprop(d_loss: float) -> Ragged:
        d_transitions: Any = d_loss * (counts - gold_counts)
        d_scores: Any = d_loss * (marginals - gold_marginals)
        model.inc_grad("transitions", model.ops.asarray2f(d_transitions))
        return Ragged(model.ops.asarray2f(d_scores), X.lengths)

    return float(everything - gold), backprop


def init(
    model: CRFModel, X: tuple[Ragged, Any] | None = None, Y: float | None = None
) -> None:
    if X is not None:
        model.set_dim("nO", X[0].dataXd.shape[-1])
    size = model.get_dim("nO") + 1
    model.set_param("transitions", model.ops.alloc2f(size, size))


def path_loss(
    model: CRFModel, scores: Any, classes: NDArray[Any], bounds: NDArray[numpy.int32]
) -> tuple[float, Any]:
    """The loss of each token's gold class, which is negative where it is unknown, and
    the scores' gradient. That of the transitions is added to the layer."""
    classes = classes[:, None]
    permitted = (classes == numpy.arange(scores.shape[1])) | (classes < 0)
    lengths = model.ops.asarray1i(numpy.diff(bounds))  # type: ignore[arg-type]
    loss, backprop = forward(model, (Ragged(scores, lengths), permitted), True)
    return loss, backprop(1.0).dataXd


def viterbi(model: CRFModel, X: Ragged) -> Ragged:
    """Each token's label on its sequence's best path."""
    chain, scores, bounds = _inference(model, X)
    return Ragged(model.ops.asarray1i(chain.viterbi(scores, bounds)), X.lengths)


def marginals(model: CRFModel, X: Ragged) -> Ragged:
    """The probability of each label at each token."""
    chain, scores, bounds = _inference(model, X)
    return Ragged(model.ops.asarray2f(chain.expectations(scores, bounds)[1]), X.lengths)


def transitions_of(model: CRFModel) -> NDArray[numpy.float32]:
    """On the host, with -inf for each illegal step."""
    transitions = model.ops.to_numpy(model.get_param("transitions"))
    if (legal := model.attrs["legal"]) is not None:
        transitions = numpy.where(model.ops.to_numpy(legal), transitions, -numpy.inf)
    return transitions


def make_chain(model: CRFModel, temperature: float = 1.0) -> Chain:
    """The inference kernel for the layer's present weights, over `temperature`."""
    return Chain(transitions_of(model) / temperature)


def _inference(model: CRFModel, X: Ragged) -> tuple[Any, Any, NDArray[numpy.int32]]:
    """A chain, and the scores and bounds that it takes, on the faster device."""
    scores, bounds = X.dataXd, bounds_of(X)
    if is_on_gpu(scores) and is_worth_a_gpu(bounds, scores.shape[-1], LEAST_RATIO):
        return GpuChain(transitions_of(model)), scores, bounds
    return make_chain(model), numpy.ascontiguousarray(to_numpy(scores)), bounds
