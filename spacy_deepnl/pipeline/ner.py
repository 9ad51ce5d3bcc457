"""`deepnl_ner`: named entities, each with a confidence."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Optimizer

from spacy_deepnl.corpus import labels as iob_codes
from spacy_deepnl.kernels import Words, decode_entities
from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.layers.span_classes import FIRST, LAST, MIDDLE, ONLY, legal_span_steps
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.pipeline.annotations import register_extensions, store_confidence
from spacy_deepnl.pipeline.decoder import Entities
from spacy_deepnl.pipeline.gold import Gold, Indices, align_gold
from spacy_deepnl.pipeline.labeller import UNKNOWN, SequenceLabeller

# From 1 up: a few dev entities that are all right must not make the model surer.
TEMPERATURES = [round(1.1**step, 2) for step in range(18)]

_ENTITY_COLUMNS = [IDS["ENT_IOB"], IDS["ENT_TYPE"]]


class EntityRecognizer(SequenceLabeller):
    """Like spaCy's recogniser, it keeps the entities and blocked tokens that a Doc
    has, and crosses no sentence start that is set. Nor does it cross a blank line."""

    task = "ner"
    cut_share = 0.5
    gold_columns = _ENTITY_COLUMNS

    def __init__(
        self, vocab: Vocab, model: TaggerModel, name: str, **settings: Any
    ) -> None:
        super().__init__(vocab, model, name, **settings)
        self.cfg["temperature"] = 1.0
        self._needs_calibration = False
        register_extensions()

    def predict(self, docs: Iterable[Doc]) -> Entities:
        decoder = self.decoder()
        words = Words(docs, for_entities=True)
        return decoder.entities(words, self._label_ids, self.threads)

    def set_annotations(self, docs: Sequence[Doc], entities: Entities) -> None:
        register_extensions()
        columns, found = entities
        start = 0
        for doc in docs:
            stop = start + len(doc)
            doc.from_array(_ENTITY_COLUMNS, columns[start:stop])  # type: ignore[arg-type]
            start = stop
        for index, start_char, end_char, label, confidence in found:
            store_confidence(docs[index], start_char, end_char, label, confidence)

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        self._needs_calibration = True

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The first call after a training step also calibrates, since this is all that
        a component sees of the dev data. A loaded component is left as it is."""
        examples = list(examples)
        if self._needs_calibration:
            self.calibrate(examples)
        return dict(super().score(examples, **kwargs))

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the confidences to held-out examples. No entity changes.

        A network is too sure of itself on new text. This picks the temperature under
        which the confidences best predict which entities are right (Guo et al., 2017).
        """
        examples = list(examples)
        docs = [example.predicted.copy() for example in examples]
        for doc in docs:
            doc.set_ents([], default="missing")
        words, decoder = Words(docs, for_entities=True), self.decoder()
        scores = decoder.score(words, self.threads) * decoder.temperature
        gold = align_gold(examples, words, self.gold_columns)
        gold_classes = self.gold_classes(gold, words.bounds)

        def brier_score(temperature: float) -> float:
            chain = make_chain(self.model.layers[-1], temperature)
            columns, found = decode_entities(
                chain, words, scores / temperature, self._label_ids, self.threads
            )
            iob, label = columns[words.positions].T
            entity = (iob == iob_codes.BEGIN).cumsum() * (label != 0)
            classes = self._classes(entity, label, words.bounds)
            wrong, unknown = (
                numpy.bincount(entity, flags, len(found) + 1)[1:] > 0
                for flags in (classes != gold_classes, gold_classes == UNKNOWN)
            )
            confidence = numpy.array([row[-1] for row in found])
            # Log loss would let a few mistakes in the gold raise the temperature.
            return float(numpy.square(confidence - ~wrong)[~unknown].sum())

        best, least = 1.0, math.inf
        for temperature in TEMPERATURES:
            if (loss := brier_score(temperature)) >= least:
                break
            best, least = temperature, loss
        self.cfg["temperature"] = best
        self._needs_calibration = False
        self.forget_decoder()

    def after_loading(self) -> None:
        super().after_loading()
        self._needs_calibration = False

    def legal_transitions(self) -> NDArray[numpy.bool_]:
        return legal_span_steps(len(self.labels))

    def is_unknown(self, gold: Gold) -> NDArray[numpy.bool_]:
        return _entity_numbers(gold) == UNKNOWN

    def gold_classes(self, gold: Gold, bounds: Indices) -> NDArray[numpy.int64]:
        return self._classes(_entity_numbers(gold), gold.column(1)[gold.first], bounds)

    def _classes(
        self, entity: Indices, label_ids: NDArray[numpy.uint64], bounds: Indices
    ) -> NDArray[numpy.int64]:
        """From each word's entity number, as `_entity_numbers` gives it, and label."""
        label = self.label_indices(label_ids)
        edge = numpy.ones(len(entity) + 1, bool)
        edge[1:-1] = entity[1:] != entity[:-1]
        edge[bounds] = True
        opens, closes = edge[:-1], edge[1:]
        part = numpy.select(
            [opens & closes, opens, closes], [ONLY, FIRST, LAST], MIDDLE
        )
        classes = numpy.where(label == UNKNOWN, UNKNOWN, 1 + 4 * label + part)
        return numpy.where(entity > 0, classes, entity)


def _entity_numbers(gold: Gold) -> NDArray[numpy.int64]:
    """For each word, a number from 1 that it shares with the rest of its gold entity,
    or 0 outside entities, or UNKNOWN. An entity that cuts a word is wholly unknown."""
    iob, label = gold.column(0), gold.column(1)
    state = numpy.where(iob == iob_codes.UNKNOWN, UNKNOWN, label != 0)
    changes = iob == iob_codes.BEGIN
    changes[1:] |= (label[1:] != label[:-1]) | (state[1:] != state[:-1])
    run = 1 + changes.cumsum()
    first, last = run[gold.first], run[gold.last]
    cut = first != last
    broken = numpy.isin(first, [first[cut], last[cut]])
    state = state[gold.first]
    return numpy.where(
        cut | (broken & (state > 0)), UNKNOWN, numpy.where(state > 0, first, state)
    )
