"""Neighbours, analogies and maps of one or two sets of word vectors."""

from collections.abc import Container, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from ipywidgets import Checkbox, Dropdown, Text
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.vectors import Vectors
from traitlets import Bool, Enum, List, Unicode, observe

from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.polarity import token_polarities
from spacy_deepnl.render.sentiment import rounded_all
from spacy_deepnl.vectors.files import names_vector_files
from spacy_deepnl.vectors.table import WordVectors
from spacy_deepnl.widgets.completion import Completer
from spacy_deepnl.widgets.explorer import Explorer, Row, row, set_shown
from spacy_deepnl.widgets.pipes import find_pipe
from spacy_deepnl.widgets.views import View
from spacy_deepnl.widgets.word_map import Query, WordMap
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

COMPARED_WORDS = 20_000  # the first, which are looked up in a sentiment component


class VectorExplorer(Explorer):
    """With `minus` and `plus`, it answers the analogy `word - minus + plus`.

    source, other: A WordVectors, or anything that it takes. By default, `other` is the
        sentiment component's own vectors.
    sentiment: A pipeline that gives words their polarities; by default, `source`.
    names: What to call the two sets.
    points: The mapped words, as records.
    """

    title = "Vectors"
    word = Unicode().tag(input=True)
    minus = Unicode().tag(input=True)
    plus = Unicode().tag(input=True)
    colour = Enum(["cluster", "polarity"], "cluster").tag(input=True)
    compare = Bool().tag(input=True)
    points: Any = List()

    def __init__(
        self,
        source: Any,
        other: Any = None,
        *,
        sentiment: Pipeline | None = None,
        names: tuple[str, str] | None = None,
        word: str = "",
    ) -> None:
        super().__init__()
        self._typed_in = "word"
        self.word, self.compare = word, other is not None
        source = _opened(source)
        nlp = source if sentiment is None else load_pipeline(sentiment)
        pipe = find_pipe(nlp, "deepnl_sentiment") if isinstance(nlp, Language) else None
        try:
            sets = [_read(each) for each in (source, other) if each is not None]
        except InputError as error:
            self._open_empty(str(error))
            return
        words = _plain_first(sets[0].words_by_key)
        if other is None and pipe is not None:
            sets += _sentiment_vectors(pipe, words[:COMPARED_WORDS])
            names = names or ("Plain", "Sentiment")
        is_polar = pipe is not None and {"positive", "negative"} <= set(pipe.labels)
        polarities = partial(_polarities, pipe) if is_polar else None
        self._names = names or ("First", "Second")
        dull = nlp.Defaults.stop_words if isinstance(nlp, Language) else set()
        self._maps = [
            WordMap(each, _plain_first(each.words_by_key, dull), polarities)
            for each in sets
        ]
        self._is_polar, self._completer = is_polar, Completer(words)
        self._suggestions = View()

        controls = [
            self._control(Text, "word", "Word", flex="2 1 170px", placeholder="Search"),
            self._control(Text, "minus", "minus", flex="1 1 130px"),
            self._control(Text, "plus", "plus", flex="1 1 130px"),
        ]
        if is_polar:
            options = ["cluster", "polarity"]
            controls.append(
                self._control(Dropdown, "colour", "Colour", options=options)
            )
        if len(sets) > 1:
            controls.append(self._control(Checkbox, "compare", "Compare", indent=False))
        panels = row(*(panel.widget for panel in self._maps))
        self._open([row(*controls), self._suggestions], [panels])

    @observe("word", "minus", "plus")
    def _note_field(self, change: Any) -> None:
        self._typed_in = change.name

    def _on_word(self, word: str) -> None:
        self.minus, self.plus, self.word = "", "", word
        self._typed_in = "word"

    def _on_complete(self, word: str) -> None:
        setattr(self, self._typed_in, word)

    def _draw(self) -> None:
        typed = (whole_characters(getattr(self, f)).strip() for f in Query._fields)
        query = Query(*typed)
        self._suggestions.show(self._completer.buttons(getattr(query, self._typed_in)))
        if any(query[1:]) and not all(query):
            self.message = (
                "An analogy takes three words, as in king minus man plus woman."
            )
            query = Query(query.word)
        if self.colour == "polarity" and not self._is_polar:
            self.message = "Polarities need a pipeline with sentiment, as `sentiment=`."
            self.colour = "cluster"
        shown = self._maps if self.compare else self._maps[:1]
        for panel, name in zip(self._maps, self._names, strict=False):
            set_shown(panel.widget, panel in shown)
            panel.name = name * (len(shown) > 1)
        rows: list[Row] = []
        points: list[Row] = []
        for panel in shown:
            panel.show(query, self.colour == "polarity", len(shown))
            named = {"vectors": panel.name} if panel.name else {}
            rows += [named | found for found in panel.found]
            points += [named | point for point in panel.points]
        self._rows, self.points = rows, points
        for word in filter(None, query):
            if not any(word in panel.vectors for panel in shown):
                self.message = (
                    f"“{word}” has no vector. Keep typing, or pick a word above."
                )


def _opened(source: Any) -> Any:
    """A pipeline's name or folder is loaded, for its sentiment component. Its vectors
    can be read even if that fails."""
    if isinstance(source, str | PathLike) and not names_vector_files(source):
        with suppress(InputError):
            return load_pipeline(source)
    return source


def _read(source: Any) -> WordVectors:
    return source if isinstance(source, WordVectors) else WordVectors(source)


def _plain_first(words: list[str], dull: Container[str] = ()) -> list[str]:
    """Numbers, punctuation and stop words are the most frequent, and least telling."""
    return sorted(
        words, key=lambda w: w.lower() in dull or not w.replace(" ", "").isalpha()
    )


def _polarities(pipe: Any, words: Sequence[str]) -> list[float]:
    """Each word as a text of its own, so that none negates the next."""
    docs = pipe.pipe(Doc(pipe.vocab, words=word.split() or [word]) for word in words)
    totals = np.array([sum(filter(None, token_polarities(doc))) for doc in docs], float)
    return rounded_all(totals.clip(-1, 1))


def _sentiment_vectors(pipe: Any, words: list[str]) -> list[WordVectors]:
    """Of those words that the component has vectors for; empty if there are none."""
    words = [word for word in words if not word.isspace()]
    table = np.array([t._.sentiment_vector for t in pipe(Doc(pipe.vocab, words=words))])
    known = np.flatnonzero(table.any(axis=1)).tolist()
    keys = [words[i] for i in known]
    vectors = Vectors(strings=StringStore(keys), data=table[known], keys=keys)
    return [WordVectors(vectors)] if keys else []
