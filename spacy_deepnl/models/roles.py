"""The role labeller's network: predicates, then their arguments' spans, then roles.

Spans and roles each come from a sentence network and a CRF. The first runs over the
words around a predicate, and the second over its spans. One CRF for both would have
four classes for each role, and take a hundred times the steps for each word.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.util import registry
from thinc.api import Linear, Model, zero_init

from spacy_deepnl.kernels import Words, add_gathered, add_scattered, find_span_heads
from spacy_deepnl.layers.blas import on_cpu
from spacy_deepnl.layers.crf import CRF, CRFModel
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.pooling import Sequences
from spacy_deepnl.layers.span_classes import legal_span_steps
from spacy_deepnl.models import tagger
from spacy_deepnl.models.embedding import CountedDocs
from spacy_deepnl.models.encoder import WIDEST, Tok2Vec
from spacy_deepnl.models.pairs import Pairs
from spacy_deepnl.models.sentence import (
    Described,
    Floats,
    SentenceModel,
    SentenceNetwork,
)

NAME = "deepnl_role_labeller"

# The labels of the first CRF's spans.
PREDICATE_SPAN = 0
ARGUMENT_SPAN = 1

_RELATIVES = 4  # of a pair
_WORDS_OF_SPAN, _PAIRS_OF_SPAN = 5, 3
# Which of a pair's keys go on to the span that it heads.
_DISTANCE, _BRANCH, _PATH, _CLIMB = 0, 3, 4, 7

Flags = NDArray[numpy.bool_] | None


class Spans(NamedTuple):
    """Ranges of pairs, in order, with one that starts at each predicate."""

    starts: NDArray[Any]
    ends: NDArray[Any]


class Encoded(NamedTuple):
    """A row a word."""

    relatives: Floats  # what it adds to a pair, as each kind of relative
    meanings: Floats  # what it tells of a span
    predicate_odds: Floats  # logarithms, in one column


class Scores(NamedTuple):
    predicates: Floats  # (words, 1)
    spans: Floats  # (pairs, the classes of spans)
    roles: Floats  # (spans, labels)


RoleModel = Model[tuple[Pairs, Spans], Scores]


class Layers(NamedTuple):
    tok2vec: Tok2Vec
    projection: Model[Any, Any]
    span_network: SentenceModel
    span_output: Model[Any, Any]
    span_crf: CRFModel
    dropout: Model[Any, Any]
    span_reader: Model[Any, Any]
    role_network: SentenceModel
    role_output: Model[Any, Any]
    role_crf: CRFModel


@registry.architectures("spacy_deepnl.RoleLabeller.v1")
def build_role_labeller(
    tok2vec: Model,  # type: ignore[type-arg]
    parse: bool = True,
    parse_noise: float = 0.1,
    reach: int = 50,
    span_width: int = 64,
    span_recurrences: int = 1,
    span_convolutions: int = 1,
    word_width: int = 64,
    role_width: int = 96,
    role_convolutions: int = 1,
) -> RoleModel:
    """Scores predicates, spans and roles. All but the encoder runs on the CPU.

    parse: Read the dependency tree that an earlier component sets.
    parse_noise: The share of its arcs that training with dropout gets wrong on purpose.
    reach: How many words from its predicate an argument may extend.
    span_*: The width and layers of the network over words, which finds spans.
    word_width: Of what each of five words tells the network over spans.
    role_*: The width and layers of that network.
    """
    widths = span_width, word_width, role_width
    depths = span_recurrences, span_convolutions, role_convolutions
    if min(reach, *widths) < 1 or max(widths) > WIDEST or min(depths) < 0:
        raise ValueError(
            f"Use widths from 1 to {WIDEST}, 0 or more layers, and a reach of 1 or more"
        )
    if span_width % 32:
        raise ValueError(f"span_width is {span_width}; use a multiple of 32")
    if not 0 <= parse_noise <= 1:
        raise ValueError(f"parse_noise is {parse_noise}; use a share from 0 to 1")
    legal = legal_span_steps(2)
    span_crf = CRF(len(legal) - 1)
    span_crf.attrs["legal"] = legal
    layers: list[Model[Any, Any]] = [
        Linear(_RELATIVES * span_width + word_width + 1),
        SentenceNetwork(
            span_width, recurrences=span_recurrences, convolutions=span_convolutions
        ),
        Linear(len(legal) - 1, span_width, init_W=zero_init),
        span_crf,
        ByteDropout(),
        Linear(role_width, _WORDS_OF_SPAN * word_width + _PAIRS_OF_SPAN * span_width),
        SentenceNetwork(role_width, recurrences=0, convolutions=role_convolutions),
        Linear(),
        CRF(),
    ]
    attrs = {
        "parse": parse,
        "parse_noise": parse_noise,
        "reach": reach,
        "counted": CountedDocs(),
        "dropout_rate": 0.0,
    }
    model: RoleModel = on_cpu(
        Model(NAME, forward, init=init, attrs=attrs, layers=layers)
    )
    model.layers.insert(0, tok2vec)
    return model


def layers_of(model: RoleModel) -> Layers:
    return Layers(*model.layers)


def forward(
    model: RoleModel, inputs: tuple[Pairs, Spans], is_train: bool
) -> tuple[Scores, Callable[[Scores], None]]:
    """For known predicates and spans. Prediction takes the steps one at a time."""
    pairs, spans = inputs
    layers = layers_of(model)
    is_new = model.attrs["counted"].first_visits(pairs.words) if is_train else None
    rows, backprop_words = encode(layers, pairs.words, is_train)
    encoded = split_rows(layers, rows)
    hidden, backprop_pairs = read_pairs(layers, encoded, pairs, is_new)
    span_scores, backprop_spans = layers.span_output(hidden, is_train)
    role_scores, backprop_roles = score_roles(
        layers, encoded, hidden, pairs, spans, is_new
    )

    def backprop(d_scores: Scores) -> None:
        d_hidden = backprop_spans(d_scores.spans)
        d_meanings = backprop_roles(d_scores.roles, d_hidden)
        d_encoded = Encoded(backprop_pairs(d_hidden), d_meanings, d_scores.predicates)
        backprop_words(numpy.hstack(d_encoded))

    return Scores(encoded.predicate_odds, span_scores, role_scores), backprop


def encode(
    layers: Layers, words: Words, is_train: bool
) -> tuple[Floats, Callable[[Floats], None]]:
    ops: Any = layers.tok2vec.ops
    X, backprop_encoder = tagger.run_encoder(layers.tok2vec, words, is_train)
    Y, backprop = layers.projection(ops.to_numpy(X), is_train)
    return Y, lambda dY: backprop_encoder(ops.asarray2f(backprop(dY)))


def split_rows(layers: Layers, rows: Floats) -> Encoded:
    """Views of the projection's outputs, which may have padding after them."""
    first = _RELATIVES * layers.span_network.get_dim("nO")
    last = layers.projection.get_dim("nO") - 1
    return Encoded(rows[:, :first], rows[:, first:last], rows[:, last : last + 1])


def read_pairs(
    layers: Layers, encoded: Encoded, pairs: Pairs, is_new: Flags = None
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """A hidden row for each pair. `is_new` flags words, and is given in training."""
    width = layers.span_network.get_dim("nO")
    low, high = pairs.relatives[:, 0].min(), pairs.relatives[:, 0].max() + 1
    table = numpy.ascontiguousarray(encoded.relatives[low:high]).reshape(-1, width)
    rows = (pairs.relatives - low) * _RELATIVES
    rows += numpy.arange(_RELATIVES, dtype="int32")
    X = numpy.zeros((len(rows), width), "float32")
    add_gathered(X, table, rows)
    new_pairs = None if is_new is None else is_new[pairs.relatives[:, 0]]
    described = Described(X, pairs.keys, pairs.sequences, new_pairs)
    hidden, backprop_network = layers.span_network(described, is_new is not None)

    def backprop(d_hidden: Floats) -> Floats:
        d_relatives = numpy.zeros(encoded.relatives.shape, "float32")
        d_table = d_relatives[low:high].reshape(-1, width)
        add_scattered(d_table, backprop_network(d_hidden), rows)
        return d_relatives

    return hidden, backprop


def span_sequences(pairs: Pairs, spans: Spans) -> Sequences:
    """The frames as sequences of spans."""
    places = (spans.starts.searchsorted(rows) for rows in pairs.sequences)
    return Sequences(*(rows.astype("int32") for rows in places))


def score_roles(
    layers: Layers,
    encoded: Encoded,
    hidden: Floats,
    pairs: Pairs,
    spans: Spans,
    is_new: Flags = None,
) -> tuple[Floats, Callable[[Floats, Floats], Floats]]:
    """Its callback adds to a gradient of `hidden`, and returns that of the meanings."""
    is_train = is_new is not None
    word_rows, pair_rows, keys = _describe_spans(pairs, spans)
    parts = encoded.meanings[word_rows], hidden[pair_rows]
    X = numpy.hstack([part.reshape(len(keys), -1) for part in parts])
    X, backprop_dropout = layers.dropout(X, is_train)
    X, backprop_reader = layers.span_reader(X, is_train)
    new_spans = None if is_new is None else is_new[word_rows[:, 0]]
    described = Described(X, keys, span_sequences(pairs, spans), new_spans)
    X, backprop_network = layers.role_network(described, is_train)
    scores, backprop_output = layers.role_output(X, is_train)

    def backprop(d_scores: Floats, d_hidden: Floats) -> Floats:
        dX = backprop_network(backprop_output(d_scores))
        dX = backprop_dropout(backprop_reader(dX))
        d_meanings = numpy.zeros(encoded.meanings.shape, "float32")
        d_words, d_pairs = numpy.hsplit(dX, [parts[0][0].size])
        _scatter(d_meanings, d_words, word_rows)
        _scatter(d_hidden, d_pairs, pair_rows)
        return d_meanings

    return scores, backprop


def _describe_spans(pairs: Pairs, spans: Spans) -> tuple[Any, Any, Any]:
    """For each span: its predicate, first and last words, head, and the head's main
    dependent, such as a preposition's noun; three of its pairs; and its keys."""
    starts, ends = spans
    anchors = pairs.sequences.anchors[pairs.frames_of(starts)]
    first, last = pairs.words_of(starts), pairs.words_of(ends - 1)
    heads = find_span_heads(pairs.tree.heads, first, last + 1)
    head_pairs = starts + heads[:, 0] - first
    paths = pairs.keys[head_pairs]
    predicate, opening = pairs.stems_of(numpy.append(anchors, starts)).reshape(2, -1)
    keys = [
        paths[:, [_DISTANCE, _BRANCH, _PATH, _CLIMB]],
        numpy.frexp(ends - starts)[1].astype("uint64"),
        predicate ^ paths[:, _BRANCH],
        (predicate >> numpy.uint64(1)) ^ opening,
    ]
    return (
        numpy.column_stack([pairs.words_of(anchors), first, last, heads]),
        numpy.column_stack([starts, ends - 1, head_pairs]).astype("int32"),
        numpy.ascontiguousarray(numpy.column_stack(keys)),
    )


def _scatter(table: Floats, side_by_side: Floats, rows: NDArray[numpy.int32]) -> None:
    values = numpy.ascontiguousarray(side_by_side).reshape(-1, table.shape[1])
    add_scattered(table, values, rows.reshape(-1, 1))


def init(model: RoleModel, X: Words, Y: Any = None) -> None:
    """Start afresh, with no labels."""
    layers = layers_of(model)
    layers.projection.set_dim("nI", tagger.initialize_encoder(layers.tok2vec, X))
    for layer in layers[1:-2]:
        layer.initialize()
    model.attrs["counted"] = CountedDocs()
    clear_labels(model)


def clear_labels(model: RoleModel) -> None:
    tagger.clear_labels(model, layers_of(model).role_network.get_dim("nO"))
    for layer in model.layers[-2:]:
        on_cpu(layer)
