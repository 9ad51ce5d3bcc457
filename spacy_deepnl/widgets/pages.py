"""Explorers of a text that is typed. A long one is shown a page at a time."""

import re
from bisect import bisect_right
from typing import Any

from ipywidgets import Textarea
from markupsafe import Markup
from traitlets import Int, Unicode, observe

from spacy_deepnl.corpus.records import whole_characters
from spacy_deepnl.files import InputError
from spacy_deepnl.render.markup import pager
from spacy_deepnl.widgets.explorer import Explorer

PAGE_BYTES = 1200  # of UTF-8, in which most languages have about 200 words

# Everything up to the last paragraph, else sentence, else line, else word.
_ENDS = [
    re.compile(f".*{end}", re.S)
    for end in (r"\n\s*\n", r"([.!?]\s|[\u3002\uff01\uff1f])", r"\n", r"\s")
]


class TextExplorer(Explorer):
    """page: From 0. It follows the place where the text was last changed."""

    text = Unicode().tag(input=True)
    page = Int().tag(input=True)

    def __init__(self, text: str) -> None:
        super().__init__()
        self._bounds, self._edited = [0, 0], 0
        self.text = text

    @observe("text")
    def _follow_edit(self, change: Any) -> None:
        with self._quietly():
            self._bounds = page_bounds(self.text)
            self._edited = _first_difference(change.old or "", self.text)
            self.page = bisect_right(self._bounds[:-1], self._edited) - 1

    def _text_box(self) -> Textarea:
        return self._control(
            Textarea, "text", "Text", rows=3, placeholder="Type or paste"
        )

    def _page_text(self) -> str:
        self.page = min(max(self.page, 0), len(self._bounds) - 2)
        if not self.text or self.text.isspace():
            raise InputError("Type or paste a text above.")
        return whole_characters(self.text[slice(*self._bounds[self.page :][:2])])

    def _pager(self) -> Markup:
        return pager(self.page, len(self._bounds) - 1)

    def _on_page(self, step: str) -> None:
        self.page += int(step)


def page_bounds(text: str) -> list[int]:
    """Page i is from bounds[i] to bounds[i + 1]. There is always one."""
    bounds = [0]
    while True:
        start = bounds[-1]
        encoded = text[start : start + PAGE_BYTES].encode(errors="replace")
        stop = start + len(encoded[:PAGE_BYTES].decode(errors="ignore"))
        if stop >= len(text):
            return [*bounds, len(text)]
        ends = (end.match(text, (2 * start + stop) // 3, stop) for end in _ENDS)
        bounds.append(next((found.end() for found in ends if found), stop))


def _first_difference(old: str, new: str) -> int:
    places = range(min(len(old), len(new)))
    return bisect_right(places, False, key=lambda i: old[: i + 1] != new[: i + 1])
