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

from spacy_deepnl.render.markup import columns, tag, text_width

Spec = dict[str, Any]
Rows = Sequence[Mapping[str, Any]]

_LABEL_EM, _LABEL_GAP, _LABEL_HEIGHT = 11, 10, 16  # pixels
_LEAST_ZOOM = 0.75  # a narrow map counts as zoomed out, and its `room` stops here


def map_chart() -> Spec:
    """Rows have `word`, `x` and `y` from -1 to 1, `colour`, `shape`, `size`,
    `is_query` and `label_zoom`."""
    return _read("map")


def timeline_chart(has_dates: bool) -> Spec:
    """Rows have `series`, `x` and the share `y`. A date is milliseconds since 1970."""
    spec = _read("lines")
    spec["scales"][0]["type"] = "utc" if has_dates else "linear"
    spec["axes"][1]["format"] = ".0%"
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
    spec = _read("lines")
    spec["axes"][0].update(title="words trained on", format="~s")
    spec["scales"][1]["zero"] = False
    return columns(*(to_svg(spec, points) for points in lines.values()))


def label_zooms(words: Sequence[str], places: NDArray[Any]) -> list[float]:
    """For each word of a map, the zoom from which its label covers no other that
    is shown. Earlier words have the first claim."""
    spec = map_chart()
    x, y = (places * [spec["width"] / 2, spec["height"] / 2]).T
    half = np.array([text_width(word) for word in words]) * _LABEL_EM / 2
    half[0] *= 1.4  # a query is written larger
    across = (half[:, None] + half + _LABEL_GAP) / (abs(x[:, None] - x) + 1e-3)
    parting = np.minimum(across, _LABEL_HEIGHT / (abs(y[:, None] - y) + 1e-3))
    zooms, needed = np.zeros(len(words)), np.full(len(words), _LEAST_ZOOM)
    for _ in words:
        i = needed.argmin()
        zooms[i], needed[i] = needed[i], np.inf
        np.maximum(needed, parting[i].clip(zooms[i]), out=needed)
    return zooms.round(2).tolist()


def _read(name: str) -> Spec:
    return json.loads(files(__package__).joinpath(f"{name}.vg.json").read_bytes())
