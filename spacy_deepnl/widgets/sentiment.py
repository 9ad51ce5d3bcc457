"""A text's class scores, and each word's polarity."""

from bisect import bisect_left
from typing import Any

from markupsafe import Markup
from spacy.tokens import Doc
from traitlets import Dict, Instance

from spacy_deepnl.corpus.classes import NEGATIVE, POSITIVE
from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.pipeline.polarity import has_polarity, token_polarities
from spacy_deepnl.render import markup
from spacy_deepnl.render.markup import bar, columns, muted, section, table
from spacy_deepnl.render.sentiment import polarity_column
from spacy_deepnl.render.text import FAINTEST_POLARITY, marked_text, polar_text
from spacy_deepnl.widgets.explorer import Row
from spacy_deepnl.widgets.pages import TextExplorer
from spacy_deepnl.widgets.pipes import Runner, find_pipe, lacks
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

EXAMPLE = "The room was lovely and the staff were kind, but the food was not good."
STRONGEST = 4
COLOURS = {POSITIVE: markup.BLUE, NEGATIVE: markup.RED}


class SentimentExplorer(TextExplorer):
    """scores: The probability of each class, for the whole text, which `doc` holds."""

    title = "Sentiment"
    doc = Instance(Doc, allow_none=True)
    scores: Any = Dict()

    def __init__(self, pipeline: Pipeline, text: str | None = None) -> None:
        self.nlp = load_pipeline(pipeline)
        super().__init__(EXAMPLE * (self.nlp.lang == "en") if text is None else text)
        self._pipe = find_pipe(self.nlp, "deepnl_sentiment")
        if self._pipe is None:
            command = 'spacy_deepnl.train("sentiment", ...)'
            self._open_empty(lacks(self.nlp, "sentiment component", command))
            return
        self._run, self._view = Runner(self.nlp, self._pipe), View()
        self._open([self._text_box()], [self._view])

    def table(self) -> list[Row]:
        """A row for each token, with its `polarity`."""
        if self.doc is None:
            return []
        polarities = polarity_column(self.doc) or [None] * len(self.doc)
        return [
            {"text": t.text, "start": t.idx, "end": t.idx + len(t), "polarity": value}
            for t, value in zip(self.doc, polarities, strict=True)
        ]

    def _give_up(self, reason: str) -> None:
        super()._give_up(reason)
        self.doc, self.scores = None, {}

    def _draw(self) -> None:
        page, pipe = self._page_text(), self._pipe
        self.doc = self._run(self.text)
        self.scores = {name: self.doc.cats[pipe.prefix + name] for name in pipe.labels}
        bars = [
            (name, bar(score, colour=COLOURS.get(name, markup.GREY)))
            for name, score in self.scores.items()
        ]
        scores = section("The whole text", table([], bars))
        if not has_polarity(self.doc):
            why = muted("Words have polarities only if the classes include both signs.")
            self._view.show(self._pager(), marked_text(page, []), why, scores)
            return
        text = whole_characters(self.text)
        starts, lengths = self.doc.to_array(["IDX", "LENGTH"]).T
        bounds = self._bounds[self.page :][:2]
        shown = slice(*(bisect_left(starts, bound) for bound in bounds))
        tokens = {
            "start": starts[shown].tolist(),
            "end": (starts + lengths)[shown].tolist(),
            "polarity": token_polarities(self.doc)[shown],
        }
        words = {text[a:b]: v or 0 for a, b, v in zip(*tokens.values(), strict=True)}
        self._view.show(
            section("", self._pager(), polar_text(text, tokens)),
            columns(scores, _strongest(words, POSITIVE), _strongest(words, NEGATIVE)),
        )


def _strongest(words: dict[str, float], kind: str) -> Markup:
    sign = 1 if kind == POSITIVE else -1
    ranked = sorted(words.items(), key=lambda item: -sign * item[1])[:STRONGEST]
    rows = [
        (word, bar(abs(value), f"{value:+.2f}", COLOURS[kind]))
        for word, value in ranked
        if sign * value >= FAINTEST_POLARITY
    ]
    key = markup.tag("span", kind, css=f"dn-{kind}", style="--dn-share:30%")
    return section("Most " + key + " words", table([], rows) if rows else muted("None"))
