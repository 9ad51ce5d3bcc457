"""The pieces of HTML that the explorers and `annotate` share.

Any string that is not `Markup` is escaped on its way in, so users' text stays text.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any
from zlib import crc32

from markupsafe import Markup, escape

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0f82c8",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#d4c520",
)
GREY = "#8a8f98"
_USUAL_COLOURS = {
    **dict.fromkeys(["PER", "PERSON", "ARG2"], PINK),
    **dict.fromkeys(["ORG", "ARG0"], SKY),
    **dict.fromkeys(["LOC", "GPE", "ARG1"], ORANGE),
    **dict.fromkeys(["IDIOM", "V"], GREEN),
}

EMPTY = Markup()

_PAGE = """<!DOCTYPE html>
<html lang="{lang}" dir="{direction}">
<head><meta charset="utf-8"><title>{title}</title>
<meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width">{style}</head>
<body class="deepnl dn-page dn-static">
"""
PAGE_END = "</body>\n</html>\n"


@cache
def stylesheet() -> str:
    return files(__package__).joinpath("style.css").read_text("utf-8")


def style() -> Markup:
    return tag("style", Markup(stylesheet()))


def standalone(*children: Any) -> Markup:
    """With its styles, to be put in any page. Notebooks would typeset what lies
    between two dollar signs."""
    css = "deepnl dn-static mathjax_ignore tex2jax_ignore"
    return tag("div", style(), *children, css=css)


def page_start(title: str, lang: str = "en", direction: str = "ltr") -> str:
    values = {"title": title, "lang": lang, "direction": direction}
    return str(Markup(_PAGE).format(style=style(), **values))


def label_colour(label: str) -> str:
    if label.startswith("ARGM-"):  # so that a frame's main roles stand out
        return GREY
    return _USUAL_COLOURS.get(label) or COLOURS[crc32(label.encode()) % len(COLOURS)]


def text_width(text: str) -> float:
    """Roughly, in ems: Chinese characters are square."""
    return sum(1.0 if character >= "\u2e80" else 0.56 for character in text)


def join(parts: Iterable[Any]) -> Markup:
    return EMPTY.join(parts)


def tag(name: str, *children: Any, css: str | None = None, **attributes: Any) -> Markup:
    """css: Its classes. Attributes that are None are left out; `_` stands for `-`."""
    opening = "".join(
        f' {key.replace("_", "-")}="{escape(value)}"'
        for key, value in {"class": css, **attributes}.items()
        if value is not None
    )
    return Markup(f"<{name}{opening}>{''.join(map(escape, children))}</{name}>")


def button(
    action: str,
    value: Any,
    *children: Any,
    pressed: bool | None = None,
    css: str = "dn-link",
    **attributes: Any,
) -> Markup:
    """In an explorer, it calls the method `_on_<action>` with `value` as a string.

    A span, because the viewers of static notebooks may drop a <button>.
    """
    return tag(
        "span",
        *children,
        css=css,
        role="button",
        data_action=action,
        data_value=value,
        aria_pressed=None if pressed is None else str(pressed).lower(),
        **attributes,
    )


def note(*children: Any) -> Markup:
    """A line that says what to do next."""
    return tag("p", *children, css="dn-note", role="status")


def muted(*children: Any) -> Markup:
    return tag("span", *children, css="dn-muted")


def section(title: Any, *children: Any) -> Markup:
    return tag("section", tag("div", title, css="dn-title"), *children)


def columns(*children: Any) -> Markup:
    """Side by side, as far as there is room."""
    return tag("div", *filter(None, children), css="dn-columns")


def chips(items: Iterable[Any]) -> Markup:
    return tag("div", *(tag("span", item, css="dn-chip") + " " for item in items))


def bar(share: float, text: str | None = None, colour: str = BLUE) -> Markup:
    """share: From 0 to 1. It is written as a percentage, unless `text` is given."""
    look = f"--dn-share:{min(max(share, 0), 1):.0%};--dn-colour:{colour}"
    written = f"{share:.1%}" if text is None else text
    return tag("span", written, css="dn-bar", style=look)


def table(
    header: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    *,
    numeric: Sequence[int] = (),
    css: str = "dn-table",
) -> Markup:
    """numeric: The columns that are aligned to the right."""

    def line(kind: str, cells: Sequence[Any]) -> Markup:
        looks = ("dn-number" if i in numeric else None for i in range(len(cells)))
        pairs = zip(cells, looks, strict=True)
        return tag("tr", *(tag(kind, cell, css=look) for cell, look in pairs))

    head = tag("thead", line("th", header)) if header else EMPTY
    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", head, body, css=css), css="dn-scroll")


def pager(page: int, pages: int, action: str = "page") -> Markup:
    """page: From 0."""
    if pages < 2:
        return EMPTY
    return tag(
        "div",
        button(action, -1, "Previous", css="dn-button", aria_disabled=_is(page == 0)),
        muted(f" Page {page + 1:,} of {pages:,} "),
        button(action, 1, "Next", css="dn-button", aria_disabled=_is(page + 2 > pages)),
        css="dn-pager",
    )


def _is(condition: bool) -> str | None:
    return "true" if condition else None
