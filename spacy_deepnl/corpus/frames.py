"""Semantic frames as they are stored, gold or predicted: in one span group.

The group lists each predicate, labelled V, and then its arguments. Order alone ties
them together, so frames go wherever spaCy takes `doc.spans`.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import numpy
import srsly
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc, Span, SpanGroup

FRAMES_KEY = "frames"
PREDICATE = "V"

_ATTRS = {"holds": "frames"}  # marks a group that has another key
_OFFSETS: list[Any] = [IDS["IDX"], IDS["LENGTH"]]
_SAVED_SPAN = struct.Struct(">16xQ8xll")  # as `SpanGroup.to_bytes` packs one

Extent = tuple[int, int, str]  # a span's start, end and label
Frames = list[list[Extent]]


class FrameGroup(SpanGroup):
    """Follows its Doc through `Doc.retokenize`.

    spaCy leaves a group's token positions as they were, and then fails to read, copy or
    save it. Only the characters are still right, so the tokens are found from them.
    """

    doc_length = -1  # when the spans were last known to be right

    def __len__(self) -> int:
        self._follow_doc()
        return super().__len__()

    def __getitem__(self, index: int) -> Span:
        self._follow_doc()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[Span]:
        self._follow_doc()
        return map(super().__getitem__, range(super().__len__()))

    def to_bytes(self) -> bytes:
        self._follow_doc()
        return super().to_bytes()

    def _follow_doc(self) -> None:
        doc = self.doc
        if self.doc_length != len(doc):
            self.doc_length = len(doc)
            frames = _read_frames(doc, self)
            spans = [Span(doc, *extent) for frame in frames for extent in frame]
            fresh = SpanGroup(doc, name=self.name, attrs=self.attrs, spans=spans)
            self.from_bytes(fresh.to_bytes())


def store_extents(doc: Doc, extents: Iterable[Extent], key: str = FRAMES_KEY) -> None:
    """Write frames that are in the group's order already."""
    spans = [Span(doc, start, end, label) for start, end, label in extents]
    group = FrameGroup(doc, name=key, attrs=_ATTRS, spans=spans)
    group.doc_length = len(doc)
    doc.spans[key] = group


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
    return key == FRAMES_KEY and all(s[0] == predicate for s in _stored_spans(group)[:1])


def _stored_spans(group: SpanGroup) -> list[tuple[int, int, int]]:
    """Each one's label and characters."""
    try:
        spans = (SpanGroup.__getitem__(group, i) for i in range(SpanGroup.__len__(group)))
        return [(span.label, span.start_char, span.end_char) for span in spans]
    except IndexError:  # one lies past the end of a Doc that has shrunk; this is slower
        saved = srsly.msgpack_loads(SpanGroup.to_bytes(group))["spans"]
        return list(map(_SAVED_SPAN.unpack, saved))


def _read_frames(doc: Doc, group: SpanGroup) -> Frames:
    if not (spans := _stored_spans(group)):
        return []
    starts, ends = doc.to_array(_OFFSETS).reshape(-1, 2).cumsum(axis=1).T.tolist()
    frames: Frames = []
    for label_id, start_char, end_char in spans:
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
