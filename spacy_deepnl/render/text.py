"""Annotated text as HTML: marks, tags, polarities and role frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape
from spacy.displacy.render import EntityRenderer
from spacy.tokens import Doc, Span

from spacy_deepnl.corpus.frames import PREDICATE
from spacy_deepnl.pipeline.frames import Frame
from spacy_deepnl.pipeline.idiom_annotations import get_idiom_tokens
from spacy_deepnl.render.idioms import with_idiom_marks
from spacy_deepnl.render.markup import GREEN, PINK, button, join, label_colour, tag
from spacy_deepnl.render.records import entities, morphs

# The characters from `start` to `end`, with a `label` and perhaps a `confidence`
# and a `colour`.
Mark = dict[str, Any]
Columns = Mapping[str, Sequence[Any]]  # as `token_columns` gives them

FAINTEST_POLARITY = 0.05

_MARK = (
    '<mark style="--dn-colour:{colour}">{text}'
    '<span class="dn-label">{label}</span></mark>'
)
_DISPLACY = EntityRenderer({"template": _MARK})
_DISPLACY.direction = "inherit"


def doc_marks(doc: Doc, text: str, least_confidence: float = 0) -> list[Mark]:
    """Entities, morphs and idioms. Marks cannot nest, so a morph takes the place of
    the entities under it, and an idiom gives way to both."""
    named = [
        {**morph, "label": f"= {morph['target']}", "colour": PINK}
        for morph in morphs(doc) or ()
    ]
    taken = {i for morph in named for i in range(morph["start"], morph["end"])}
    named += [
        entity
        for entity in entities(doc, text)
        if is_sure(entity, least_confidence)
        and taken.isdisjoint(range(entity["start"], entity["end"]))
    ]
    return with_idiom_marks(doc, sorted(named, key=lambda mark: mark["start"]))


def is_sure(entity: Mark, least_confidence: float) -> bool:
    return entity["confidence"] is None or entity["confidence"] >= least_confidence


def marked_text(text: str, marks: Iterable[Mark], css: str = "dn-text") -> Markup:
    """marks: In order, and not overlapping."""
    spans = [{**mark, "params": _look(mark)} for mark in marks]
    body = _DISPLACY.render_ents(text, spans, title=None)
    return tag("div", Markup(body.strip()), css=css, dir="auto")


def in_context(text: str, mark: Mark, reach: int = 70) -> Markup:
    """One mark, with up to `reach` characters on each side, cut at a space if one
    is near."""
    first, last = max(mark["start"] - reach, 0), mark["end"] + reach
    if first:
        first = text.find(" ", first - 1, first + reach // 3) + 1 or first
    if last < len(text) and (space := text.rfind(" ", last - reach // 3, last + 1)) > 0:
        last = space
    before, after = "…" * (first > 0), "…" * (last < len(text))
    shift = len(before) - first
    moved = {**mark, "start": mark["start"] + shift, "end": mark["end"] + shift}
    return marked_text(before + text[first:last].replace("\n", " ") + after, [moved])


def tagged_words(
    tokens: Columns,
    tags: Sequence[str | None],
    marks: Iterable[Mark],
    *,
    clickable: bool = False,
    selected: int | None = None,
) -> Markup:
    """Each word above its tag, inside any mark. A click sends the token's index."""
    parts: list[str] = []
    opening = {mark["start"]: mark for mark in marks}
    mark, first = None, 0
    rows = zip(tokens["text"], tokens["start"], tokens["end"], strict=True)
    for i, (word, start, end) in enumerate(rows):
        if start in opening:
            mark, first = opening[start], len(parts)
        if word.isspace():
            parts.append("<br>" * ("\n" in word))
        else:
            inner = escape(word)
            if tags:
                inner += Markup(f" <small>{escape(tags[i] or '') or '&nbsp;'}</small>")
            parts.append(
                button("token", i, inner, pressed=i == selected, css="dn-word")
                if clickable
                else f'<span class="dn-word">{inner}</span>'
            )
        if mark is not None and end >= mark["end"]:
            parts[first:] = [_MARK.format(text=" ".join(parts[first:]), **_look(mark))]
            mark = None
    return tag("div", Markup(" ".join(parts)), css="dn-text dn-words", dir="auto")


def split_tokens(doc: Doc, spans: Iterable[Span]) -> Markup:
    """Each token in a box, and coloured if it is one of an idiom's own."""
    marked = {token.i for span in spans for token in get_idiom_tokens(span)}
    boxes = (
        f'<mark style="--dn-colour:{GREEN}">{escape(token.text)}</mark>'
        if token.i in marked
        else f'<span class="dn-token">{escape(token.text)}</span>'
        for token in doc
        if not token.is_space
    )
    return tag("div", Markup(" ".join(boxes)), css="dn-text dn-tokens", dir="auto")


def polar_text(text: str, tokens: Columns) -> Markup:
    """Each word tinted by its polarity, and underlined by its sign."""
    parts: list[Any] = []
    done = tokens["start"][0] if tokens["start"] else 0
    rows = zip(tokens["start"], tokens["end"], tokens["polarity"], strict=True)
    for start, end, polarity in rows:
        word: Any = text[start:end]
        if "\n" in word:
            word = Markup("<br>")
        elif polarity is not None and abs(polarity) >= FAINTEST_POLARITY:
            word = tag(
                "span",
                word,
                css="dn-positive" if polarity > 0 else "dn-negative",
                style=f"--dn-share:{0.08 + 0.55 * abs(polarity):.0%}",
                title=f"{polarity:+.2f}",
            )
        parts += text[done:start], word
        done = end
    return tag("div", *parts, css="dn-text", dir="auto")


def role_frames(frames: Iterable[Frame], text: str) -> Markup:
    """A line for each frame, from its first part to its last."""
    return join(_frame(frame, text) for frame in frames)


def _frame(frame: Frame, text: str) -> Markup:
    parts = [(frame.predicate, PREDICATE), *((a, a.label_) for a in frame.arguments)]
    parts.sort(key=lambda part: part[0].start)
    first, last = parts[0][0].start_char, max(span.end_char for span, _ in parts)
    marks = [
        {"start": span.start_char - first, "end": span.end_char - first, "label": role}
        for span, role in parts
    ]
    return marked_text(text[first:last].replace("\n", " "), marks, "dn-text dn-frame")


def _look(mark: Mark) -> dict[str, str]:
    """displaCy escapes the text, but not the labels."""
    label, confidence = mark["label"], mark.get("confidence")
    written = label if confidence is None else f"{label} {confidence:.0%}"
    return {
        "label": escape(written),
        "colour": mark.get("colour") or label_colour(label),
    }
