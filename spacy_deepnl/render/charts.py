"""Vega charts. The same specification is drawn live in a notebook, and here as SVG.

Each reads its data from the table `rows`.
"""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from spacy_deepnl.render.markup import columns, tag
from spacy_deepnl.render.text import text_width

Spec = dict[str, Any]
Rows = Sequence[Mapping[str, Any]]

_LABEL_EM, _LABEL_GAP, _LABEL_HEIGHT = 11, 10, 16  # pixels


def map_chart() -> Spec:
    """Rows have `word`, `x` and `y` from -1 to 1, `colour`, `shape`, `size`,
    `is_query` and `label_zoom`."""
    return _read("map")


def line_chart(x_title: str, *, dates: bool = False, from_zero: bool = True) -> Spec:
    """Rows have `series`, `x` and `y`. A date is in milliseconds since 1970."""
    spec = _read("lines")
    spec["axes"][0].update({} if dates else {"title": x_title, "format": "~s"})
    spec["scales"][0]["type"] = "utc" if dates else "linear"
    spec["scales"][1]["zero"] = from_zero
    return spec


def to_svg(spec: Spec, rows: Rows, css: str = "") -> Markup:
    import vl_convert  # of the extra `notebook`

    data = [{"name": "rows", "values": list(rows)}, *spec["data"][1:]]
    drawing = vl_convert.vega_to_svg(spec | {"data": data}, allowed_base_urls=[])
    return tag("div", Markup(drawing), css=f"dn-chart {css}".strip())


def training_curves(history: Rows) -> Markup:
    """history: Rows of `series`, `words` and `value`."""
    lines: dict[str, list[dict[str, Any]]] = {}
    for row in history:
        point = {"series": row["series"], "x": row["words"], "y": row["value"]}
        lines.setdefault(row["series"], []).append(point)
    spec = line_chart("words trained on", from_zero=False)
    return columns(*(to_svg(spec, points) for points in lines.values()))


def label_zooms(words: Sequence[str], places: NDArray[Any]) -> list[float]:
    """For each word of a map, the zoom from which its label covers no earlier one."""
    spec = map_chart()
    x, y = (places * [spec["width"] / 2, spec["height"] / 2]).T
    half = np.array([text_width(word) for word in words]) * _LABEL_EM / 2
    half[0] *= 1.4  # a query is written larger
    across = (half[:, None] + half + _LABEL_GAP) / (abs(x[:, None] - x) + 1e-3)
    parting = np.minimum(across, _LABEL_HEIGHT / (abs(y[:, None] - y) + 1e-3))
    zooms = np.zeros(len(words))
    for i in range(1, len(words)):
        earlier = parting[i, :i]
        zooms[i] = earlier.max(initial=0, where=earlier > zooms[:i])
    return zooms.round(2).tolist()


def _read(name: str) -> Spec:
    return json.loads(files(__package__).joinpath(f"{name}.vg.json").read_bytes())
