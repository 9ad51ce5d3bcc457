"""Finding frames, a block of predicates at a time so that memory stays bounded."""

from functools import partial
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import Words, likely_spans
from spacy_deepnl.kernels.threads import spread
from spacy_deepnl.layers.blas import one_blas_thread
from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.layers.span_classes import FIRST, LAST, MIDDLE, ONLY
from spacy_deepnl.models import roles as network
from spacy_deepnl.models.encoder import is_window_encoder
from spacy_deepnl.models.pairs import Pairs, Tree, Windows, find_windows, make_pairs
from spacy_deepnl.models.roles import PREDICATE_SPAN, Encoded, RoleModel, Spans
from spacy_deepnl.models.sentence import Floats
from spacy_deepnl.pipeline.window_scorer import WindowScorer, host_param

Integers = NDArray[numpy.integer[Any]]

BLOCK_PAIRS = 1024  # so that a block's rows stay in the processor's cache
# Lower thresholds still need a floor, since the search for spans ends by it.
LEAST_PROBABILITY = 0.05

_OPENING = [1 + 4 * PREDICATE_SPAN + part for part in (FIRST, ONLY)]
_GOING_ON = [1 + 4 * PREDICATE_SPAN + part for part in (MIDDLE, LAST)]


class Predicates(NamedTuple):
    """Ranges of words, in order. One may grow at its end, as by a particle."""

    starts: Integers
    ends: Integers


class RoleDecoder:
    def __init__(
        self, model: RoleModel, predicate_label: int, cache_bytes: int
    ) -> None:
        self._layers = layers = network.layers_of(model)
        self._reach: int = model.attrs["reach"]
        self._predicate_label = predicate_label
        self._span_chain = make_chain(layers.span_crf)
        self._role_chain = make_chain(layers.role_crf)
        self._window = None
        if is_window_encoder(layers.tok2vec):
            weights, bias = (host_param(layers.projection, name) for name in "Wb")
            self._window = WindowScorer(layers.tok2vec, weights, bias, cache_bytes)

    def is_current(self) -> bool:
        return self._window is not None and self._window.is_current()

    def encode(self, words: Words, threads: int) -> Encoded:
        if self._window is None:
            rows, _ = network.encode(self._layers, words, is_train=False)
        else:
            rows = self._window(words, threads)
        return network.split_rows(self._layers, rows)

    def find_arguments(
        self,
        words: Words,
        encoded: Encoded,
        tree: Tree,
        predicates: Predicates,
        *,
        threshold: float,
        threads: int,
    ) -> Integers:
        """Rows of first word, last word and label: each predicate's, and then those of
        its arguments whose span and role together are as likely as `threshold`."""
        windows = find_windows(words, predicates.starts, self._reach)
        lengths = numpy.minimum(predicates.ends, windows.ends) - predicates.starts
        label_block = partial(self._label_block, words, encoded, tree, threshold)

        def label_stretch(first_word: int, stop: int) -> list[Integers]:
            low, high = predicates.starts.searchsorted([first_word, stop])
            stretch = [array[low:high] for array in (*windows, lengths)]
            return [
                label_block(Windows(*(a[b] for a in stretch[:-1])), stretch[-1][b])
                for b in Windows(*stretch[:-1]).blocks(BLOCK_PAIRS)
                if b.stop
            ]

        with one_blas_thread():
            found = spread(threads, label_stretch, 0, len(words))
        blocks = [block for stretch in found for block in stretch]
        return numpy.concatenate([numpy.empty((0, 3), "int64"), *blocks])

    def _label_block(
        self,
        words: Words,
        encoded: Encoded,
        tree: Tree,
        threshold: float,
        windows: Windows,
        predicate_lengths: Integers,
    ) -> Integers:
        pairs = make_pairs(words, tree, windows)
        hidden, _ = network.read_pairs(self._layers, encoded, pairs)
        spans, chances = self._find_spans(pairs, hidden, predicate_lengths, threshold)
        scores, _ = network.score_roles(self._layers, encoded, hidden, pairs, spans)
        bounds, anchors = network.span_sequences(pairs, spans)
        scores[:, self._predicate_label] = scores[anchors] = -numpy.inf
        scores[anchors, self._predicate_label] = 0
        marginals = self._role_chain.expectations(scores, bounds)[1]
        is_argument = numpy.ones(len(scores), bool)
        is_argument[anchors] = False
        kept = ~is_argument | (chances * marginals.max(axis=1) >= threshold)
        order = (2 * pairs.frames_of(spans.starts) + is_argument).argsort(kind="stable")
        edges = pairs.words_of(spans.starts), pairs.words_of(spans.ends - 1)
        return numpy.column_stack([*edges, marginals.argmax(axis=1)])[
            order[kept[order]]
        ]

    def _find_spans(
        self, pairs: Pairs, hidden: Floats, predicate_lengths: Integers, least: float
    ) -> tuple[Spans, Floats]:
        bounds, anchors = pairs.sequences
        scores = self._layers.span_output.predict(hidden)
        _fix_predicates(scores, anchors, predicate_lengths)
        found, chances = likely_spans(
            self._span_chain, scores, bounds, max(least, LEAST_PROBABILITY)
        )
        starts, ends = found[:, 0], found[:, 1]
        if (found[:, 2] == PREDICATE_SPAN).sum() < len(anchors):  # unsure of an end
            lost = ~numpy.isin(anchors, starts)
            at = starts.searchsorted(anchors[lost])
            starts = numpy.insert(starts, at, anchors[lost])
            ends = numpy.insert(ends, at, (anchors + predicate_lengths)[lost])
            chances = numpy.insert(chances, at, 1)
        return Spans(starts, ends), chances


def _fix_predicates(scores: Floats, anchors: Integers, lengths: Integers) -> None:
    """Let a predicate's span open at its anchor alone, and hold its known words."""
    opening = scores[anchors[:, None], _OPENING]
    scores[:, _OPENING] = scores[anchors] = -numpy.inf
    scores[anchors[:, None], _OPENING] = opening
    for step in range(1, lengths.max()):
        rows = anchors[lengths > step] + step
        going_on = scores[rows[:, None], _GOING_ON]
        scores[rows] = -numpy.inf
        scores[rows[:, None], _GOING_ON] = going_on
