"""Span groups that stay right when their Doc is retokenised."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

import srsly
from spacy.tokens import Doc, Span, SpanGroup

_SAVED_SPAN = struct.Struct(">QQQ8xll")  # as `SpanGroup.to_bytes` packs one


class FollowingGroup(SpanGroup):
    """Follows its Doc through `Doc.retokenize`.

    spaCy leaves a group's token positions as they were, and then fails to read, copy or
    save it. Only the characters are still right, so the tokens are found from them.
    """

    def __init__(self, doc: Doc, **contents: Any) -> None:
        super().__init__(doc, **contents)
        self._doc_length = len(doc)  # when the spans were last known to be right

    def find_spans(self) -> Iterable[Span]:
        """A span that shares a token with other words takes all of it."""
        for span_id, kb_id, label, start, end in stored_spans(self):
            span = self.doc.char_span(
                start, end, label, kb_id, alignment_mode="expand", span_id=span_id
            )
            assert span is not None
            yield span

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
        try:
            doc = self.doc
        except RuntimeError:  # it has been collected, and spaCy still gives the length
            return
        if self._doc_length != len(doc):
            self._doc_length = len(doc)
            spans = list(self.find_spans())
            fresh = SpanGroup(doc, name=self.name, attrs=self.attrs, spans=spans)
            self.from_bytes(fresh.to_bytes())


def stored_spans(group: SpanGroup) -> list[tuple[int, int, int, int, int]]:
    """Each one's id, kb_id, label and characters, even if the group has gone stale."""
    try:
        spans = (
            SpanGroup.__getitem__(group, i) for i in range(SpanGroup.__len__(group))
        )
        return [(s.id, s.kb_id, s.label, s.start_char, s.end_char) for s in spans]
    except IndexError:  # one lies past the end of a Doc that has shrunk; this is slower
        saved = srsly.msgpack_loads(SpanGroup.to_bytes(group))["spans"]
        return list(map(_SAVED_SPAN.unpack, saved))
