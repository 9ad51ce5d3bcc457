"""Where one or two pipelines differ from gold data."""

from collections import Counter, defaultdict
from functools import cache
from typing import Any

from ipywidgets import Dropdown
from markupsafe import Markup
from traitlets import Int, List, Tuple, Unicode, observe

from spacy_deepnl.files import InputError
from spacy_deepnl.render.markup import (
    ORANGE,
    button,
    columns,
    muted,
    pager,
    section,
    table,
)
from spacy_deepnl.render.scores import confusion_matrix, score_table
from spacy_deepnl.render.text import in_context
from spacy_deepnl.widgets.explorer import Explorer, Row, row, sized
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.decisions import (
    NOTHING,
    Comparison,
    Place,
    compare,
    label_scores,
)
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

EXAMPLES = 8  # on a page
LONGEST_SHOWN = 300  # characters of a text that is classified whole

Cell = tuple[str, str, str]  # a pipeline's name, the gold label and the predicted one


class ErrorExplorer(Explorer):
    """gold: Anything that `evaluate` takes as gold data or labelled texts.
    other: A second pipeline, to be shown beside the first.
    options: labels, other_labels, encoding, text_column and label_column.
    cell: The open cell, as a pipeline's name, the gold label and the predicted one.
    scores: Records by pipeline and label.
    """

    title = "Errors"
    task = Unicode().tag(input=True)
    cell: Any = Tuple(default_value=None, allow_none=True).tag(input=True)
    page = Int().tag(input=True)
    scores: Any = List()

    def __init__(
        self,
        pipeline: Pipeline,
        gold: Any,
        other: Pipeline | None = None,
        *,
        names: tuple[str, str] = ("First", "Second"),
        **options: Any,
    ) -> None:
        super().__init__()
        pipelines = [load_pipeline(p) for p in (pipeline, other) if p is not None]
        self._names = names if other is not None else ("Predicted",)
        try:
            if len({*names, "gold", "text", "context", "doc", "start", "end"}) < 8:
                raise InputError(f"the names {names} clash; choose two others")
            self._tasks = {
                task: _Task(task, comparison, self._names)
                for task, comparison in compare(pipelines, gold, **options).items()
            }
        except InputError as error:
            self._open_empty(str(error))
            return
        self.task = next(iter(self._tasks))
        self._scores, self._matrices, self._examples = View(), View(), View()
        choice = self._control(Dropdown, "task", "Task", options=list(self._tasks))
        matrices = sized(self._matrices, "0 1 auto" if other is None else "1 1 100%")
        details = row(matrices, sized(self._examples, "1 1 280px"))
        self._open([row(choice)], [self._scores, details])

    def table(self) -> list[Row]:
        """The open cell's examples, each with the gold's label and every pipeline's."""
        if not self.scores:
            return []
        task = self._tasks[self.task]
        return [task.example(place) for place in task.cells.get(self.cell, ())]

    @observe("task", "cell")
    def _start_over(self, change: Any) -> None:
        with self._quietly():
            self.page = 0
            if change.name == "task":
                self.cell = None

    def _on_cell(self, number: str) -> None:
        self.cell = self._tasks[self.task].numbered[int(number)]

    def _on_page(self, step: str) -> None:
        self.page += int(step)

    def _draw(self) -> None:
        task = self._tasks[self.task]
        self.cell, self.scores = self.cell or task.worst, task.scores
        self._scores.show(section("Scores by label", task.score_table))
        matrices = [task.matrix(name, self.cell) for name in self._names]
        is_pair = len(matrices) > 1
        self._matrices.show(columns(*matrices) if is_pair else matrices[0])
        places = task.cells.get(self.cell, [])
        pages = -(-len(places) // EXAMPLES)
        self.page = max(min(self.page, pages - 1), 0)
        shown = places[self.page * EXAMPLES :][:EXAMPLES]
        name, gold, guess = self.cell
        heading = f"Gold {gold}, predicted {guess}" + f" by {name}" * is_pair
        heading += muted(f" {len(places):,} in all")
        examples = table(["", *self._names] * is_pair, map(task.example_cells, shown))
        self._examples.show(section(heading, pager(self.page, pages), examples))


class _Task:
    """One task's decisions, indexed so that a click does no counting."""

    def __init__(
        self, task: str, comparison: Comparison, names: tuple[str, ...]
    ) -> None:
        self._is_whole = task == "sentiment"
        self._sides = dict(zip(names, comparison.decisions, strict=True))
        self._text = cache(lambda doc: comparison.references[doc].text)
        by_name = {name: label_scores(task, side) for name, side in self._sides.items()}
        self.scores = [
            {"pipeline": name, **row} for name, rows in by_name.items() for row in rows
        ]
        self.score_table = score_table(by_name)
        self.cells: dict[Cell, list[Place]] = defaultdict(list)
        for name, side in self._sides.items():
            for place, pair in side.items():
                self.cells[(name, *pair)].append(place)
        self.numbered = list(self.cells)
        self._numbers = {cell: i for i, cell in enumerate(self.numbered)}
        own = [cell for cell in self.cells if cell[0] == names[0]]
        self.worst = max(own, key=lambda c: (c[1] != c[2], len(self.cells[c])))
        self._labels = self._axis([row["label"] for row in self.scores])

    def matrix(self, name: str, selected: Cell) -> Markup:
        def draw(gold: str, guess: str, *children: Any, **look: Any) -> Markup:
            cell = name, gold, guess
            number = self._numbers[cell]
            return button("cell", number, *children, pressed=cell == selected, **look)

        counts = {
            c[1:]: len(places) for c, places in self.cells.items() if c[0] == name
        }
        title = "Confusions" if len(self._sides) == 1 else name
        key = muted(" gold in rows, predicted in columns")
        return section(title + key, confusion_matrix(self._labels, counts, draw))

    def example(self, place: Place) -> Row:
        text = self._text(place.doc)
        pairs = {name: side.get(place) for name, side in self._sides.items()}
        found = {
            "doc": place.doc,
            "start": place.start,
            "end": place.end,
            "text": text[place.start : place.end],
            "context": text[max(place.start - 100, 0) : place.end + 100],
            "gold": next(filter(None, pairs.values()))[0],
        }
        if place.predicate:
            found["predicate"] = text[slice(*place.predicate)]
        return found | {n: pair[1] if pair else NOTHING for n, pair in pairs.items()}

    def example_cells(self, place: Place) -> list[Any]:
        found = self.example(place)
        if self._is_whole:
            shown = found["text"][:LONGEST_SHOWN] + "…" * (place.end > LONGEST_SHOWN)
        else:
            label = f"of {found['predicate']}" if place.predicate else ""
            mark = {
                "start": place.start,
                "end": place.end,
                "label": label,
                "colour": ORANGE,
            }
            shown = in_context(self._text(place.doc), mark, 55)
        labels = [found[name] for name in self._sides]
        return [shown, *labels] if len(labels) > 1 else [shown]

    def _axis(self, by_frequency: list[str | None]) -> list[str]:
        """The labels with the most errors, so that a large tag set stays readable."""
        errors: Counter[str] = Counter()
        for (_, gold, guess), places in self.cells.items():
            for label in (gold, guess):
                errors[label] += len(places) * (gold != guess)
        kept = {label for label, _ in errors.most_common(26 // len(self._sides))}
        ordered = dict.fromkeys([*by_frequency, *errors])
        return [label for label in ordered if label in kept]
