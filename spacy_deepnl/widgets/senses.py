"""One word in two sentences."""

from typing import Any

import numpy as np
from ipywidgets import Text
from markupsafe import Markup
from spacy.tokens import Doc, Token
from traitlets import Float, List, Unicode

from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.files import InputError
from spacy_deepnl.render.markup import (
    ORANGE,
    SKY,
    bar,
    chips,
    columns,
    muted,
    note,
    section,
    table,
)
from spacy_deepnl.render.text import in_context
from spacy_deepnl.widgets.completion import Completer
from spacy_deepnl.widgets.explorer import Explorer, Row, row
from spacy_deepnl.widgets.pipes import Runner, find_pipe, lacks
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

EXAMPLE = (
    "bank",
    "She asked the bank for a loan and paid the money into her account.",
    "They sat on the bank of the river and watched a boat on the water.",
)


class SenseExplorer(Explorer):
    """senses: All those of the word, as `pipe.senses` gives them.
    similarity: The cosine of its two sense vectors, or None.
    """

    title = "Senses"
    word = Unicode().tag(input=True)
    first = Unicode().tag(input=True)
    second = Unicode().tag(input=True)
    senses: Any = List()
    similarity = Float(None, allow_none=True)

    def __init__(
        self, pipeline: Pipeline, word: str = "", first: str = "", second: str = ""
    ) -> None:
        super().__init__()
        self.nlp = load_pipeline(pipeline)
        self._pipe = find_pipe(self.nlp, "deepnl_senses", or_disabled=True)
        if self._pipe is None:
            command = 'spacy_deepnl.train_vectors(..., method="senses")'
            self._open_empty(lacks(self.nlp, "senses", command))
            return
        try:
            known = self._pipe.words
        except ValueError as error:
            self._open_empty(str(error))
            return
        if not (word or first or second) and EXAMPLE[0] in known:
            word, first, second = EXAMPLE
        self.word, self.first, self.second = word, first, second
        self._completer, self._suggestions, self._view = (
            Completer(known),
            View(),
            View(),
        )
        self._described: str | None = None
        self._runs = [Runner(self.nlp, self._pipe) for _ in range(2)]
        controls = [
            row(
                self._control(Text, "word", "Word", flex="0 1 240px"), self._suggestions
            ),
            self._control(Text, "first", "Sentence 1"),
            self._control(Text, "second", "Sentence 2"),
        ]
        self._open(controls, [self._view])

    def _on_complete(self, word: str) -> None:
        self.word = word

    def _give_up(self, reason: str) -> None:
        super()._give_up(reason)
        self.senses, self.similarity, self._described = [], None, None

    def _draw(self) -> None:
        word = whole_characters(self.word).strip()
        self._suggestions.show(self._completer.buttons(word))
        if not word:
            raise InputError("Type a word, or pick one.")
        if word != self._described:
            self.senses, self._described = self._pipe.senses(word), word
        if not self.senses:
            raise InputError(
                f"“{word}” has no senses. Pick a word above, or teach them with "
                "add_senses."
            )
        texts = self.first, self.second
        uses = [
            _first_use(run(text), word)
            for run, text in zip(self._runs, texts, strict=True)
        ]
        nearest = {sense["sense"]: sense["words"] for sense in self.senses}
        self._rows = [
            {
                "sentence": text,
                "sense": use._.sense,
                "words": nearest.get(use._.sense, []),
            }
            if use is not None
            else {"sentence": text, "sense": None, "words": []}
            for text, use in zip(texts, uses, strict=True)
        ]
        vectors = [use._.sense_vector for use in uses if use is not None]
        self.similarity = float(np.dot(*vectors)) if len(vectors) == 2 else None
        panels = (
            section(f"Sentence {number}", _panel(word, use, found, self._rows[0]))
            for number, use, found in zip((1, 2), uses, self._rows, strict=True)
        )
        listed = [(s["sense"], bar(s["share"]), chips(s["words"])) for s in self.senses]
        self._view.show(
            columns(*panels),
            self._verdict(),
            section(
                "",
                table(
                    ["Sense", "Share of uses", "Nearest words"],
                    listed,
                    css="dn-table dn-list",
                ),
            ),
        )

    def _verdict(self) -> Any:
        if self.similarity is None:
            return ""
        is_same = self._rows[0]["sense"] == self._rows[1]["sense"]
        verdict = "The same sense" if is_same else "Different senses"
        return note(f"{verdict}. The two uses have a cosine of {self.similarity:.2f}.")


def _first_use(doc: Doc, word: str) -> Token | None:
    key = doc.vocab.strings[word.lower()]
    found = np.flatnonzero(doc.to_array("LOWER") == np.uint64(key))
    return doc[int(found[0])] if len(found) else None


def _panel(word: str, use: Token | None, found: Row, first: Row) -> Markup:
    if use is None:
        return muted(f"Type a sentence that has the word “{word}”.")
    mark = {"start": use.idx, "end": use.idx + len(use), "label": found["sense"] or ""}
    mark["colour"] = SKY if found["sense"] == first["sense"] else ORANGE
    text = whole_characters(found["sentence"])
    return in_context(text, mark, 100) + chips(found["words"])
