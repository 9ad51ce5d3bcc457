"""A parser's weights in the form that predicts fastest."""

from typing import Any

import numpy
from numpy.typing import NDArray

from spacy_deepnl.corpus.labels import INSIDE
from spacy_deepnl.kernels import (
    ParserKernel,
    RecurrentKernel,
    Words,
    open_sentence_starts,
)
from spacy_deepnl.layers.moves import make_scorer
from spacy_deepnl.models.encoder import is_window_encoder
from spacy_deepnl.models.parser import ParserModel, layers_of
from spacy_deepnl.models.tagger import run_encoder
from spacy_deepnl.pipeline.window_scorer import Scores, WindowScorer

_ENT_IOB = 3  # its column in `Words.tokens`


class TreeDecoder:
    """Gives the first `tag_count` of the model's tags too."""

    def __init__(self, model: ParserModel, tag_count: int, cache_bytes: int) -> None:
        self._layers = layers = layers_of(model)
        self._width = layers.narrow.get_dim("nO")
        self._window = None
        if is_window_encoder(layers.tok2vec):
            weights, bias = _weights(layers.narrow)
            self._window = WindowScorer(layers.tok2vec, weights, bias, cache_bytes)
        gates = [node for node in layers.recurrence.walk() if node.has_param("W")]
        self._kernel = ParserKernel(
            RecurrentKernel(self._width, list(map(_weights, gates))),
            make_scorer(layers.moves),
            _weights(layers.products),
            [array[:tag_count] for array in _weights(layers.tags)],
        )

    def is_current(self) -> bool:
        return self._window is not None and self._window.is_current()

    def parse(self, words: Words, threads: int) -> NDArray[numpy.int32]:
        """As `ParserKernel.parse`, for words that were read with their entities."""
        if not words:
            return numpy.empty((0, 4), "int32")
        is_open = open_sentence_starts(words)
        is_open &= words.tokens[words.positions, _ENT_IOB] != INSIDE
        return self._kernel.parse(words, self._encode(words, threads), is_open, threads)

    def _encode(self, words: Words, threads: int) -> Scores:
        if self._window is not None:
            rows = self._window(words, threads)
            return numpy.ascontiguousarray(rows[:, : self._width])
        tok2vec = self._layers.tok2vec
        encoded, _ = run_encoder(tok2vec, words, is_train=False)
        return self._layers.narrow.predict(tok2vec.ops.to_numpy(encoded))


def _weights(linear: Any) -> list[Scores]:
    return [linear.get_param(name) for name in "Wb"]
