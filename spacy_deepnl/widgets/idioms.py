"""Reviewing a list of idioms."""

from pathlib import Path
from typing import Any

import numpy as np
from ipywidgets import Dropdown, FloatSlider, Text
from markupsafe import Markup
from spacy.tokens import Doc
from traitlets import Bool, Enum, Float, Int, List, Unicode, observe

from spacy_deepnl.files import InputError, StrPath
from spacy_deepnl.render.markup import (
    bar,
    button,
    columns,
    muted,
    pager,
    section,
    table,
    tag,
)
from spacy_deepnl.render.rows import check_table_name, write_rows
from spacy_deepnl.render.text import split_tokens
from spacy_deepnl.widgets.explorer import Row, row, sized
from spacy_deepnl.widgets.idiom_list import IdiomList
from spacy_deepnl.widgets.pages import TextExplorer
from spacy_deepnl.widgets.pipes import find_pipe, lacks
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

EXAMPLE = "All this red tape was the last straw, so she threw in the towel."
ROWS, VARIANTS = 10, 5
SHOWN = {"Above the threshold": "above", "Below it": "below", "Decided": "decided"}
COLUMNS = ["phrase", "idiomaticity", "count", "type"]
MEASURES = {
    "verdict": "By its variants",
    "vector_similarity": "Cosine with its words",
    "context_similarity": "Cosine of its contexts",
    "name_share": "Share capitalised",
    "variants_seen": "Variants that occur",
}


class IdiomExplorer(TextExplorer):
    """The list is the phrases from `threshold` up, unless a decision says otherwise.
    The pipeline changes only on `save` or `apply`.

    phrase: The one whose evidence is shown.
    tokens: Those of the page of `text`, after merging.
    """

    title = "Idioms"
    threshold = Float(min=0, max=1).tag(input=True)
    search = Unicode().tag(input=True)
    show = Enum(list(SHOWN.values()), "above").tag(input=True)
    sort_by = Enum(COLUMNS, "idiomaticity").tag(input=True)
    descending = Bool(True).tag(input=True)
    table_page = Int().tag(input=True)
    phrase = Unicode().tag(input=True)
    path = Unicode("my-idioms.csv")
    accepted: Any = List(read_only=True)
    rejected: Any = List(read_only=True)
    tokens: Any = List()

    def __init__(self, pipeline: Pipeline, text: str | None = None) -> None:
        self.nlp = load_pipeline(pipeline)
        super().__init__(EXAMPLE * (self.nlp.lang == "en") if text is None else text)
        self._numbers = np.zeros(0, "int64")
        merger = find_pipe(self.nlp, "deepnl_idiom_merger")
        if merger is None or not (merger.idioms or merger.lexicon.findings.phrases):
            self._open_empty(lacks(self.nlp, "idioms", "spacy_deepnl.find_idioms"))
            return
        self._list = IdiomList(merger)
        self.threshold = self._list.start_threshold
        self._own_files: set[Path] = set()
        self._previewed: tuple[str, bytes] | None = None
        self._note_decisions()
        self._table, self._evidence, self._preview = View(), View(), View()
        slider = {"max": 1, "step": 0.01, "flex": "1 1 300px"}
        controls = row(
            self._control(FloatSlider, "threshold", "Threshold", **slider),
            self._control(Dropdown, "show", "Show", options=SHOWN),
            self._control(Text, "search", "Search", flex="1 1 180px"),
        )
        path = self._control(Text, "path", "File", flex="0 1 320px")
        self._open(
            [controls],
            [
                row(
                    sized(self._table, "5 1 460px"), sized(self._evidence, "2 1 290px")
                ),
                self._text_box(),
                self._preview,
            ],
            [row(path, self._button("Save list", "save"))],
        )

    def table(self) -> list[Row]:
        """Every page of the table, with each phrase's `in_list`."""
        if not len(self._numbers):
            return []
        chosen = self._list.chosen(self.threshold)[self._numbers].tolist()
        rows = self._list.rows(self._numbers.tolist())
        return [r | {"in_list": c} for r, c in zip(rows, chosen, strict=True)]

    def decide(self, phrase: str, accept: bool | None) -> None:
        """None leaves the phrase to the threshold again."""
        if phrase not in self._list.numbers:
            raise InputError(f"“{phrase}” is not in the table")
        decision = 0 if accept is None else 1 if accept else -1
        self._list.decisions[self._list.numbers[phrase]] = decision
        self._note_decisions()
        self._refresh()

    def apply(self) -> dict[str, float]:
        """Give the list to the pipeline's merger. Returns it, with its scores."""
        return self._list.apply(self.threshold)

    def save(self, path: StrPath) -> int:
        """Write the list for `add_idioms`, and apply it. Returns its length."""
        check_table_name(path)
        if not (wanted := self._list.scored(self.threshold)):
            raise InputError(
                "the list is empty; lower the threshold, or accept a phrase"
            )
        rows = [{"phrase": p, "idiomaticity": round(s, 4)} for p, s in wanted.items()]
        write_rows(path, rows)
        self.apply()
        self._own_files.add(Path(path).resolve())
        return len(rows)

    @observe("threshold", "search", "show", "sort_by", "descending")
    def _start_over(self, _: object) -> None:
        with self._quietly():
            self.table_page = 0

    def _on_sort(self, column: str) -> None:
        is_same = column == self.sort_by
        self.descending = not self.descending if is_same else column in COLUMNS[1:3]
        self.sort_by = column

    def _on_page_of_table(self, step: str) -> None:
        self.table_page += int(step)

    def _on_phrase(self, number: str) -> None:
        self.phrase = self._list.phrases[int(number)]

    def _on_accept(self, number: str, accept: bool = True) -> None:
        self._on_phrase(number)
        is_undone = self._list.decisions[int(number)] == (1 if accept else -1)
        self.decide(self.phrase, None if is_undone else accept)

    def _on_reject(self, number: str) -> None:
        self._on_accept(number, accept=False)

    def _on_save(self, _: str) -> str:
        path = Path(self.path.strip()).expanduser()
        check_table_name(path)
        if path.exists() and path.resolve() not in self._own_files:
            return f"{path} exists already, and is left as it is. Choose another name."
        count = self.save(path)
        return f"Saved {count:,} idioms to {path}, and gave them to the pipeline."

    def _note_decisions(self) -> None:
        for name, decision in (("accepted", 1), ("rejected", -1)):
            numbers = np.flatnonzero(self._list.decisions == decision).tolist()
            self.set_trait(name, [self._list.phrases[i] for i in numbers])

    def _draw(self) -> None:
        idioms = self._list
        if search := self.search.strip():
            wanted = idioms.containing(search)
        elif self.show == "decided":
            wanted = idioms.decisions != 0
        else:
            wanted = (idioms.scores >= self.threshold) == (self.show == "above")
        column = self.sort_by if self.sort_by in idioms.columns else "phrase"
        order = idioms.orders[column, self.descending]
        self._numbers = order[wanted[order]]
        pages = -(-len(self._numbers) // ROWS)
        self.table_page = max(min(self.table_page, pages - 1), 0)
        shown = self._numbers[self.table_page * ROWS :][:ROWS].tolist()
        if self.phrase not in idioms.numbers:
            self.phrase = idioms.phrases[shown[0]] if shown else ""

        chosen = idioms.chosen(self.threshold)
        heading = f"{chosen.sum():,} of {len(chosen):,} phrases are in the list"
        body = self._draw_table(shown, chosen) if shown else muted("No phrase fits.")
        turning = pager(self.table_page, pages, "page_of_table")
        self._table.show(section(heading, body, turning))
        self._evidence.show(self.phrase and section(self.phrase, self._draw_evidence()))
        if not self.text.strip():
            self.tokens, self._previewed = [], None
            self._preview.show(muted("Type a text to see it before and after merging."))
        elif (state := (self._page_text(), chosen.tobytes())) != self._previewed:
            self._previewed = state
            self._draw_preview(*idioms.preview(state[0], self.threshold))

    def _draw_table(self, numbers: list[int], chosen: Any) -> Markup:
        names = self._list.columns
        arrows = {self.sort_by: " ▼" if self.descending else " ▲"}
        header = [button("sort", n, n.capitalize(), arrows.get(n, "")) for n in names]
        rows = []
        for i, found in zip(numbers, self._list.rows(numbers), strict=True):
            phrase, score = found["phrase"], self._list.scores.item(i)
            written = phrase if chosen[i] else tag("s", phrase)
            cells = [
                button("phrase", i, written, pressed=phrase == self.phrase),
                bar(score, f"{score:.2f}"),
                f"{found['count']:,}" if "count" in found else "",
                found.get("type", "added"),
            ]
            decide = (
                button(action, i, action.title(), pressed=is_set, css="dn-button") + " "
                for action, is_set in (
                    ("accept", self._list.decisions.item(i) > 0),
                    ("reject", self._list.decisions.item(i) < 0),
                )
            )
            rows.append([*cells[: len(names)], tag("span", *decide, css="dn-whole")])
        return table(
            [*header, ""], rows, numeric=[2, len(names)], css="dn-table dn-list"
        )

    def _draw_evidence(self) -> Markup:
        if (number := self._list.numbers[self.phrase]) >= self._list.judged:
            return muted("It was listed, and not judged on a corpus by find_idioms.")
        evidence = self._list.merger.lexicon.findings.evidence(number)
        measures = [
            (label, f"{value:.2f}" if isinstance(value, float) else value)
            for name, label in MEASURES.items()
            if (value := evidence.get(name)) is not None
        ]
        variants = [(v["variant"], f"{v['count']:,}") for v in evidence["variants"]]
        uses = [(tag("b", self.phrase), f"{evidence['count']:,}"), *variants[:VARIANTS]]
        return table([], measures, numeric=[1]) + table(
            ["With a word replaced", "Uses"], uses, numeric=[1]
        )

    def _draw_preview(self, marked: Doc, merged: Doc) -> None:
        self.tokens = [token.text for token in merged]
        key = self._list.merger.spans_key
        before, after = (
            section(
                title + muted(f" {len(doc):,} tokens"),
                split_tokens(doc, doc.spans[key]),
            )
            for title, doc in (("Before merging", marked), ("After", merged))
        )
        self._preview.show(self._pager(), columns(before, after))
