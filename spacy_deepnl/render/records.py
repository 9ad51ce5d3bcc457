"""Annotated Docs as plain data, in the schema that docs/cli.md describes."""

from collections.abc import Iterator, Sequence
from typing import Any

from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.pipeline.annotations import get_confidence, get_morphs
from spacy_deepnl.render import extras
from spacy_deepnl.render.frames import frame_records
from spacy_deepnl.render.idioms import idiom_records
from spacy_deepnl.render.sentiment import class_scores, rounded
from spacy_deepnl.render.tokens import TokenTable


def entities(doc: Doc, text: str) -> list[dict[str, Any]]:
    return TokenTable([doc]).entities(0, text)


def token_columns(doc: Doc, *, always: bool = False) -> dict[str, list[Any]]:
    return TokenTable([doc]).columns(0, always=always)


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


class RecordMaker:
    """Joins records' fields and their annotations, losing none of either.

    moved: The new name of each field of the input that has given way so far.
    """

    def __init__(self, *, with_vectors: bool = False) -> None:
        self.with_vectors = with_vectors
        self.moved: dict[str, str] = {}

    def __call__(
        self, docs: Sequence[Doc], records: Sequence[Record]
    ) -> Iterator[dict[str, Any]]:
        table, extensions = TokenTable(docs), extras.stored_extensions()
        for i, (doc, (text, fields)) in enumerate(zip(docs, records, strict=True)):
            found = {"ents": table.entities(i, text)} | class_scores(doc)
            if i in table.polarities:
                found["polarity"] = rounded(table.polarities[i])
            if (sentences := table.sentences(i)) is not None:
                found["sents"] = sentences
            if doc.spans:
                found |= _spans(doc, text)
            if extensions and (values := extras.extension_values(doc, extensions)):
                found["extensions"] = values
            for name, column in table.columns(i).items():
                found[f"token_{name}"] = column
            if self.with_vectors:
                found |= extras.vectors(doc, found.get("idioms"))
            # The input gives way, so that predictions are always found in one place.
            if not fields.keys().isdisjoint(found):
                for name in filter(fields.__contains__, found):
                    fields = self._move_aside(fields, name)
            yield fields | found

    def _move_aside(self, fields: dict[str, Any], name: str) -> dict[str, Any]:
        new_name = name
        while new_name in fields:
            new_name = f"input_{new_name}"
        self.moved.setdefault(name, new_name)
        return {new_name if key == name else key: v for key, v in fields.items()}


def _spans(doc: Doc, text: str) -> dict[str, Any]:
    kinds = {
        "frames": frame_records(doc, text),
        "morphs": morphs(doc),
        "idioms": idiom_records(doc, text),
        "span_groups": extras.span_groups(doc, text) or None,
    }
    return {name: spans for name, spans in kinds.items() if spans is not None}
