"""A labeller's weights in the form that predicts fastest."""

import numpy
from numpy.typing import NDArray

from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.layers.threads import spread
from spacy_deepnl.models.cached import CachedScorer
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.encoder import is_window_encoder, parts_of
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.models.words import Words

Scores = NDArray[numpy.float32]
Indices = NDArray[numpy.int32]


class Decoder:
    def __init__(self, model: TaggerModel, cache_bytes: int) -> None:
        tok2vec, _, crf = model.layers
        self._model = model
        self.chain = make_chain(crf)
        self._cached = self._table = None
        if is_window_encoder(tok2vec):
            self._cached = CachedScorer(model, cache_bytes)
            self._table = table_of(parts_of(tok2vec).embedding)
            self._version = self._table.version

    def is_current(self) -> bool:
        """Only the window encoder tells when weights change."""
        return self._table is not None and self._table.version == self._version

    def score(self, words: Words, threads: int) -> Scores:
        if self._cached is not None:
            return self._cached(words, threads)
        if not words:
            return numpy.empty((0, self._model.layers[-1].get_dim("nO")), "float32")
        return numpy.ascontiguousarray(
            self._model.ops.to_numpy(self._model.predict(words))
        )

    def viterbi(self, scores: Scores, bounds: Indices, threads: int) -> Indices:
        if threads == 1:
            return self.chain.viterbi(scores, bounds)

        def decode(start: int, stop: int) -> Indices:
            first, last = bounds.searchsorted([start, stop])
            part = bounds[first : last + 1]
            return self.chain.viterbi(scores[part[0] : part[-1]], part - part[0])

        return numpy.concatenate(spread(threads, decode, 0, len(scores)))
