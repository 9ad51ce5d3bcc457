"""What all explorers share: traits in, a drawing out, and a static form."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from ipywidgets import Box, Button, Layout, Textarea, VBox, Widget
from markupsafe import Markup
from traitlets import Unicode, link

from spacy_deepnl.files import StrPath, atomic_file
from spacy_deepnl.layers.blas import one_blas_thread
from spacy_deepnl.render import markup
from spacy_deepnl.widgets.views import Drawing, View

Row = dict[str, Any]


class Static:
    """For a widget that can also be shown where there is no kernel."""

    title: ClassVar[str]

    def to_html(self, path: StrPath | None = None) -> str:
        """What it shows now, with no script. With `path`, also saves it as a page."""
        body = self._static()
        if path is not None:
            with atomic_file(path) as file:
                file.writelines([markup.page_start(self.title), body, markup.PAGE_END])
        return str(markup.standalone(body))

    def _static(self) -> Markup:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = Widget._repr_mimebundle_(self, **options)
        return bundle | {"text/html": self.to_html()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Explorer(Static, VBox):  # type: ignore[misc]
    """A subclass tags the traits that a user sets with `input=True`, and draws itself
    in `_draw`. A button in one of its views calls `_on_<action>(value)`.

    message: The line of help that it shows, if any.
    """

    message = Unicode()

    def __init__(self) -> None:
        super().__init__(layout=Layout(max_width="1100px", padding="4px 0"))
        self.add_class("dn-explorer")
        self._rows: list[Row] = []
        self._is_updating = False
        self._help, self._saved = View(), View()
        self._saving: Sequence[Widget] = ()
        self._results: list[Drawing] = []
        self.observe(self._show_message, "message")

    def table(self) -> list[Row]:
        """The present result, as records that `pandas.DataFrame` accepts."""
        return list(self._rows)

    def _draw(self) -> None:
        raise NotImplementedError

    def _open(
        self,
        controls: list[Widget],
        results: list[Widget],
        saving: Sequence[Widget] = (),
    ) -> None:
        self._saving = [*saving, self._saved] if saving else []
        for part in saving:
            part.layout.margin = "12px 0 0"
        self.children = [*controls, self._help, *results, *self._saving]
        self._results = [*_drawings(results)]
        for drawing in _drawings(self.children):
            drawing.on_msg(self._receive)
        self.observe(self._refresh, self.trait_names(input=True))
        self._refresh()

    def _open_empty(self, reason: str) -> None:
        self.children = [self._help]
        self.message = reason

    def _control(self, kind: type, trait: str, label: str, **options: Any) -> Any:
        """An ipywidgets control that is kept equal to a trait."""
        layout = Layout(width="auto", flex=options.pop("flex", "0 1 auto"))
        style = {"description_width": "initial"}
        control = kind(description=label, layout=layout, style=style, **options)
        link((self, trait), (control, "value"))
        return control

    def _button(self, label: str, action: str) -> Button:
        button = Button(description=label, layout=Layout(width="auto"))
        button.on_click(
            lambda _: self._receive(button, {"action": action, "value": ""})
        )
        return button

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set traits without drawing."""
        was_updating, self._is_updating = self._is_updating, True
        try:
            yield
        finally:
            self._is_updating = was_updating

    def _refresh(self, _: object = None) -> None:
        if self._is_updating or not self._results:
            return
        with self._quietly(), self._help.content.hold_sync(), one_blas_thread():
            self.message = ""
            try:
                self._draw()
            except ValueError as error:  # which is how components say what they lack
                self._give_up(str(error))

    def _give_up(self, reason: str) -> None:
        """Show why there is no result, in place of the last one."""
        self.message, self._rows = reason, []
        for drawing in self._results:
            drawing.clear()

    def _receive(
        self, _: Widget, content: dict[str, str], buffers: object = ()
    ) -> None:
        """A handler may return a message."""
        try:
            with self._quietly():
                outcome = getattr(self, f"_on_{content['action']}")(content["value"])
        except (ValueError, OSError) as error:
            outcome = str(error)
        self._refresh()
        # The button that saves is at the foot, and so is its answer.
        self._saved.show(_sentence(outcome or ""))

    def _show_message(self, _: object) -> None:
        self._help.show(_sentence(self.message))

    def _static(self) -> Markup:
        return markup.join(_to_html(w) for w in self.children if w not in self._saving)


def row(*children: Widget, **layout: str) -> Box:
    """Side by side, as far as there is room."""
    return Box(
        children, layout=Layout(flex_flow="row wrap", grid_gap="2px 18px", **layout)
    )


def sized(widget: Any, flex: str) -> Any:
    widget.layout.flex, widget.layout.min_width = flex, "0"
    return widget


def set_shown(widget: Any, is_shown: bool) -> None:
    widget.layout.display = None if is_shown else "none"


def _sentence(text: str) -> Markup:
    is_phrase = text.partition(" ")[0].isalpha()  # and not a path
    capitalised = text[:1].upper() + text[1:] if is_phrase else text
    return markup.note(capitalised) if text else markup.EMPTY


def _drawings(widgets: Sequence[Widget]) -> Iterator[Drawing]:
    for widget in widgets:
        if isinstance(widget, Drawing):
            yield widget
        yield from _drawings(getattr(widget, "children", ()))


def _to_html(widget: Any) -> Markup:
    """A control is written as its value. A long text is not, as the views show it."""
    if widget.layout.display == "none":
        return markup.EMPTY
    if isinstance(widget, Box):
        is_row = "row" in (widget.layout.flex_flow or "")
        look = "display:flex;flex-wrap:wrap;gap:0 18px;" * is_row
        body = markup.join(map(_to_html, widget.children))
    elif isinstance(widget, Drawing):
        look, body = "", widget.to_html()
    else:
        value = getattr(widget, "label", getattr(widget, "value", None))
        is_shown = value and not isinstance(widget, Textarea)
        shown = "yes" if value is True else value
        return (
            markup.muted(f"{widget.description}: {shown} ")
            if is_shown
            else markup.EMPTY
        )
    flex = f"flex:{widget.layout.flex};min-width:0" if widget.layout.flex else ""
    return body and markup.tag("div", body, style=look + flex or None)
