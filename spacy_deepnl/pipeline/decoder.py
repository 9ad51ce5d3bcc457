"""A labeller's weights in the form that predicts fastest."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy
from numpy.typing import NDArray

from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.models import encoder
from spacy_deepnl.models.cached import CachedScorer
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.models.words import Words

T = TypeVar("T")
Scores = NDArray[numpy.float32]
Indices = NDArray[numpy.int32]

# Starting a thread costs as much as this many words.
LEAST_WORDS_PER_THREAD = 256


class Decoder:
    def __init__(self, model: TaggerModel, cache_bytes: int) -> None:
        tok2vec, _, crf = model.layers
        self._model = model
        self.chain = make_chain(crf)
        self._cached = self._table = None
        if tok2vec.name == encoder.NAME:
            self._cached = CachedScorer(model, cache_bytes)
            self._table = table_of(tok2vec.layers[0].layers[0])
            self._version = self._table.version

    def is_current(self) -> bool:
        """Only the window encoder tells when weights change."""
        return self._table is not None and self._table.version == self._version

    def score(self, words: Words, threads: int) -> Scores:
        if self._cached is not None:
            return self._cached(words, partial(spread, threads))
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


def spread(
    threads: int, work: Callable[[int, int], T], start: int, stop: int
) -> list[T]:
    """Share a range out between this thread and others."""
    if threads > 1:
        threads = min(threads, (stop - start) // LEAST_WORDS_PER_THREAD)
    if threads <= 1:
        return [work(start, stop)]
    cuts = [start + (stop - start) * i // threads for i in range(threads + 1)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(work, cuts[1:-1], cuts[2:])
        return [work(cuts[0], cuts[1]), *others]
