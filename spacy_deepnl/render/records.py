"""An annotated Doc as plain data, in the schema that docs/cli.md describes."""

import logging
from typing import Any

from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.pipeline.annotations import get_confidence, get_morphs
from spacy_deepnl.pipeline.sense_annotations import get_senses
from spacy_deepnl.render.frames import frame_records
from spacy_deepnl.render.idioms import idiom_records
from spacy_deepnl.render.sentiment import polarity_column, text_scores

logger = logging.getLogger(__name__)

_LABELS = ("pos", "tag", "lemma", "morph", "dep")
_ATTRS: list[Any] = [*map(str.upper, _LABELS), "ORTH", "IDX", "LENGTH", "HEAD"]


def entities(doc: Doc, text: str) -> list[dict[str, Any]]:
    """`text` is the Doc's own, which spaCy would rebuild token by token."""
    return [
        {
            "start": ent.start_char,
            "end": ent.end_char,
            "label": ent.label_,
            "text": text[ent.start_char : ent.end_char],
            "confidence": (value := get_confidence(ent)) and round(value, 4),
        }
        for ent in doc.ents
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
    *labels, words, starts, lengths, heads = array
    is_set = array[: len(labels)].any(axis=1).tolist()
    polarities = polarity_column(doc)
    senses = get_senses(doc)
    if not (always or any(is_set) or polarities or senses):
        return {}
    decode = doc.vocab.strings.__getitem__
    columns: dict[str, list[Any]] = {
        "text": list(map(decode, words.tolist())),
        "start": starts.tolist(),
        "end": (starts + lengths).tolist(),
    }
    for name, keys, wanted in zip(_LABELS, labels, is_set, strict=True):
        if wanted:
            columns[name] = list(map(decode, keys.tolist()))
    if polarities:
        columns["polarity"] = polarities
    if "dep" in columns:
        offsets = heads.astype("int64").tolist()
        columns["head"] = [i + offset for i, offset in enumerate(offsets)]
    if senses:
        columns["sense"] = senses
    return columns


class RecordMaker:
    """Joins a record's fields and its annotations, losing none of either."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def __call__(self, doc: Doc, record: Record) -> dict[str, Any]:
        annotations = {"ents": entities(doc, record.text)} | text_scores(doc)
        if (frames := frame_records(doc, record.text)) is not None:
            annotations["frames"] = frames
        if (found := morphs(doc)) is not None:
            annotations["morphs"] = found
        if (idioms := idiom_records(doc, record.text)) is not None:
            annotations["idioms"] = idioms
        for name, column in token_columns(doc).items():
            annotations[f"token_{name}"] = column
        fields = record.fields
        # The input gives way, so that predictions are always found in one place.
        for name in annotations:
            if name in fields:
                fields = self._move_aside(fields, name)
        return fields | annotations

    def _move_aside(self, fields: dict[str, Any], name: str) -> dict[str, Any]:
        new_name = name
        while new_name in fields:
            new_name = f"input_{new_name}"
        if name not in self._reported:
            self._reported.add(name)
            logger.warning("The input's field %r is kept as %r.", name, new_name)
        return {new_name if key == name else key: v for key, v in fields.items()}
