"""Everything that our components store on a Doc, beyond spaCy's own attributes.

Values are plain, and keyed by character offsets as spaCy keys its extensions, so
they survive serialisation, merging, `Span.as_doc` and `Doc.from_docs`.
"""

from typing import Any

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from spacy_deepnl.corpus.groups import FollowingGroup
from spacy_deepnl.pipeline.frames import register_frames
from spacy_deepnl.pipeline.polarity import register_sentiment_extensions

MORPH_LABEL = "MORPH"
_MORPH_ID = get_string_id(MORPH_LABEL)


def register_extensions() -> None:
    register_sentiment_extensions()
    register_frames()
    if not Span.has_extension("confidence"):
        Span.set_extension("confidence", getter=get_confidence, setter=_set_confidence)


def store_confidence(
    doc: Doc, start_char: int, end_char: int, label: int, confidence: float | None
) -> None:
    data: dict[Any, Any] = doc.user_data
    data["._.", "confidence", start_char, end_char] = confidence
    # Spans over the same characters share their extensions, whatever their labels.
    data["._.", "confidence_label", start_char, end_char] = label


def get_confidence(span: Span) -> float | None:
    return confidence_at(span.doc, span.start_char, span.end_char, span.label)


def confidence_at(doc: Doc, start: int, end: int, label: int) -> float | None:
    data: dict[Any, Any] = doc.user_data
    if label == _MORPH_ID and (key := ("._.", "morph_confidence", start, end)) in data:
        return data[key]
    # A value that was set through a span with no label holds for any label.
    if data.get(("._.", "confidence_label", start, end), 0) not in (0, label):
        return None
    return data.get(("._.", "confidence", start, end))


def _set_confidence(span: Span, confidence: float | None) -> None:
    store_confidence(span.doc, span.start_char, span.end_char, span.label, confidence)


def store_morphs(doc: Doc, key: str, marks: list[tuple[Span, float]]) -> None:
    """A morph is often an entity too, so its confidence has a key of its own."""
    register_extensions()
    data: dict[Any, Any] = doc.user_data
    for span, confidence in marks:
        data["._.", "morph_confidence", span.start_char, span.end_char] = confidence
    attrs = {"holds": MORPH_LABEL, "scores": [score for _, score in marks]}
    doc.spans[key] = FollowingGroup(
        doc, name=key, attrs=attrs, spans=[s for s, _ in marks]
    )


def get_morphs(doc: Doc) -> list[Span] | None:
    """Those of every morph resolver, or None if none has seen the Doc."""
    groups = [g for g in doc.spans.values() if g.attrs.get("holds") == MORPH_LABEL]
    return [span for group in groups for span in group] if groups else None
