"""The parser's network: any encoder, recurrent layers, and a scorer of moves."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.util import registry
from thinc.api import Linear, Model, Ragged, chain, noop, zero_init

from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.blas import on_cpu
from spacy_deepnl.layers.moves import Floats, MoveModel, Moves, with_labels
from spacy_deepnl.layers.recurrence import Recurrence, Standardise
from spacy_deepnl.models.encoder import WIDEST, Tok2Vec
from spacy_deepnl.models.places import parse_places
from spacy_deepnl.models.tagger import initialize_encoder, run_encoder

NAME = "deepnl_transition_parser"

# Gold tags are learned on the side, which teaches the encoder. The first outputs are
# for these parts of speech, and the rest for fine-grained tags, by their hashes.
PARTS_OF_SPEECH = (
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
)
POS_IDS = numpy.array(
    [UNIVERSAL_TAGS[tag] for tag in PARTS_OF_SPEECH.split()], "uint64"
)
TAG_BUCKETS = 111

WORDS = ["stack0", "stack1", "stack2", "buffer0"]
LABELS = [
    f"{word}.{child}"
    for word in ("stack0", "stack1")
    for child in ("left1", "left2", "right1", "right2")
] + ["buffer0.left1", "buffer0.left2"]
DISTANCES = [["stack0", "buffer0"], ["stack1", "stack0"]]


class Encoded(NamedTuple):
    products: Floats  # for each word, its row for each place that `words` lists
    tag_scores: Floats


ParserModel = Model[Words, Encoded]


class Layers(NamedTuple):
    tok2vec: Tok2Vec
    narrow: Model[Any, Any]
    recurrence: Model[Ragged, Ragged]
    standardise: Model[Any, Any]
    products: Model[Any, Any]
    tags: Model[Any, Any]
    moves: MoveModel


@registry.architectures("spacy_deepnl.TransitionParser.v1")
def build_transition_parser(
    tok2vec: Model,  # type: ignore[type-arg]
    width: int = 128,
    depth: int = 2,
    hidden_width: int = 96,
    words: list[str] = WORDS,
    labels: list[str] = LABELS,
    distances: list[list[str]] = DISTANCES,
) -> ParserModel:
    """Encodes words. `layers` ends with the scorer of moves, which the component runs.

    width, depth: Of the recurrent layers.
    hidden_width: Of the layer that adds up the features of a state.
    words, labels, distances: The places in the state that those features come from.
    """
    if depth < 0 or any(n % 32 or not 0 < n <= WIDEST for n in (width, hidden_width)):
        raise ValueError(
            f"Got the widths {width} and {hidden_width} and the depth {depth}; use "
            f"multiples of 32 up to {WIDEST}, and a depth of 0 or more"
        )
    recurrent: list[Any] = [Recurrence(width) for _ in range(depth)]
    layers: list[Model[Any, Any]] = [
        Linear(width),
        chain(noop(), noop(), *recurrent),  # it takes no fewer than two
        Standardise(),
        Linear(len(words) * hidden_width, width),
        Linear(len(POS_IDS) + TAG_BUCKETS, width, init_W=zero_init),
        Moves(parse_places(words, labels, distances), hidden_width),
    ]
    model: ParserModel = on_cpu(Model(NAME, forward, init=init, layers=layers))
    model.layers.insert(0, tok2vec)
    return model


def layers_of(model: ParserModel) -> Layers:
    return Layers(*model.layers)


def forward(
    model: ParserModel, words: Words, is_train: bool
) -> tuple[Encoded, Callable[[Encoded], None]]:
    tok2vec, narrow, recurrence, standardise, products, tags, _ = layers_of(model)
    lengths = model.ops.asarray1i(numpy.diff(words.bounds))
    X, backprop_encoder = run_encoder(tok2vec, words, is_train)
    X, backprop_narrow = narrow(tok2vec.ops.to_numpy(X), is_train)
    ragged, backprop_recurrence = recurrence(Ragged(X, lengths), is_train)
    X, backprop_standardise = standardise(ragged.data, is_train)
    rows, backprop_products = products(X, is_train)
    tag_scores, backprop_tags = tags(X, is_train)

    def backprop(dY: Encoded) -> None:
        dX = backprop_products(dY.products) + backprop_tags(dY.tag_scores)
        dX = backprop_recurrence(Ragged(backprop_standardise(dX), lengths)).data
        backprop_encoder(tok2vec.ops.asarray2f(backprop_narrow(dX)))

    return Encoded(rows, tag_scores), backprop


def init(model: ParserModel, X: Words, Y: Any = None) -> None:
    """Start afresh, with no labels."""
    layers = layers_of(model)
    layers.narrow.set_dim("nI", initialize_encoder(layers.tok2vec, X))
    for layer in (
        layers.narrow,
        *layers.recurrence.layers,
        layers.products,
        layers.tags,
    ):
        layer.initialize()
    clear_labels(model)


def clear_labels(model: ParserModel) -> None:
    moves = model.layers[-1]
    model.layers[-1] = Moves(moves.attrs["places"], moves.get_dim("nH"))


def set_labels(model: ParserModel, count: int) -> None:
    """Grow to so many labels, keeping what is learned."""
    model.layers[-1] = with_labels(model.layers[-1], count)
