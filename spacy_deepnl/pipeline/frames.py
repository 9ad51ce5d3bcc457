"""`doc._.frames`: who did what to whom, as a view of `doc.spans`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span

from spacy_deepnl.corpus.frames import (
    FRAMES_KEY,
    PREDICATE,
    frame_extents,
    store_extents,
    without_overlaps,
)


class Frame(NamedTuple):
    """A predicate, and its arguments in the order of the text. None of them overlap."""

    predicate: Span
    arguments: Sequence[Span]


def register_frames() -> None:
    if not Doc.has_extension("frames"):
        Doc.set_extension("frames", getter=_get_any_frames, setter=set_frames)


def get_frames(doc: Doc, key: str | None = None) -> list[Frame] | None:
    """Those under `key`, or under any key; None if the Doc has no such group."""
    extents = frame_extents(doc, key)
    if extents is None:
        return None
    spans = ([Span(doc, *extent) for extent in frame] for frame in extents)
    return [Frame(predicate, arguments) for predicate, *arguments in spans]


def set_frames(doc: Doc, frames: Iterable[Frame], key: str = FRAMES_KEY) -> None:
    """Replace the Doc's frames. A predicate needs no label."""
    extents = []
    for predicate, arguments in frames:
        frame = [(predicate.start, predicate.end, PREDICATE)]
        frame += sorted((span.start, span.end, span.label_) for span in arguments)
        if any(label in ("", PREDICATE) for _, _, label in frame[1:]):
            raise ValueError(
                f"An argument of {predicate.text!r} has no role; label each with one "
                f"other than {PREDICATE!r}"
            )
        if frame != without_overlaps(frame):
            raise ValueError(
                f"The frame of {predicate.text!r} has spans that overlap or are empty"
            )
        extents += frame
    store_extents(doc, extents, key)


def _get_any_frames(doc: Doc) -> list[Frame]:
    return get_frames(doc) or []


register_frames()
