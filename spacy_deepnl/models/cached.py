"""Fast scoring for a tagger on the window encoder, through a cache of words."""

from functools import partial
from threading import Lock
from typing import Any

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import WindowKernel, add_mean_of_others
from spacy_deepnl.kernels.keys import KeyIndex, combine, count
from spacy_deepnl.layers.threads import spread
from spacy_deepnl.layers.window import ACTIVATIONS
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.encoder import parts_of
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.features import Keys
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.models.words import Words

THINC_LAYER_NORM_EPSILON = 1e-8


class CachedScorer:
    """A snapshot of the model's weights; make another when they change.

    A cache entry stands for a word's text together with the values of any features
    that depend on its context. It holds plain numbers, so it outlives memory zones.
    """

    def __init__(self, model: TaggerModel, size_in_bytes: int) -> None:
        tok2vec, output, _ = model.layers
        embedding, norm, window, _ = parts_of(tok2vec)

        def param(layer: Any, name: str) -> Any:
            return model.ops.to_numpy(layer.get_param(name))

        self._extractor: Extractor = embedding.attrs["extractor"]
        self._projection = param(embedding, "V") if self._extractor.vectors else None
        self._table = table_of(embedding)
        places = 2 * window.get_dim("nW") + 1
        low, high = ACTIVATIONS[window.attrs["activation"]]
        self._labels = output.get_dim("nO")
        self._document_context = tok2vec.attrs["document_context"]
        weights, bias = param(output, "W"), param(output, "b")
        if self._document_context:
            # The mean commutes with the output layer, so average scores, not units.
            weights = numpy.vstack(numpy.hsplit(weights, 2))
            bias = numpy.pad(bias, (0, self._labels))
        self._kernel = WindowKernel(
            table=model.ops.to_numpy(self._table.weights),
            gain=param(norm, "G"),
            shift=param(norm, "b"),
            epsilon=THINC_LAYER_NORM_EPSILON,
            hidden=param(window, "W").T.reshape(places, -1, window.get_dim("nO")),
            hidden_bias=param(window, "b"),
            low=low,
            high=high,
            output=weights.T,
            output_bias=bias,
            size_in_bytes=size_in_bytes,
            least_capacity=16 * places,
        )
        # So few words at a time that they always fit beside those that are kept.
        self._step = self._kernel.capacity // 2 - places
        self._lock = Lock()
        self._slots = KeyIndex()
        self._uses = numpy.zeros(self._kernel.capacity, "int64")

    def __call__(self, words: Words, threads: int) -> NDArray[numpy.float32]:
        """(words, labels)"""
        kernel, size = self._kernel, len(words.orths)
        context = self._extractor.context_keys(words)
        keys = words.orths if context is None else combine(words.orths, context)
        scores = numpy.empty((size, kernel.score_width), "float32")
        with self._lock:
            for start in range(0, size, self._step):
                stop = min(start + self._step, size)
                offset = max(start - kernel.reach, 0)
                nearby = keys[offset : stop + kernel.reach]
                if len(self._slots) + len(nearby) > kernel.capacity:
                    self._evict()
                try:
                    slots, new = self._slots.add(nearby)
                    if new:
                        new = [offset + i for i in new] if offset else new
                        self._fill(words, context, new, threads)
                except BaseException:
                    # The index would otherwise point at slots that were never filled.
                    self._slots = KeyIndex()
                    raise
                count(slots, self._uses)
                score = partial(kernel.score, slots, offset, words.bounds, scores)
                spread(threads, score, start, stop)
        if self._document_context:
            add_mean_of_others(scores, self._labels, words.groups(words.doc_bounds))
        return scores[:, : self._labels]

    def _fill(
        self, words: Words, context: Keys | None, new: list[int], threads: int
    ) -> None:
        texts = words.texts(new)
        keys = self._extractor.keys(texts, None if context is None else context[new])
        rows, extra = self._table.find(keys), None
        if self._projection is not None:
            vectors = self._extractor.lookup_vectors(words.docs[0].vocab, texts)
            extra = vectors @ self._projection
        first = len(self._slots) - len(new)

        def fill(start: int, stop: int) -> None:
            part = None if extra is None else extra[start:stop]
            self._kernel.fill(first + start, rows[start:stop], part)

        spread(threads, fill, 0, len(new))

    def _evict(self) -> None:
        """Keep the words that are used most, in the first half of the slots."""
        keys, uses, cache = self._slots.keys, self._uses, self._kernel.cache
        self._slots = KeyIndex()
        half = len(uses) // 2
        order = 1 + numpy.argsort(-uses[1 : len(keys)], kind="stable")
        kept, dropped = order[: half - 1], order[half - 1 :]
        movers, holes = kept[kept >= half], dropped[dropped < half]
        for array in (keys, uses, cache):
            array[holes] = array[movers]
        # Old counts fade, so the cache follows a change of topic or language.
        uses[:half] -= (uses[:half] + 3) // 4
        uses[half:] = 0
        self._slots = KeyIndex(keys[:half])
