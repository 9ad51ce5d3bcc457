"""Annotated Docs as a static page, drawn by displaCy."""

from html import escape
from typing import Any

from spacy.displacy.render import EntityRenderer
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.render.idioms import with_idiom_marks
from spacy_deepnl.render.records import entities, morphs, token_columns
from spacy_deepnl.render.sentiment import score_summary
from spacy_deepnl.render.values import other_fields

# displaCy's own page declares no encoding, and cannot be written a Doc at a time.
_HEADER = """<!DOCTYPE html>
<html lang="{lang}" dir="{direction}">
<head><meta charset="utf-8"><title>Annotations</title></head>
<body style="font-family: system-ui, sans-serif; padding: 2rem">
"""


class Page:
    """Shows entities or, from a pipeline that looks for none, senses or tags."""

    footer = "</body>\n</html>\n"

    def __init__(self, nlp: Language) -> None:
        direction = nlp.vocab.writing_system.get("direction", "ltr")
        self.header = _HEADER.format(lang=nlp.lang, direction=direction)
        self._renderer = EntityRenderer()
        self._renderer.direction = direction

    def figure(self, doc: Doc, record: Record) -> str:
        marks = _entities(doc, record) if doc.has_annotation("ENT_IOB") else _tags(doc)
        marks = _with_morphs(marks, doc)
        marks = with_idiom_marks(doc, marks)
        # displaCy escapes the text, but not the labels.
        marks = [{**mark, "label": escape(mark["label"])} for mark in marks]
        body = self._renderer.render_ents(record.text, marks, title=None)
        fields = ", ".join(f"{k}: {v}" for k, v in other_fields(record).items())
        fields = "; ".join(filter(None, [fields, score_summary(doc)]))
        caption = f"<figcaption><small>{escape(fields)}</small></figcaption>"
        return f"<figure>{caption if fields else ''}{body}</figure>\n"


def _entities(doc: Doc, record: Record) -> list[dict[str, Any]]:
    marks = entities(doc, record.text)
    for mark in marks:
        if mark["confidence"] is not None:
            # The slot after the label; the label itself chooses the colour.
            mark["params"] = {"kb_link": f" {mark['confidence']:.0%}"}
    return marks


def _tags(doc: Doc) -> list[dict[str, Any]]:
    columns = token_columns(doc, always=True)
    tags = columns.get("sense") or columns.get("pos") or columns.get("tag") or []
    return [
        {"start": start, "end": end, "label": tag}
        for start, end, tag in zip(columns["start"], columns["end"], tags, strict=False)
        if tag
    ]


def _with_morphs(marks: list[dict[str, Any]], doc: Doc) -> list[dict[str, Any]]:
    """displaCy cannot nest marks, so a morph takes the place of those under it."""
    found = [
        {**morph, "label": f"= {morph['target']} {morph['confidence']:.0%}"}
        for morph in morphs(doc) or ()
    ]
    taken = {i for morph in found for i in range(morph["start"], morph["end"])}
    free = [m for m in marks if taken.isdisjoint(range(m["start"], m["end"]))]
    return sorted(free + found, key=lambda mark: mark["start"])
