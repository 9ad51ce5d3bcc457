"""`deepnl_ner`: named entities, each with a confidence."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_deepnl.kernels.tokens import (
    find_entities,
    keep_out_of_entities,
    mark_entities,
)
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.models.words import Words
from spacy_deepnl.pipeline.annotations import register_extensions, store_confidence
from spacy_deepnl.pipeline.decoder import Indices
from spacy_deepnl.pipeline.gold import Gold
from spacy_deepnl.pipeline.labeller import UNKNOWN, SequenceLabeller

# Class 0 is outside any entity. The others are 1 + 4 * label + one of these.
FIRST, MIDDLE, LAST, ONLY = range(4)
IOB_MISSING, IOB_BEGIN = 0, 3

_ENTITY_COLUMNS = [IDS["ENT_IOB"], IDS["ENT_TYPE"]]
_COLUMNS = [*_ENTITY_COLUMNS, IDS["IDX"], IDS["LENGTH"]]


class Entities(NamedTuple):
    """For some Docs, end to end."""

    columns: NDArray[numpy.uint64]  # each token's ENT_IOB and ENT_TYPE
    found: list[
        tuple[int, int, int, int]
    ]  # first token, start and end character, label
    confidences: list[float]


class EntityRecognizer(SequenceLabeller):
    """Like spaCy's recogniser, it keeps the entities and blocked tokens that a Doc
    has, and crosses no sentence start that is set."""

    task = "ner"
    cut_share = 0.5
    gold_columns = _ENTITY_COLUMNS

    def __init__(
        self, vocab: Vocab, model: TaggerModel, name: str, **settings: Any
    ) -> None:
        super().__init__(vocab, model, name, **settings)
        register_extensions()

    def predict(self, docs: Iterable[Doc]) -> Entities:
        decoder = self.decoder()
        words = Words(list(docs), _COLUMNS)
        scores = decoder.score(words, self.threads)
        keep_out_of_entities(words.tokens, words.positions, scores)
        classes = decoder.viterbi(scores, words.bounds, self.threads)
        spans = find_entities(classes)
        columns, found = mark_entities(
            words.tokens, words.positions, classes, spans, self._label_ids.tolist()
        )
        if not found:
            return Entities(columns, [], [])
        confidences = decoder.chain.path_probabilities(
            scores, words.bounds, classes, spans
        )
        return Entities(columns, found, confidences.tolist())

    def set_annotations(self, docs: Iterable[Doc], entities: Entities) -> None:
        register_extensions()
        columns, found, confidences = entities
        start = n = 0
        for doc in docs:
            stop = start + len(doc)
            doc.from_array(_ENTITY_COLUMNS, columns[start:stop])
            while n < len(found) and found[n][0] < stop:
                _, start_char, end_char, label = found[n]
                store_confidence(doc, start_char, end_char, label, confidences[n])
                n += 1
            start = stop

    def legal_transitions(self) -> NDArray[numpy.bool_]:
        # The edge of a sequence behaves like a word outside any entity.
        label, part = numpy.divmod(numpy.arange(4 * len(self.labels)), 4)
        label, part = numpy.pad(label, 1), numpy.pad(part, 1, constant_values=ONLY)
        opens = numpy.isin(part, [FIRST, MIDDLE])[:, None]
        continues = numpy.isin(part, [MIDDLE, LAST])
        return numpy.where(opens, continues & (label[:, None] == label), ~continues)

    def is_unknown(self, gold: Gold) -> NDArray[numpy.bool_]:
        return _entity_numbers(gold) == UNKNOWN

    def gold_classes(self, gold: Gold, bounds: Indices) -> NDArray[numpy.int64]:
        entity = _entity_numbers(gold)
        label = self.label_indices(gold.column(1)[gold.first])
        edge = numpy.ones(len(entity) + 1, bool)
        edge[1:-1] = entity[1:] != entity[:-1]
        edge[bounds] = True
        part = numpy.array([[MIDDLE, LAST], [FIRST, ONLY]])[
            +edge[:-1].view("b"), +edge[1:].view("b")
        ]
        classes = numpy.where(label == UNKNOWN, UNKNOWN, 1 + 4 * label + part)
        return numpy.where(entity > 0, classes, entity)


def _entity_numbers(gold: Gold) -> NDArray[numpy.int64]:
    """For each word, a number from 1 that it shares with the rest of its gold entity,
    or 0 outside entities, or UNKNOWN. An entity that cuts a word is wholly unknown."""
    iob, label = gold.column(0), gold.column(1)
    state = numpy.where(iob == IOB_MISSING, UNKNOWN, label != 0)
    changes = iob == IOB_BEGIN
    changes[1:] |= (label[1:] != label[:-1]) | (state[1:] != state[:-1])
    run = 1 + changes.cumsum()
    first, last = run[gold.first], run[gold.last]
    cut = first != last
    broken = numpy.isin(first, [first[cut], last[cut]])
    state = state[gold.first]
    return numpy.where(
        cut | (broken & (state > 0)), UNKNOWN, numpy.where(state > 0, first, state)
    )
