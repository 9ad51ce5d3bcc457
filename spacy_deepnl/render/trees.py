"""A sentence's dependency tree, drawn by displaCy."""

from hashlib import sha256

from markupsafe import Markup, escape
from spacy.displacy.render import DependencyRenderer
from spacy.tokens import Span

from spacy_deepnl.render.markup import note, tag, text_width

LONGEST_TREE = 150  # words; the drawing grows with their square
LEVEL, CORNER = 25, 7  # pixels


class _Brackets(DependencyRenderer):
    """Arcs with flat tops, on which a label stays legible when the words are close."""

    def get_arc(self, x_start: int, y: int, y_curve: int, x_end: int) -> str:
        height = (y - max(y_curve, 0)) / (self.distance / 2)
        top = y - LEVEL * round(height)
        left, right = sorted([x_start, x_end])
        return (
            f"M{left},{y} V{top + CORNER} Q{left},{top} {left + CORNER},{top} "
            f"H{right - CORNER} Q{right},{top} {right},{top + CORNER} V{y}"
        )


def parse_tree(sentence: Span) -> Markup:
    tokens = [token for token in sentence if not token.is_space]
    if len(tokens) > LONGEST_TREE:
        return note(
            f"This sentence has {len(tokens):,} words. Trees are drawn for up to "
            f"{LONGEST_TREE}."
        )
    places = {token.i: place for place, token in enumerate(tokens)}
    # displaCy escapes the words, but neither tags nor labels.
    words = [{"text": t.text, "tag": escape(t.pos_ or t.tag_)} for t in tokens]
    arcs = [
        {
            "start": min(place, head),
            "end": max(place, head),
            "label": escape(token.dep_),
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
            "arrow_spacing": 5,
            "arrow_width": 6,
            "arrow_stroke": 1,
            "offset_x": 45,
            "color": "currentColor",
            "bg": "none",
            "font": "inherit",
        }
    )
    renderer.direction = sentence.vocab.writing_system.get("direction", "ltr")
    # Labels find their arcs by this name, so only equal trees may share it.
    name = sha256(repr((words, arcs)).encode()).hexdigest()[:12]
    drawing = renderer.render_svg(name, words, arcs).strip()
    drawing = drawing.replace('side="right"', 'side="left"')  # all arcs run rightwards
    width, height = renderer.width, renderer.height
    top = renderer.offset_y - LEVEL * renderer.highest_level - 4
    frame = f'viewBox="0 {top} {width} {height - top - 10}" role="img"'
    fitted = Markup(drawing.replace(f'height="{height}"', frame, 1))
    size = f"min-width:{0.8 * width:.0f}px;max-width:{width}px"
    return tag("div", tag("div", fitted, style=size), css="dn-scroll")
