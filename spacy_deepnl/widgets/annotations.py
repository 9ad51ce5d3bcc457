"""Tags, entities, the parse and role frames of a text."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ipywidgets import Dropdown, FloatSlider
from markupsafe import Markup
from spacy.tokens import Doc, Span
from traitlets import Enum, Float, Instance, Int, List

from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.pipeline.frames import get_frames
from spacy_deepnl.render import text as draw
from spacy_deepnl.render.markup import EMPTY, bar, columns, muted, note, section, table
from spacy_deepnl.render.records import entities, token_columns
from spacy_deepnl.render.trees import parse_tree
from spacy_deepnl.widgets.alternatives import Alternatives, annotate_with_alternatives
from spacy_deepnl.widgets.explorer import Row, row, set_shown
from spacy_deepnl.widgets.pages import TextExplorer
from spacy_deepnl.widgets.pipes import lacks
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

EXAMPLE = "Maria Jones moved to Chicago and joined the Red Cross."
TAG_SETS = {
    "Universal": "pos",
    "Fine-grained": "tag",
    "Lemmas": "lemma",
    "None": "none",
}


class AnnotationExplorer(TextExplorer):
    """Type a text, and click a word for the labels that it could have had.

    token: The clicked word's index in `doc`, which is the page that is shown.
    entities, alternatives: Records, with offsets in the whole text.
    """

    title = "Annotations"
    min_confidence = Float(0, min=0, max=1).tag(input=True)
    tags = Enum(list(TAG_SETS.values()), "pos").tag(input=True)
    token = Int(None, allow_none=True).tag(input=True)
    doc = Instance(Doc, allow_none=True)
    entities: Any = List()
    alternatives: Any = List()

    def __init__(self, pipeline: Pipeline, text: str | None = None) -> None:
        self.nlp = load_pipeline(pipeline)
        super().__init__(EXAMPLE * (self.nlp.lang == "en") if text is None else text)
        self._annotated: tuple[int, str] | None = None
        self._chances: dict[str, Alternatives] = {}
        if not self.nlp.pipe_names:
            self._open_empty(lacks(self.nlp, "components", "spacy_deepnl.train"))
            return
        self._view = View()
        slider = {"max": 1, "step": 0.01, "readout_format": ".0%", "flex": "0 1 380px"}
        self._slider = self._control(
            FloatSlider, "min_confidence", "Least confidence", **slider
        )
        self._choice = self._control(Dropdown, "tags", "Under words", options=TAG_SETS)
        settings = row(self._slider, self._choice)
        self._open([self._text_box(), settings], [self._view])

    def table(self) -> list[Row]:
        """A row for each token of every page."""
        if self.doc is None:
            return []
        rows: list[Row] = []
        text = whole_characters(self.text)
        for first, last in pairwise(self._bounds):
            doc = self.nlp(text[first:last])
            tokens = token_columns(doc, always=True)
            tokens["entity"] = [token.ent_type_ or None for token in doc]
            if "head" in tokens:
                tokens["head"] = [head + len(rows) for head in tokens["head"]]
            for values in zip(*tokens.values(), strict=True):
                rows.append(_moved(dict(zip(tokens, values, strict=True)), first))
        return rows

    def _on_token(self, index: str) -> None:
        self.token = None if self.token == int(index) else int(index)

    def _give_up(self, reason: str) -> None:
        super()._give_up(reason)
        self.doc, self._annotated, self.entities, self.alternatives = None, None, [], []

    def _draw(self) -> None:
        text, first = self._page_text(), self._bounds[self.page]
        if (first, text) != self._annotated:
            self.doc, self._chances = annotate_with_alternatives(self.nlp, text)
            self._annotated, self.token = (first, text), None
        doc, least = self.doc, self.min_confidence
        assert doc is not None
        if self.token is not None and not 0 <= self.token < len(doc):
            self.token = None
        found = entities(doc, text)
        self.entities = [_moved(e, first) for e in found if draw.is_sure(e, least)]
        tokens = token_columns(doc, always=True)
        tags = tokens.get(self.tags) or (self.tags == "pos" and tokens.get("tag")) or []
        has_tags = any(doc.has_annotation(name) for name in ("POS", "TAG", "LEMMA"))
        set_shown(self._choice, has_tags)
        set_shown(self._slider, doc.has_annotation("ENT_IOB"))
        marks = draw.doc_marks(doc, text, least)
        words = draw.tagged_words(
            tokens, tags, marks, clickable=True, selected=self.token
        )
        hidden = len(found) - len(self.entities)
        hint = f"{hidden} of {len(found)} entities hidden. " * bool(hidden)
        if self._chances and self.token is None:
            hint += "Click a word for its alternatives."

        typed = bisect_right(tokens["start"], self._edited - first) - 1
        is_here = 0 <= self._edited - first <= len(text)
        focus = typed * is_here if self.token is None else self.token
        structure = _structure(doc, text, focus, self.token)
        page = section("", self._pager(), words, muted(hint))
        self._view.show(page, self._alternatives(doc), *structure)

    def _alternatives(self, doc: Doc) -> Markup:
        if self.token is None:
            self.alternatives = []
            return EMPTY
        token = doc[self.token]
        place = token.idx, token.idx + len(token)
        found = {name: chances.of(*place) for name, chances in self._chances.items()}
        self.alternatives = [
            {"component": name, "label": label, "probability": chance}
            for name, pairs in found.items()
            for label, chance in pairs
        ]
        if not self.alternatives:
            return note(f"No component gives probabilities for “{token.text}”.")
        tables = (
            table([name, ""], [(label, bar(chance)) for label, chance in pairs])
            for name, pairs in found.items()
            if pairs
        )
        return section(f"Alternatives for “{token.text}”", columns(*tables))


def _structure(
    doc: Doc, text: str, focus: int, clicked: int | None
) -> Iterator[Markup]:
    """The roles and the parse of the sentence that has the token `focus`."""
    sentence: Span = doc[focus].sent if doc.has_annotation("SENT_START") else doc[:]
    which = muted(
        " of the sentence last clicked or typed in" * (len(sentence) < len(doc))
    )
    if doc.has_annotation("DEP"):
        yield section("Parse" + which, parse_tree(sentence, clicked))
    inside = range(sentence.start, sentence.end)
    if frames := [f for f in get_frames(doc) or () if f.predicate.start in inside]:
        yield section("Roles" + which, draw.role_frames(frames, text))


def _moved(record: Row, by: int) -> Row:
    return record | {"start": record["start"] + by, "end": record["end"] + by}
