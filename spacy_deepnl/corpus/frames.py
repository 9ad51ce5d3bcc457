"""Semantic frames as they are stored, gold or predicted: in one span group.

The group lists each predicate, labelled V, and then its arguments. Order alone ties
them together, so frames go wherever spaCy takes `doc.spans`.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, SpanGroup

FRAMES_KEY = "frames"
PREDICATE = "V"

_ATTRS = {"holds": "frames"}  # marks a group that has another key
_OFFSETS: list[Any] = ["IDX", "LENGTH"]

Extent = tuple[int, int, str]  # a span's start, end and label
Frames = list[list[Extent]]


def store_extents(doc: Doc, extents: Iterable[Extent], key: str = FRAMES_KEY) -> None:
    """Write frames that are in the group's order already."""
    spans = [Span(doc, start, end, label) for start, end, label in extents]
    doc.spans[key] = SpanGroup(doc, name=key, attrs=_ATTRS, spans=spans)


def frame_extents(doc: Doc, key: str | None = None) -> Frames | None:
    """Each frame as its predicate's extent and then its arguments', from the group
    `key` or from any that holds frames; None if the Doc has no such group.

    Retokenising leaves only a span's characters right, so its tokens are found anew.
    """
    keys = frame_keys(doc) if key is None else [key] if key in doc.spans else []
    if not keys:
        return None
    spans = [span for key in keys for span in doc.spans[key]]
    if not spans:
        return []
    offsets, lengths = doc.to_array(_OFFSETS).astype("int64").T
    starts = numpy.searchsorted(
        offsets + lengths, [span.start_char for span in spans], "right"
    )
    ends = numpy.searchsorted(offsets, [span.end_char for span in spans])
    frames: Frames = []
    for start, end, span in zip(starts.tolist(), ends.tolist(), spans, strict=True):
        if (label := span.label_) == PREDICATE:
            frames.append([])
        elif not frames:
            raise ValueError(
                f"doc.spans[{keys[0]!r}] starts with a span labelled {label!r}; list "
                f"each predicate, labelled {PREDICATE!r}, before its arguments"
            )
        frames[-1].append((start, end, label))
    return [without_overlaps(frame) for frame in frames if frame[0][0] < frame[0][1]]


def frame_keys(doc: Doc) -> list[str]:
    """The keys of `doc.spans` that hold frames."""
    return [key for key, group in doc.spans.items() if _holds_frames(key, group)]


def realign_frames(doc: Doc) -> None:
    """After retokenising, make the groups themselves agree with `doc._.frames`."""
    for key in frame_keys(doc):
        frames = frame_extents(doc, key) or []
        store_extents(doc, [extent for frame in frames for extent in frame], key)


def frame_crossings(doc: Doc) -> NDArray[numpy.bool_]:
    """For each token but the first, whether a frame spans the gap before it."""
    is_crossed = numpy.zeros(len(doc), bool)
    for frame in frame_extents(doc) or ():
        is_crossed[min(frame)[0] + 1 : max(frame)[1]] = True
    return is_crossed[1:]


def share_frames(doc: Doc, pieces: list[Doc]) -> None:
    """Copy a Doc's frames to the pieces that it was cut into, between frames."""
    offsets = list(accumulate(map(len, pieces), initial=0))
    for key in frame_keys(doc):
        shares: Frames = [[] for _ in pieces]
        for frame in frame_extents(doc, key) or ():
            piece = bisect_right(offsets, frame[0][0]) - 1
            at = offsets[piece]
            shares[piece] += [
                (start - at, end - at, role) for start, end, role in frame
            ]
        for part, extents in zip(pieces, shares, strict=True):
            store_extents(part, extents, key)


def without_overlaps(frame: list[Extent]) -> list[Extent]:
    """A token that spans share goes to the predicate, or else to the first of them."""
    (first, last, _), *arguments = frame
    kept, reached = frame[:1] if first < last else [], 0
    for start, end, label in sorted(arguments):
        start = max(start, reached)
        start, end = (
            (start, min(end, first)) if start < first else (max(start, last), end)
        )
        if start < end:
            kept.append((start, end, label))
            reached = end
    return kept


def _holds_frames(key: str, group: SpanGroup) -> bool:
    if group.attrs.get("holds") == _ATTRS["holds"]:
        return True
    # `Doc.from_docs` drops attrs, and the key may be in use for something else.
    return key == FRAMES_KEY and (not len(group) or group[0].label_ == PREDICATE)
