"""The part that the tagger and the entity recogniser share: one label a word."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.training import Example

from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.crf import path_loss
from spacy_deepnl.models.encoder import is_window_encoder
from spacy_deepnl.models.tagger import clear_labels, set_labels
from spacy_deepnl.pipeline.decoder import Decoder, WindowDecoder
from spacy_deepnl.pipeline.gold import Gold, Indices, align_gold
from spacy_deepnl.pipeline.learner import UNKNOWN, WordLearner, vary_sequences
lazy from spacy_deepnl.pipeline.gpu_decoder import GpuDecoder, fits_gpu

__all__ = ["UNKNOWN", "Scored", "SequenceLabeller"]


class Scored(NamedTuple):
    words: Words
    scores: Any  # (words, classes)


class SequenceLabeller(WordLearner[Decoder]):
    """Subclasses say how labels become the CRF's classes, and how those are written."""

    architecture = "deepnl_crf_tagger", "spacy_deepnl.CRFTagger.v1"
    cut_share: float  # of the sentence starts, at which training cuts a sequence

    def learn(self, words: Words, gold: Gold) -> float:
        vary_sequences(words, gold, self.cut_share)
        scores, backprop = self.model.begin_update(words)
        loss, d_scores = self._loss(gold, Scored(words, scores))
        backprop(d_scores)
        return loss

    def get_loss(
        self, examples: Iterable[Example], scores: Scored
    ) -> tuple[float, Any]:
        """The CRF's loss and its gradient with respect to the words' scores."""
        gold = align_gold(list(examples), scores.words, self.gold_columns)
        return self._loss(gold, scores)

    def legal_transitions(self) -> NDArray[numpy.bool_]:
        """A mask in the shape of the CRF's transitions."""
        raise NotImplementedError

    def gold_classes(self, gold: Gold, bounds: Indices) -> NDArray[numpy.int64]:
        """Each word's class, or UNKNOWN."""
        raise NotImplementedError

    def fit_model_to_labels(self) -> None:
        set_labels(self.model, self.legal_transitions())

    def make_decoder(self, cache_bytes: int) -> Decoder:
        temperature = self.cfg.get("temperature", 1.0)
        if not is_window_encoder(self.model.layers[0]):
            return Decoder(self.model, temperature)
        kind = GpuDecoder if fits_gpu(self.model) else WindowDecoder
        return kind(self.model, temperature, cache_bytes)

    def before_loading_model(self) -> None:
        clear_labels(self.model)

    def after_loading(self) -> None:
        super().after_loading()
        crf = self.model.layers[-1]
        if crf.has_dim("nO") and crf.get_dim("nO") + 1 != len(self.legal_transitions()):
            raise ValueError("its labels do not match its weights")

    def _loss(self, gold: Gold, scored: Scored) -> tuple[float, Any]:
        words, scores = scored
        classes = self.gold_classes(gold, words.bounds)
        return path_loss(self.model.layers[-1], scores, classes, words.bounds)
