"""One set of vectors as a map, beside a list of the nearest words."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup
from thinc.api import to_numpy

from spacy_deepnl.render import markup
from spacy_deepnl.render.charts import label_zooms, map_chart
from spacy_deepnl.render.markup import (
    BLUE,
    GREY,
    RED,
    bar,
    button,
    muted,
    section,
    table,
    tag,
)
from spacy_deepnl.vectors.clusters import k_means
from spacy_deepnl.vectors.layout import lay_out
from spacy_deepnl.vectors.table import WordVectors
from spacy_deepnl.widgets.explorer import Row, row, sized
from spacy_deepnl.widgets.views import Chart, View

FREQUENT, NEARBY, LISTED = 500, 60, 12  # words
POLAR_FROM = 0.1
_SHAPES = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down"]
_SIGNS = {
    1: (BLUE, "triangle-up"),
    -1: (RED, "triangle-down"),
    0: (GREY, "circle"),
}

Polarities = Callable[[Sequence[str]], list[float]]


class Query(NamedTuple):
    word: str = ""
    minus: str = ""
    plus: str = ""


class WordMap:
    """words: The first of them are mapped until there is a query.
    points: Each mapped `word`, with `x`, `y`, `cluster` and any `polarity`.
    found: The nearest words, each with its `similarity`.
    """

    def __init__(
        self, vectors: WordVectors, words: list[str], polarities: Polarities | None
    ) -> None:
        self.vectors, self.name, self._polarities = vectors, "", polarities
        self._chart, self._list = Chart(map_chart(), css="dn-map"), View()
        parts = sized(self._chart, "3 1 380px"), sized(self._list, "1 1 200px")
        self.widget = sized(row(*parts, align_content="flex-start"), "1 1 380px")
        self._overview = self._place(words[:FREQUENT], steps=300)
        self._add_polarities(self._overview)
        self._query = Query()
        self._nearby: list[Row] | None = None
        self.points: list[Row] = []
        self.found: list[Row] = []

    def show(self, query: Query, by_polarity: bool, sets: int) -> None:
        """While a word is unknown, as most are until typed out, the map stays.

        sets: How many maps share the width, and so the frequent words.
        """
        if unknown := [word for word in query if word and word not in self.vectors]:
            self._query, self.found = query, []
        elif query != self._query:
            self._search(query)
        self.points = self._nearby or self._overview[: FREQUENT // sets]
        if by_polarity:
            self._add_polarities(self.points)
        hint = f"No vector for “{unknown[0]}”." if unknown else _HINT
        text = self._table(by_polarity) if self.found else muted(hint)
        self._list.show(section(self._heading(query, by_polarity), text))
        has_query = self._nearby is not None
        self._chart.show(
            [
                _look(point, by_polarity, has_query and i == 0, 70 if has_query else 36)
                for i, point in enumerate(self.points)
            ]
        )

    def _search(self, query: Query) -> None:
        self._query, (word, minus, plus) = query, query
        if not word:
            self._nearby, self.found = None, []
            return
        if minus:
            found, own = self.vectors.analogy(minus, word, plus, NEARBY), []
        else:
            found, own = self.vectors.neighbours(word, NEARBY), [word]
        self.found = found[:LISTED]
        if words := [*own, *(item["word"] for item in found)]:
            self._nearby = self._place(words, steps=60)

    def _place(self, words: list[str], steps: int) -> list[Row]:
        units = to_numpy(self.vectors.unit_vectors(words))
        places = lay_out(units, steps) * [0.86, 0.86]
        count = max(1, min(len(words) // 12, 12))
        columns: dict[str, Any] = {
            "word": words,
            "x": places[:, 0].round(4).tolist(),
            "y": places[:, 1].round(4).tolist(),
            "cluster": k_means(units, count, seed=0, iterations=10)[0],
            "label_zoom": label_zooms(words, places),
        }
        values = zip(*columns.values(), strict=True)
        return [dict(zip(columns, point, strict=True)) for point in values]

    def _add_polarities(self, points: list[Row]) -> None:
        if self._polarities is not None and "polarity" not in points[-1]:
            values = self._polarities([point["word"] for point in points])
            for point, value in zip(points, values, strict=True):
                point["polarity"] = value

    def _heading(self, query: Query, by_polarity: bool) -> Markup:
        word, minus, plus = query
        what = f"Nearest to {word}" if word else f"The first {len(self.points)} words"
        what += f" \N{MINUS SIGN} {minus} + {plus}" * bool(minus)
        key = _KEY if by_polarity else markup.EMPTY
        return markup.join([self.name and f"{self.name}: ", what, key])

    def _table(self, by_polarity: bool) -> Markup:
        points = {point["word"]: point for point in self.points}
        rows = []
        for word, cosine in (item.values() for item in self.found):
            colour = _look(points[word], by_polarity, False)["colour"]
            sign = {1: " ▲", -1: " ▼", 0: ""}[by_polarity and _sign(points[word])]
            link = button("word", word, word) + muted(sign)
            rows.append((link, bar(cosine, f"{cosine:.2f}", colour)))
        return table([], rows)


_KEY = markup.join(
    " " + tag("span", sign, css="dn-key", style=f"--dn-colour:{colour}") + muted(name)
    for sign, colour, name in (("▲", BLUE, " positive"), ("▼", RED, " negative"))
)
_HINT = (
    "Search for a word, or click one. To zoom, click the map and scroll, or use + and "
    "\N{MINUS SIGN}. Drag to move."
)


def _sign(point: Row) -> int:
    return int(point["polarity"] >= POLAR_FROM) - int(point["polarity"] <= -POLAR_FROM)


def _look(point: Row, by_polarity: bool, is_query: bool, size: int = 0) -> Row:
    """Shapes repeat what colours say."""
    cluster = point["cluster"]
    colour, shape = (
        _SIGNS[_sign(point)]
        if by_polarity
        else (markup.COLOURS[cluster % 7], _SHAPES[cluster % len(_SHAPES)])
    )
    look = {"colour": colour, "shape": shape, "size": 220 if is_query else size}
    return point | look | {"is_query": is_query}
