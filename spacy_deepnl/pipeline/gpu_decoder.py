"""Prediction on a GPU, for the batches that are faster there."""

from contextlib import AbstractContextManager
from typing import Any

from spacy_deepnl.devices import on_device
from spacy_deepnl.kernels import Words, write_entities, write_tags
from spacy_deepnl.kernels.cuda.crf import GpuChain, is_worth_a_gpu
from spacy_deepnl.kernels.cuda.layers import mean_of_others
from spacy_deepnl.kernels.cuda.window import GpuWindowKernel, GpuWordCache, tile_size
from spacy_deepnl.layers.crf import transitions_of
from spacy_deepnl.models.encoder import parts_of
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.pipeline.decoder import Entities, Ids, WindowDecoder
from spacy_deepnl.pipeline.window_scorer import Scores

# Estimates, which the benchmark's crossover cases check. A batch of fewer words stays
# on the CPU, as does the decoding of one under LEAST_RATIO times its longest sequence.
LEAST_WORDS = 1024
LEAST_RATIO = 16


def fits_gpu(model: TaggerModel) -> bool:
    """Whether a window network is on a GPU, and narrow enough for the fused kernel."""
    window = parts_of(model.layers[0]).window
    reach, inputs, units = map(window.get_dim, ("nW", "nI", "nO"))
    return model.ops.name == "cupy" and tile_size(2 * reach + 1, inputs, units) > 0


class GpuDecoder(WindowDecoder):
    def __init__(
        self, model: TaggerModel, temperature: float, cache_bytes: int
    ) -> None:
        super().__init__(model, temperature, cache_bytes)
        scorer = self._scorer
        self._device = scorer.table.weights.device.id
        self._gpu_chain = GpuChain(transitions_of(model.layers[-1]) / temperature)
        with self._on_gpu():
            kernel = GpuWindowKernel(table=scorer.table.weights, **scorer.network)
            self._gpu_cache = GpuWordCache(
                kernel, scorer.table.index, scorer.describe, cache_bytes
            )

    def score(self, words: Words, threads: int) -> Scores:
        if len(words) < LEAST_WORDS:
            return super().score(words, threads)
        with self._on_gpu():
            return self._score(words).get()

    def tags(self, words: Words, labels: Ids, space: int, threads: int) -> Ids:
        if not self._decodes_on_gpu(words):
            return super().tags(words, labels, space, threads)
        with self._on_gpu():
            classes = self._gpu_chain.viterbi(self._score(words), words.bounds).get()
        return write_tags(words, classes, labels, space)

    def entities(self, words: Words, labels: Ids, threads: int) -> Entities:
        if not self._decodes_on_gpu(words) or words.has_entities():
            return super().entities(words, labels, threads)
        with self._on_gpu():
            scores, bounds = self._score(words), words.bounds
            classes = self._gpu_chain.viterbi(scores, bounds)
            probabilities = self._gpu_chain.weigh_entities(scores, bounds, classes)
            return write_entities(words, classes.get(), probabilities.get(), labels)

    def _decodes_on_gpu(self, words: Words) -> bool:
        return len(words) >= LEAST_WORDS and is_worth_a_gpu(
            words.bounds, self.classes, LEAST_RATIO
        )

    def _score(self, words: Words) -> Any:
        context = self._scorer.extractor.context_keys(words)
        with self._scorer.lock:
            scores = self._gpu_cache.score(words, context)
        if not self._scorer.document_context:
            return scores
        own, shared = scores[:, : self.classes], scores[:, self.classes :]
        means = mean_of_others(shared, words.repeats())
        means += own
        return means

    def _on_gpu(self) -> AbstractContextManager[None]:
        remedy = "lower `batch_size` or `cache_megabytes`, or split very long texts"
        return on_device(self._device, remedy)
