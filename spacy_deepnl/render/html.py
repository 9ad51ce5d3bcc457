"""Annotated Docs as a static page, drawn as the explorers draw them."""

from markupsafe import Markup
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.pipeline.frames import get_frames
from spacy_deepnl.render import text as draw
from spacy_deepnl.render.markup import PAGE_END, join, page_start, tag
from spacy_deepnl.render.records import token_columns
from spacy_deepnl.render.sentiment import score_summary
from spacy_deepnl.render.trees import parse_tree
from spacy_deepnl.render.values import other_fields


class Page:
    """It is written a Doc at a time, and needs no script and no other file."""

    footer = PAGE_END

    def __init__(self, nlp: Language) -> None:
        direction = nlp.vocab.writing_system.get("direction", "ltr")
        self.header = page_start("Annotations", nlp.lang or "", direction)

    def figure(self, doc: Doc, record: Record) -> str:
        fields = ", ".join(f"{k}: {v}" for k, v in other_fields(record).items())
        caption = "; ".join(filter(None, [fields, score_summary(doc)]))
        views = _views(doc, record.text)
        first = views.pop(next(iter(views)))
        others = (tag("details", tag("summary", k), view) for k, view in views.items())
        heading = caption and tag("figcaption", caption)
        return f"{tag('figure', heading, first, *others)}\n"


def _views(doc: Doc, text: str) -> dict[str, Markup]:
    """At least one, the most general first."""
    tokens, marks = token_columns(doc), draw.doc_marks(doc, text)
    views = {}
    if tags := tokens.get("pos") or tokens.get("tag"):
        views["Text"] = draw.tagged_words(tokens, tags, marks)
    elif marks or tokens.keys().isdisjoint(["sense", "polarity"]):
        views["Text"] = draw.marked_text(text, marks)
    if "sense" in tokens:
        views["Senses"] = draw.tagged_words(tokens, tokens["sense"], [])
    if "polarity" in tokens:
        views["Polarity"] = draw.polar_text(text, tokens)
    if "dep" in tokens:
        views["Parse"] = join(map(parse_tree, doc.sents))
    if frames := get_frames(doc):
        views["Roles"] = draw.role_frames(frames, text)
    return views
