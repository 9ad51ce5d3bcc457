"""What a nickname may stand for, and why."""

from pathlib import Path
from typing import Any

import numpy as np
from ipywidgets import Dropdown, Text
from markupsafe import Markup
from traitlets import Dict, List, Unicode, observe

from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.files import InputError, StrPath
from spacy_deepnl.render.charts import timeline_chart
from spacy_deepnl.render.markup import (
    ORANGE,
    SKY,
    bar,
    button,
    chips,
    columns,
    muted,
    section,
    table,
)
from spacy_deepnl.render.text import in_context
from spacy_deepnl.widgets.explorer import Explorer, Row, row, sized
from spacy_deepnl.widgets.pipes import find_pipe, lacks
from spacy_deepnl.widgets.posts import Posts
from spacy_deepnl.widgets.views import Chart, View
from spacy_deepnl.workflows.morph_saving import save_decisions
from spacy_deepnl.workflows.morphs import FACTORY
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

CANDIDATES, TERMS = 6, 14


class MorphExplorer(Explorer):
    """A morph is a nickname. Confirming or rejecting changes the pipeline at once.

    corpus: Posts to take examples from, as `resolve_morphs` takes them.
    reading: Their encoding and text_column.
    target: The candidate that `evidence`, from `pipe.explain`, is about.
    posts: The examples that are shown, as records.
    rejected: The morph's rejected targets.
    """

    title = "Morphs"
    morph = Unicode().tag(input=True)
    target = Unicode().tag(input=True)
    path = Unicode("my-morphs")
    evidence: Any = Dict()
    posts: Any = List()
    rejected: Any = List()

    def __init__(self, pipeline: Pipeline, corpus: Any = None, **reading: Any) -> None:
        super().__init__()
        self.nlp = load_pipeline(pipeline)
        self._pipe = find_pipe(self.nlp, FACTORY)
        try:
            if self._pipe is None:
                command = "spacy_deepnl.resolve_morphs"
                raise InputError(lacks(self.nlp, "morph resolver", command))
            known = [r for r in self._pipe.table() if r["status"] != "too rare"]
            listed = [r["morph"] for r in known or self._pipe.discover()]
            self._posts = None if corpus is None else Posts(corpus, **reading)
        except InputError as error:
            self._open_empty(str(error))
            return
        self.path = str(self.nlp.path or self.path)
        self.morph = listed[0] if listed else ""
        self._choice = Dropdown(options=listed, value=self.morph or None)
        self._choice.description = "Morph" if known else "Proposed"
        self._choice.style.description_width = "initial"
        self._choice.observe(self._pick, "value")
        self._ranking, self._signals, self._terms = View(), View(), View()
        self._examples, self._rejections = View(), View()
        periods = self._pipe.index.periods
        self._has_dates = bool(periods) and isinstance(periods[0], str)
        self._timelines = Chart(timeline_chart(self._has_dates))
        typed = self._control(Text, "morph", "or any term", flex="0 1 280px")
        path = self._control(Text, "path", "Folder", flex="0 1 420px")
        self._open(
            [row(self._choice, typed), self._rejections],
            [
                row(
                    sized(self._ranking, "3 1 380px"), sized(self._signals, "2 1 240px")
                ),
                row(
                    sized(self._timelines, "3 1 380px"), sized(self._terms, "2 1 240px")
                ),
                self._examples,
            ],
            [row(path, self._button("Save pipeline", "save"))],
        )

    def save(self, folder: StrPath) -> None:
        """Write the decisions to the pipeline's folder, or all of it to a new one."""
        save_decisions(self.nlp, self._pipe, folder)

    def _pick(self, change: Any) -> None:
        if change.new is not None:
            self.morph = change.new

    @observe("morph")
    def _start_over(self, _: object) -> None:
        with self._quietly():
            self.target = ""

    def _on_target(self, target: str) -> None:
        self.target = target

    def _on_confirm(self, target: str) -> None:
        is_undone = self._pipe.decisions(self._typed())[0] == target
        (self._pipe.undo if is_undone else self._pipe.confirm)(self._typed(), target)
        self.target = target

    def _on_reject(self, target: str) -> None:
        self._pipe.reject(self._typed(), target)
        self.target = ""

    def _on_undo(self, target: str) -> None:
        self._pipe.undo(self._typed(), target)
        self.target = target

    def _on_save(self, _: str) -> str:
        if not self.path.strip():
            return "Name a folder to save the pipeline in."
        self.save(folder := Path(self.path.strip()).expanduser())
        return f"Saved to {folder}."

    def _typed(self) -> str:
        return whole_characters(self.morph).strip()

    def _give_up(self, reason: str) -> None:
        super()._give_up(reason)
        self.evidence, self.posts = {}, []

    def _draw(self) -> None:
        morph, pipe = self._typed(), self._pipe
        self._choice.value = self.morph if self.morph in self._choice.options else None
        confirmed, self.rejected = pipe.decisions(morph) if morph else (None, [])
        self._draw_rejections()
        if not morph:
            raise InputError("Pick a morph, or type any term of the corpus.")
        if not (ranked := pipe.rank(morph, CANDIDATES)):
            raise InputError(f"No candidate is left for “{morph}”.")
        self._rows = [
            {
                "morph": morph,
                "target": name,
                "score": score,
                "confirmed": name == confirmed,
            }
            for name, score in ranked
        ]
        self.target = self.target or ranked[0][0]
        caution = muted("These are guesses about wording, not facts about people.")
        heading = f"Candidates for {morph}"
        self._ranking.show(
            section(heading, table([], map(self._line, self._rows)), caution)
        )
        try:
            self.evidence = pipe.explain(morph, self.target)
        except InputError:  # a pair may be confirmed without being in the corpus
            self.evidence = {}
        self._draw_evidence(morph)
        self._draw_posts(morph)

    def _draw_rejections(self) -> None:
        undo = [button("undo", n, n, css="dn-chip") + " " for n in self.rejected]
        self._rejections.show(muted("Rejected; click to undo: ") * bool(undo), *undo)

    def _line(self, found: Row) -> list[Markup]:
        name, is_confirmed = found["target"], found["confirmed"]
        word = "Confirmed" if is_confirmed else "Confirm"
        confirm = button("confirm", name, word, pressed=is_confirmed, css="dn-button")
        return [
            button("target", name, name, pressed=name == self.target),
            bar(found["score"]),
            confirm + " " + button("reject", name, "Reject", css="dn-button"),
        ]

    def _draw_evidence(self, morph: str) -> None:
        evidence, why = self.evidence, f"Why {self.target}"
        signals = [(s["signal"], bar(s["share"])) for s in evidence.get("signals", ())]
        none = muted("The corpus has no evidence for this pair.")
        self._signals.show(section(why, table([], signals) if signals else none))
        terms = [item["term"] for item in evidence.get("shared_terms", ())][:TERMS]
        self._terms.show(
            section("Shared context", chips(terms) if terms else muted("None"))
        )
        periods, points = evidence.get("timelines", ()), []
        # As shares, since a name is often used a hundred times as much as its morph.
        for key, name in (("morph", morph), ("target", self.target)):
            total = sum(period[key] for period in periods)
            series = f"{name}: share of {total:,} uses"
            points += [
                {"series": series, "x": self._x(p["time"]), "y": p[key] / (total or 1)}
                for p in periods
            ]
        self._timelines.show(points)

    def _x(self, time: Any) -> float:
        return (
            int(np.datetime64(time, "ms").astype("int64")) if self._has_dates else time
        )

    def _draw_posts(self, morph: str) -> None:
        if self._posts is None:
            self._examples.show(
                muted("For example posts, use explore(nlp, corpus=...).")
            )
            return
        found = {name: self._posts.examples(name) for name in (morph, self.target)}
        self.posts = [
            {"name": name, **p} for name, posts in found.items() for p in posts
        ]
        panels = []
        for colour, (name, posts) in zip((SKY, ORANGE), found.items(), strict=False):
            look = {"label": "", "colour": colour}
            lines = [[in_context(post["text"], post | look, 50)] for post in posts]
            body = table([], lines) if lines else muted("None in this corpus")
            panels.append(section(f"Posts with {name}", body))
        self._examples.show(columns(*panels))
