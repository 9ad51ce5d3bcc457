"""Semantic frames as they are stored, gold or predicted: in one span group.

The group lists each predicate, labelled V, and then its arguments. Order alone ties
them together, so frames go wherever spaCy takes `doc.spans`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc, Span, SpanGroup

from spacy_deepnl.corpus.groups import FollowingGroup, stored_spans

FRAMES_KEY = "frames"
PREDICATE = "V"

_ATTRS = {"holds": "frames"}  # marks a group that has another key
_OFFSETS: list[Any] = [IDS["IDX"], IDS["LENGTH"]]

Extent = tuple[int, int, str]  # a span's start, end and label
Frames = list[list[Extent]]


class FrameGroup(FollowingGroup):
    def find_spans(self) -> Iterator[Span]:
        for frame in _read_frames(self.doc, self):
            yield from (Span(self.doc, *extent) for extent in frame)


def store_extents(doc: Doc, extents: Iterable[Extent], key: str = FRAMES_KEY) -> None:
    """Write frames that are in the group's order already."""
    spans = [Span(doc, start, end, label) for start, end, label in extents]
    doc.spans[key] = FrameGroup(doc, name=key, attrs=_ATTRS, spans=spans)


def frame_extents(doc: Doc, key: str | None = None) -> Frames | None:
    """Each frame as its predicate's extent and then its arguments', from the group
    `key` or from any that holds frames; None if the Doc has no such group."""
    keys = frame_keys(doc) if key is None else [key] if key in doc.spans else []
    if not keys:
        return None
    return [frame for key in keys for frame in _read_frames(doc, doc.spans[key])]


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
    predicate = group.doc.vocab.strings[PREDICATE]
    return key == FRAMES_KEY and all(s[2] == predicate for s in stored_spans(group)[:1])


def _read_frames(doc: Doc, group: SpanGroup) -> Frames:
    if not (spans := stored_spans(group)):
        return []
    starts, ends = doc.to_array(_OFFSETS).reshape(-1, 2).cumsum(axis=1).T.tolist()
    frames: Frames = []
    for _, _, label_id, start_char, end_char in spans:
        if (label := doc.vocab.strings[label_id]) == PREDICATE:
            frames.append([])
        elif not frames:
            raise ValueError(
                f"doc.spans[{group.name!r}] starts with the label {label!r}; list "
                f"each predicate, labelled {PREDICATE!r}, before its arguments"
            )
        extent = bisect_right(ends, start_char), bisect_left(starts, end_char), label
        frames[-1].append(extent)
    return [without_overlaps(frame) for frame in frames if frame[0][0] < frame[0][1]]
