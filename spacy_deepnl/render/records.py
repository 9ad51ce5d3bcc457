"""An annotated Doc as plain data, in the schema that docs/cli.md describes."""

from itertools import compress
from typing import Any

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.pipeline.annotations import get_confidence, get_morphs
from spacy_deepnl.pipeline.sense_annotations import get_senses
from spacy_deepnl.render import extras
from spacy_deepnl.render.frames import frame_records
from spacy_deepnl.render.idioms import idiom_records
from spacy_deepnl.render.sentiment import polarity_column, text_scores
from spacy_deepnl.render.strings import decode

_LABELS = ("pos", "tag", "lemma", "morph", "dep")
_ATTRS: Any = [IDS[n.upper()] for n in ("ORTH", *_LABELS, "IDX", "LENGTH", "HEAD")]


def entities(doc: Doc, text: str) -> list[dict[str, Any]]:
    """`text` is the Doc's own, which spaCy would rebuild token by token."""
    records = []
    for ent in doc.ents:
        records.append(record := extras.span_record(ent, text))
        record["confidence"] = (value := get_confidence(ent)) and round(value, 4)
    return records


def sentences(doc: Doc) -> list[dict[str, int]] | None:
    """None if the pipeline marks none. spaCy itself marks a Doc's first token."""
    marks = doc.to_array("SENT_START")
    if not (marks[1:].any() or (len(doc) == 1 and doc[0].dep)):
        return None
    firsts = [0, *(np.flatnonzero(marks[1:] == 1) + 1).tolist()]
    lasts = [doc[i - 1] for i in [*firsts[1:], len(doc)]]
    return [
        {"start": doc[first].idx, "end": last.idx + len(last)}
        for first, last in zip(firsts, lasts, strict=True)
    ]


def morphs(doc: Doc) -> list[dict[str, Any]] | None:
    """None if the pipeline looks for none."""
    if (spans := get_morphs(doc)) is None:
        return None
    return [
        {
            "start": span.start_char,
            "end": span.end_char,
            "text": span.text,
            "target": span.kb_id_,
            "confidence": get_confidence(span),
        }
        for span in spans
    ]


def token_columns(doc: Doc, *, always: bool = False) -> dict[str, list[Any]]:
    """A list for each attribute that is set; none for bare tokens unless `always`.

    Lists, because a dict for each token would take longer than tagging it.
    """
    array: Any = doc.to_array(_ATTRS).T
    keys, (starts, lengths, heads) = array[:-3], array[-3:].view("int64")
    is_set = keys[1:].any(axis=1).tolist()
    polarities = polarity_column(doc)
    senses = get_senses(doc)
    if not (always or any(is_set) or polarities or senses):
        return {}
    words, *labels = decode(keys[[True, *is_set]], doc.vocab.strings)
    columns: dict[str, list[Any]] = {
        "text": words,
        "start": starts.tolist(),
        "end": (starts + lengths).tolist(),
    }
    columns.update(zip(compress(_LABELS, is_set), labels, strict=True))
    if polarities:
        columns["polarity"] = polarities
    if "dep" in columns:
        columns["head"] = (heads + np.arange(len(doc))).tolist()
    if senses:
        columns["sense"] = senses
    return columns


class RecordMaker:
    """Joins a record's fields and its annotations, losing none of either.

    moved: The new name of each field of the input that has given way so far.
    """

    def __init__(self, *, with_vectors: bool = False) -> None:
        self.with_vectors = with_vectors
        self.moved: dict[str, str] = {}

    def __call__(self, doc: Doc, record: Record) -> dict[str, Any]:
        fields, annotations = self.apart(doc, record)
        return fields | annotations

    def apart(self, doc: Doc, record: Record) -> tuple[dict[str, Any], dict[str, Any]]:
        """The record's fields and the annotations, which share no name."""
        annotations = {"ents": entities(doc, record.text)} | text_scores(doc)
        if (frames := frame_records(doc, record.text)) is not None:
            annotations["frames"] = frames
        if (found := morphs(doc)) is not None:
            annotations["morphs"] = found
        if (idioms := idiom_records(doc, record.text)) is not None:
            annotations["idioms"] = idioms
        if (sents := sentences(doc)) is not None:
            annotations["sents"] = sents
        if groups := extras.span_groups(doc, record.text, []):
            annotations["span_groups"] = groups
        if values := extras.extensions(doc):
            annotations["extensions"] = values
        for name, column in token_columns(doc).items():
            annotations[f"token_{name}"] = column
        if self.with_vectors:
            annotations |= extras.vectors(doc, idioms)
        fields = record.fields
        # The input gives way, so that predictions are always found in one place.
        if not fields.keys().isdisjoint(annotations):
            for name in filter(fields.__contains__, annotations):
                fields = self._move_aside(fields, name)
        return fields, annotations

    def _move_aside(self, fields: dict[str, Any], name: str) -> dict[str, Any]:
        new_name = name
        while new_name in fields:
            new_name = f"input_{new_name}"
        self.moved.setdefault(name, new_name)
        return {new_name if key == name else key: v for key, v in fields.items()}
