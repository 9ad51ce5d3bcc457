"""A sentence's dependency tree, drawn by displaCy."""

import re

from markupsafe import Markup, escape
from spacy.displacy.render import DependencyRenderer
from spacy.tokens import Span

from spacy_deepnl.render.markup import note, tag, text_width

LONGEST_TREE = 150  # words; the drawing grows with their square
LEVEL, CORNER = 25, 7  # pixels
_ARROW = Markup(
    '<g class="{css}"><path class="displacy-arc" d="{arc}" fill="none" '
    'stroke="currentColor"/><text class="displacy-label" x="{x}" y="{y}" '
    'text-anchor="middle" fill="currentColor">{label}</text>'
    '<path class="displacy-arrowhead" d="{tip}" fill="currentColor"/></g>'
)


class _Brackets(DependencyRenderer):
    """Arcs with flat tops, on which a label stays legible when the words are close.
    They leave a word beside the arrow that arrives at it.

    chosen: The word whose arrow stands out.
    """

    chosen: int | None = None

    def render_arrow(
        self, label: str, start: int, end: int, direction: str, i: int
    ) -> str:
        head, word = (end, start) if direction == "left" else (start, end)
        source, target = self._x(head), self._x(word)
        turn = CORNER if source < target else -CORNER
        source, y = source + turn, self.offset_y
        top = y - LEVEL * self.levels[start, end, label]
        return _ARROW.format(
            css="displacy-arrow" + " dn-chosen" * (word == self.chosen),
            arc=f"M{source},{y} V{top + CORNER} q0,-{CORNER} {turn},-{CORNER} "
            f"H{target - turn} q{turn},0 {turn},{CORNER} V{y - 6}",
            tip=f"M{target},{y + 2} l-4,-8 h8",
            x=(source + target) / 2,
            y=top + 13,
            label=label,
        )

    def _x(self, place: int) -> float:
        x = self.offset_x + place * self.distance
        return self.width - x if self.direction == "rtl" else x


def parse_tree(sentence: Span, chosen: int | None = None) -> Markup:
    """chosen: A token's index in the Doc."""
    tokens = [token for token in sentence if not token.is_space]
    if len(tokens) > LONGEST_TREE:
        return note(
            f"This sentence has {len(tokens):,} words. Trees are drawn for up to "
            f"{LONGEST_TREE}."
        )
    places = {token.i: place for place, token in enumerate(tokens)}
    # displaCy escapes the words, but not the tags.
    words = [{"text": t.text, "tag": escape(t.pos_ or t.tag_)} for t in tokens]
    arcs = [
        {
            "start": min(place, head),
            "end": max(place, head),
            "label": token.dep_,
            "dir": "left" if place < head else "right",
        }
        for place, token in enumerate(tokens)
        if (head := places.get(token.head.i, place)) != place and not token.is_punct
    ]
    widest = max((text_width(token.text) for token in tokens), default=0)
    renderer = _Brackets(
        {
            "distance": min(max(82, round(widest * 13)), 150),
            "word_spacing": 22,
            "arrow_stroke": 0,
            "offset_x": 45,
            "color": "currentColor",
            "bg": "none",
            "font": "inherit",
        }
    )
    renderer.direction = sentence.vocab.writing_system.get("direction", "ltr")
    renderer.chosen = None if chosen is None else places.get(chosen)
    drawing = renderer.render_svg("", words, arcs).strip().replace(' id=""', "", 1)
    drawing = re.sub(r">\n\s*<", "><", drawing)  # a space would push a word off centre
    width, height = renderer.width, renderer.height
    top = renderer.offset_y - LEVEL * renderer.highest_level - 4
    frame = f'viewBox="0 {top} {width} {height - top - 10}" role="img"'
    fitted = Markup(drawing.replace(f'height="{height}"', frame, 1))
    size = f"min-width:{0.8 * width:.0f}px;max-width:{width}px"
    return tag("div", tag("div", fitted, style=size), css="dn-scroll")
