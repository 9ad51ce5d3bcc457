"""A Doc's idioms in each output format."""

from typing import Any
from urllib.parse import quote

from spacy.tokens import Doc

from spacy_deepnl.pipeline.idiom_annotations import (
    get_idiom_tokens,
    marked_idioms,
    stored_idiom,
)


def idiom_records(doc: Doc, text: str) -> list[dict[str, Any]] | None:
    """None if the pipeline looks for no idioms."""
    if (spans := marked_idioms(doc)) is None:
        return None
    return [
        {
            "start": span.start_char,
            "end": span.end_char,
            "text": text[span.start_char : span.end_char],
            "idiom": span.id_,
            "idiomaticity": (score := stored.idiomaticity) and round(score, 4),
            "figurative": (chance := stored.figurative) and round(chance, 4),
            "tokens": [token.i for token in get_idiom_tokens(span)],
        }
        for span, stored in zip(spans, map(stored_idiom, spans), strict=True)
    ]


def add_idiom_fields(doc: Doc, fields: list[str]) -> None:
    """For CoNLL-U's last column. As in PARSEME's files, each of an idiom's tokens has
    its number, and the first has its name too."""
    marks: dict[int, list[str]] = {}
    for number, span in enumerate(marked_idioms(doc) or (), 1):
        name = "".join(quote(c) if c in "%|;=\t\n" else c for c in span.id_)
        for i, token in enumerate(get_idiom_tokens(span)):
            marks.setdefault(token.i, []).append(
                f"{number}" if i else f"{number}:{name}"
            )
    for i, numbers in marks.items():
        fields[i] += f"Idiom={';'.join(numbers)}|"


def with_idiom_marks(doc: Doc, marks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """displaCy cannot draw overlaps, so an idiom gives way to any other mark."""
    if not (spans := marked_idioms(doc)):
        return marks
    idioms: list[dict[str, Any]] = [
        {"start": s.start_char, "end": s.end_char, "label": s.label_} for s in spans
    ]
    taken: set[int] = set()
    drawn = []
    for mark in marks + idioms:
        if taken.isdisjoint(chars := range(mark["start"], mark["end"])):
            taken.update(chars)
            drawn.append(mark)
    return sorted(drawn, key=lambda mark: mark["start"])
