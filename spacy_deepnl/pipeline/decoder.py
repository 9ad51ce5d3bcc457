"""A labeller's weights in the form that predicts fastest."""

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import Words, decode_entities, decode_tags
from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.pipeline.window_scorer import Scores, WindowScorer, host_param

Ids = NDArray[numpy.uint64]

# Each token's ENT_IOB and ENT_TYPE, for some Docs end to end; and each new entity's
# Doc, start and end characters, label and confidence.
Entities = tuple[Ids, list[tuple[int, int, int, int, float]]]


class Decoder:
    """Scores words through the Thinc layers, whatever the encoder.

    All scores are divided by `temperature`, which changes no best path.
    """

    def __init__(self, model: TaggerModel, temperature: float) -> None:
        self.model = model
        self.temperature = temperature
        self.chain = make_chain(model.layers[-1], temperature)
        self.classes: int = model.layers[-1].get_dim("nO")

    def is_current(self) -> bool:
        """Whether the model's weights are known to be the ones that this holds."""
        return False

    def score(self, words: Words, threads: int) -> Scores:
        """A row a word, which starts with the score of each class."""
        if not words:
            return numpy.empty((0, self.classes), "float32")
        scores = self.model.ops.to_numpy(self.model.predict(words))
        return numpy.ascontiguousarray(scores / self.temperature)

    def tags(self, words: Words, labels: Ids, space: int, threads: int) -> Ids:
        scores = self.score(words, threads)
        return decode_tags(self.chain, words, scores, labels, space, threads)

    def entities(self, words: Words, labels: Ids, threads: int) -> Entities:
        scores = self.score(words, threads)
        return decode_entities(self.chain, words, scores, labels, threads)


class WindowDecoder(Decoder):
    """Scores words in the fused kernel, from a cache of the words it has met."""

    def __init__(
        self, model: TaggerModel, temperature: float, cache_bytes: int
    ) -> None:
        super().__init__(model, temperature)
        tok2vec, output, _ = model.layers
        weights, bias = (host_param(output, name) / temperature for name in "Wb")
        self._scorer = WindowScorer(tok2vec, weights, bias, cache_bytes)

    def is_current(self) -> bool:
        return self._scorer.is_current()

    def score(self, words: Words, threads: int) -> Scores:
        return self._scorer(words, threads)
