"""The two widgets that draw. All controls are ipywidgets' own."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import vl_convert
from anywidget import AnyWidget
from markupsafe import Markup
from traitlets import Dict, Unicode

from spacy_deepnl.render.charts import Rows, Spec, to_svg
from spacy_deepnl.render.markup import EMPTY, join, stylesheet


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


class View(AnyWidget):
    """HTML whose buttons send their `action` and `value` as a message."""

    _esm = _script("view.js")
    _css = stylesheet()
    html = Unicode().tag(sync=True)

    def show(self, *parts: Any) -> None:
        self.html = str(join(parts))

    def to_html(self) -> Markup:
        return Markup(self.html)


class Chart(AnyWidget):
    """A Vega chart, hidden while it has no rows. A map's words can be clicked."""

    _esm = _script("chart.js")
    _css = stylesheet()
    _library = Unicode().tag(sync=True)
    spec = Dict().tag(sync=True)
    css = Unicode().tag(sync=True)
    # As JSON, since ipywidgets is slow to search a list for buffers.
    rows = Unicode("[]").tag(sync=True)

    def __init__(self, spec: Spec, **traits: Any) -> None:
        super().__init__(spec=spec, _library=_vega_embed(), **traits)

    def show(self, rows: Rows) -> None:
        self.rows = json.dumps(rows, separators=(",", ":"))

    def to_html(self) -> Markup:
        rows = json.loads(self.rows)
        return to_svg(self.spec, rows, self.css) if rows else EMPTY


@cache
def _vega_embed() -> str:
    """As one JavaScript module, from vl-convert's own copy."""
    return vl_convert.javascript_bundle("export default vegaEmbed;")
