"""The sentiment model: each word gives evidence for each class, and a text sums it.

1. A word's outputs are a projection of its vector and lexicons, plus the learned rows
   of the word, of its pieces, and of the pair that it makes with the word before it.
2. Some outputs are evidence. The others let it shift the evidence of its neighbours.
3. A text's scores are a bias, plus its words' evidence over the root of their number.

All of step 1 but the pair depends on the word alone, so prediction can cache it.
"""

from collections.abc import Callable
from typing import Any

import numpy
from spacy.util import registry
from thinc.api import Model, NumpyOps

from spacy_deepnl.kernels import (
    EvidenceKernel,
    KeyIndex,
    Words,
    pair_keys,
    spell_pieces,
)
from spacy_deepnl.layers.negation import (
    GATES,
    KEEP_BIAS,
    MOST_KEPT,
    Floats,
    apply_shifts,
)
from spacy_deepnl.layers.table import Keys, Rows
from spacy_deepnl.models.sentiment_counts import Batch, Strengths, count_features
from spacy_deepnl.models.sentiment_inputs import FeatureTable, WordInputs

SentimentModel = Model[Words, Floats]

INPUT_RATE = 0.25  # how fast the projection learns, against the features


@registry.architectures("spacy_deepnl.Sentiment.v1")
def build_sentiment_model(
    pieces: float = 0.3, pairs: float = 0.7, negation: float = 0.3
) -> SentimentModel:
    """Words -> (Docs, classes). The settings say how much pieces of words, pairs of
    words and negation count beside whole words; 0 switches one off."""
    if min(pieces, pairs, negation) < 0:
        raise ValueError("pieces, pairs and negation must each be 0 or more")
    return Model(
        "deepnl_sentiment",
        forward,
        params={"W": None, "b": None},
        attrs={
            "inputs": WordInputs(),
            "strengths": tuple(Strengths(pieces, pairs, negation)),
            "dropout_rate": 0.0,
        },
        shims=[FeatureTable(0)],
        ops=NumpyOps(use_blis=False),  # too little arithmetic to repay a GPU
    )


def features_of(model: SentimentModel) -> FeatureTable:
    (table,) = model.shims
    assert isinstance(table, FeatureTable)
    return table


def start_model(
    model: SentimentModel, inputs: WordInputs, batches: list[Batch]
) -> None:
    """Give the model fresh weights. batches: All of the training texts."""
    table = count_features(batches, Strengths(*model.attrs["strengths"]))
    table.version = features_of(model).version + 1
    model.shims[:] = [table]
    model.attrs["inputs"] = inputs
    model.set_param("W", model.ops.alloc2f(inputs.width, table.width - GATES))
    model.set_param("b", model.ops.alloc1f(table.width - GATES))


def make_kernel(model: SentimentModel) -> Any:
    """For prediction, until the weights next change."""
    table = features_of(model)
    inputs = model.attrs["inputs"].for_kernel(INPUT_RATE * model.get_param("W"))
    values = table.values(numpy.arange(len(table.index), dtype="int32"))
    return EvidenceKernel(table.index, values, *inputs, MOST_KEPT, KEEP_BIAS)


def forward(
    model: SentimentModel, words: Words, is_train: bool
) -> tuple[Floats, Callable[[Floats], None]]:
    types = KeyIndex().add(words.orths) - 1
    texts = words.texts(numpy.unique(types, return_index=True)[1].astype("int32"))
    keys, outputs, backprop_words = _describe(model, texts, is_train)
    evidence, backprop_context = _weigh(
        model, keys[types], outputs[types], words.bounds, is_train
    )
    lengths = numpy.diff(words.doc_bounds)

    def backprop(d_scores: Floats) -> None:
        d_bias: Any = d_scores.sum(axis=0)
        model.inc_grad("b", d_bias)
        d_outputs: Any = numpy.zeros_like(outputs)
        d_evidence = (d_scores * _norms(lengths)).repeat(lengths, axis=0)
        d_tokens: Any = backprop_context(d_evidence)
        model.ops.scatter_add(d_outputs, types, d_tokens)
        backprop_words(d_outputs)

    scores = _sum_runs(evidence, lengths) * _norms(lengths)
    return scores + model.get_param("b"), backprop


def _describe(
    model: SentimentModel, texts: list[str], is_train: bool
) -> tuple[Keys, Floats, Callable[[Floats], None]]:
    """Each word's key, and those of its outputs that do not depend on its context."""
    keys, pieces, starts = spell_pieces(texts)
    lengths = numpy.diff(starts)
    values, backprop_values = _lookup(
        model, numpy.concatenate([keys, pieces]), is_train
    )
    X = model.attrs["inputs"].lookup(keys)
    if rate := model.attrs["dropout_rate"] * is_train:
        X *= _mask(X.shape, rate)
    outputs = values[: len(keys)] + _sum_runs(values[len(keys) :], lengths)
    outputs[:, :-GATES] += INPUT_RATE * (X @ model.get_param("W"))

    def backprop(d_outputs: Floats) -> None:
        model.inc_grad("W", INPUT_RATE * (X.T @ d_outputs[:, :-GATES]))
        backprop_values(numpy.concatenate([d_outputs, d_outputs.repeat(lengths, 0)]))

    return keys, outputs, backprop


def _weigh(
    model: SentimentModel, keys: Keys, outputs: Floats, bounds: Rows, is_train: bool
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """From `_describe`'s results for running text to each word's evidence."""
    pairs, backprop_pairs = _lookup(model, pair_keys(keys, bounds), is_train)
    evidence, backprop_shifts = apply_shifts(outputs + pairs, bounds)

    def backprop(d_evidence: Floats) -> Floats:
        d_outputs = backprop_shifts(d_evidence)
        backprop_pairs(d_outputs)
        return d_outputs

    return evidence, backprop


def _norms(lengths: Rows) -> Floats:
    return lengths.clip(min=1).astype("float32")[:, None] ** -0.5


def _sum_runs(X: Floats, lengths: Rows) -> Floats:
    sums = numpy.zeros((len(lengths), X.shape[1]), "float32")
    is_filled = lengths > 0
    sums[is_filled] = numpy.add.reduceat(X, (lengths.cumsum() - lengths)[is_filled])
    return sums


def _lookup(
    model: SentimentModel, keys: Keys, is_train: bool
) -> tuple[Floats, Callable[[Floats], None]]:
    table = features_of(model)
    rows = table.add_keys(keys) if is_train else table.index.find(keys)
    factors = table.factors(rows)
    if rate := model.attrs["dropout_rate"] * is_train:
        factors *= _mask((len(rows), 1), rate)

    def backprop(d_values: Floats) -> None:
        table.backprop(rows[:, None], d_values * factors)

    return table.weights.take(rows, 0) * factors, backprop


def _mask(shape: Any, rate: float) -> Floats:
    return (numpy.random.random(shape) >= rate) / numpy.float32(1 - rate)
