"""The two widgets that draw. All controls are ipywidgets' own."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import vl_convert
from anywidget import AnyWidget, WidgetTrait
from ipywidgets import Widget
from markupsafe import Markup
from traitlets import Dict, Unicode

from spacy_deepnl.render.charts import Rows, Spec, to_svg
from spacy_deepnl.render.markup import EMPTY, join, stylesheet


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


class _Content(Widget):  # type: ignore[misc]
    value = Unicode().tag(sync=True)


class Drawing(AnyWidget):
    """What it shows is a plain widget's value. An anywidget that a busy page takes
    two seconds to load is still drawn, but never gets another message."""

    _css = stylesheet()
    content: Any = WidgetTrait().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(content=_Content(), **traits)

    def clear(self) -> None:
        self.content.value = ""

    def to_html(self) -> Markup:
        raise NotImplementedError


class View(Drawing):
    """HTML whose buttons send their `action` and `value` as a message."""

    _esm = _script("view.js")

    def show(self, *parts: Any) -> None:
        self.content.value = str(join(parts))

    def to_html(self) -> Markup:
        return Markup(self.content.value)


class Chart(Drawing):
    """A Vega chart, hidden while it has no rows. A map's words can be clicked."""

    _esm = _script("chart.js")
    _library = Unicode().tag(sync=True)
    spec = Dict().tag(sync=True)
    css = Unicode().tag(sync=True)

    def __init__(self, spec: Spec, **traits: Any) -> None:
        super().__init__(spec=spec, _library=_vega_embed(), **traits)

    def show(self, rows: Rows) -> None:
        # As JSON, since ipywidgets is slow to search a list for buffers.
        self.content.value = json.dumps(rows, separators=(",", ":"))

    def to_html(self) -> Markup:
        rows = json.loads(self.content.value or "[]")
        return to_svg(self.spec, rows, self.css) if rows else EMPTY


@cache
def _vega_embed() -> str:
    """As one JavaScript module, from vl-convert's own copy."""
    return vl_convert.javascript_bundle("export default vegaEmbed;")
