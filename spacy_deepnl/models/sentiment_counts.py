"""Starting the sentiment model's features from counts of the training texts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import Words, carry_shifts, pair_keys, spell_pieces
from spacy_deepnl.layers.negation import FIRST_KEEP, GATES, Floats
from spacy_deepnl.layers.table import Rows
from spacy_deepnl.models.sentiment_inputs import FeatureTable

WORD, PIECE, PAIR = range(3)
GATE_COUNT = 20  # the texts that a feature needs for half the strength on its gates
PRIOR_TEXTS = 5  # how many of the usual classes are added to a word's own texts
RIDGE = 1.0  # pulls the first shifts towards 0
# A word starts with a shift only if that is this strong, and this unlikely by chance.
LEAST_SHIFT, LEAST_DEVIATIONS = 0.5, 2.0
MOST_SHIFT = 1.5


class Strengths(NamedTuple):
    pieces: float
    pairs: float
    negation: float


class Batch(NamedTuple):
    words: Words
    gold: Floats  # (texts, classes)

    def text_numbers(self) -> NDArray[Any]:
        """For each word."""
        return numpy.arange(len(self.gold)).repeat(numpy.diff(self.words.doc_bounds))


def count_features(batches: Sequence[Batch], given: Strengths) -> FeatureTable:
    """A table that has every feature of the texts, with its count and strengths."""
    table = FeatureTable(batches[0].gold.shape[1])
    counts = numpy.zeros((1, table.width - GATES), "float32")
    kinds, word_rows = numpy.zeros(1, "int8"), []
    for batch in batches:
        keys, pieces, starts = spell_pieces(batch.words.texts())
        texts = batch.text_numbers()
        for kind, found, owners in (
            (WORD, keys, texts),
            (PIECE, pieces, texts.repeat(numpy.diff(starts))),
            (PAIR, pair_keys(keys, batch.words.bounds), texts),
        ):
            rows, sums = _count_by_class(table.add_keys(found), owners, batch.gold)
            if more := len(table.weights) - len(counts):
                counts = numpy.pad(counts, [(0, more), (0, 0)])
                kinds = numpy.pad(kinds, (0, more))
            counts[rows] += sums
            kinds[rows] = kind
        word_rows.append(table.index.find(keys))
    size = len(table.index)
    counts, kinds = counts[:size], kinds[:size]
    table.counts[:size] = counts.sum(axis=1).round()
    table.strengths = _strengths(counts, kinds, given)
    shifts = _estimate_shifts(batches, word_rows, counts)
    gates = table.strengths[:, 1:]
    numpy.divide(shifts, gates, table.weights[:size, -GATES:-2], where=gates > 0)
    return table


def _count_by_class(rows: Rows, texts: NDArray[Any], gold: Floats) -> tuple[Any, Any]:
    """The distinct `rows`, and for each the summed `gold` of the texts that have it."""
    pairs = numpy.sort(rows.astype("int64") * len(gold) + texts)
    rows, texts = divmod(pairs[numpy.diff(pairs, prepend=-1) > 0], len(gold))
    starts = numpy.flatnonzero(numpy.diff(rows, prepend=-1))
    return rows[starts], numpy.add.reduceat(gold[texts], starts)


def _strengths(counts: Floats, kinds: NDArray[numpy.int8], given: Strengths) -> Floats:
    logs = numpy.log((counts + 1) / (counts + 1).sum(axis=0))
    lopsided = logs.max(axis=1) - logs.min(axis=1)
    texts = counts.sum(axis=1)
    evidence = lopsided * numpy.array([1, given.pieces, given.pairs])[kinds]
    gates = given.negation * numpy.array([1, 0, given.pairs > 0])[kinds]
    strengths = numpy.stack([evidence, gates * texts / (texts + GATE_COUNT)], axis=1)
    strengths[0] = 0
    return strengths.astype("float16").astype("float32")  # as they are saved


def _estimate_shifts(
    batches: Sequence[Batch], word_rows: Sequence[Rows], counts: Floats
) -> Any:
    """(rows, 2): how much more or less a word's neighbours tell of the class than they
    do elsewhere, by least squares.

    Gradient descent finds negators only in large data, since in a small one it fits a
    negated word to its own text first. Here a word's lean comes from the other texts.
    """
    usual = numpy.concatenate([batch.gold for batch in batches]).mean(axis=0)
    sums = numpy.zeros((2, 2, len(counts)))
    for batch, rows in zip(batches, word_rows, strict=True):
        gold = batch.gold[batch.text_numbers()]
        others = counts[rows] - gold + PRIOR_TEXTS * usual
        leans = others / others.sum(axis=1, keepdims=True) - usual
        bounds = batch.words.bounds
        explained = (leans * (gold - usual - leans)).sum(axis=1)
        products: Any = _reached(explained, FIRST_KEEP, bounds)
        for lean in leans.T:  # less what the shifting word's own lean explains
            products -= lean[:, None] * _reached(lean, FIRST_KEEP, bounds)
        squares: Any = _reached(numpy.square(leans).sum(axis=1), FIRST_KEEP**2, bounds)
        for total, values in zip(sums, (products, squares), strict=True):
            total += [numpy.bincount(rows, side, len(counts)) for side in values.T]
    products, squares = sums
    products -= squares * products.sum() / max(squares.sum(), RIDGE)  # as for all words
    # Beside a word that nearly settles the class, any other has less left to tell.
    texts = counts.sum(axis=1)
    shares = (counts + PRIOR_TEXTS * usual) / (texts + PRIOR_TEXTS)[:, None]
    doubt = (shares * (1 - shares)).sum(axis=1)
    room = doubt / (usual @ (1 - usual))
    shifts = (products + squares * (1 - room)) / (squares * room + RIDGE)
    # Repeats within a text are one piece of evidence.
    uses = numpy.bincount(numpy.concatenate(word_rows), minlength=len(counts))
    deviations = shifts * room * numpy.sqrt(squares / doubt * texts / uses.clip(min=1))
    is_negator = (shifts < -LEAST_SHIFT) & (deviations < -LEAST_DEVIATIONS)
    return (shifts.clip(min=-MOST_SHIFT) * is_negator).T


def _reached(values: Floats, keep: float, bounds: Rows) -> Floats:
    """(words, 2): the fading sum of the values after each word, and of those before."""
    both = values.astype("float32")[:, None].repeat(2, axis=1)
    return carry_shifts(both, numpy.full_like(both, keep), bounds)[:, ::-1]
