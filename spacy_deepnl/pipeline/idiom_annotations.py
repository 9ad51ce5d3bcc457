"""What the idiom merger stores on a Doc beside its spans.

As in `annotations.py`, values are plain and keyed by character offsets.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, Token

from spacy_deepnl.corpus.groups import FollowingGroup, stored_spans


class Stored(NamedTuple):
    idiomaticity: float | None = None
    figurative: float | None = None
    # If it is gapped, where its own tokens start, in characters from its own start.
    offsets: tuple[int, ...] | None = None
    vector: bytes | None = None


class IdiomGroup(FollowingGroup):
    def find_spans(self) -> Iterator[Span]:
        """An idiom that grows to fill a merged token keeps its values."""
        data: dict[Any, Any] = self.doc.user_data
        pairs = zip(stored_spans(self), super().find_spans(), strict=True)
        for (*_, start, end), span in pairs:
            values = data.get(("._.", "idiom", start, end))
            if values and (start, end) != (span.start_char, span.end_char):
                store_idiom(span, Stored(*values)._replace(offsets=None))
            yield span


def register_idiom_extensions() -> None:
    if not Span.has_extension("idiom_tokens"):
        Token.set_extension("phrase_vector", getter=_get_token_vector, force=True)
        Span.set_extension("phrase_vector", getter=_get_vector, force=True)
        Span.set_extension("idiomaticity", getter=_get_idiomaticity, force=True)
        Span.set_extension("figurative", getter=_get_figurative, force=True)
        Span.set_extension("idiom_tokens", getter=get_idiom_tokens, force=True)


def store_idiom(span: Span, stored: Stored) -> None:
    data: dict[Any, Any] = span.doc.user_data
    data["._.", "idiom", span.start_char, span.end_char] = tuple(stored)


def stored_idiom(span: Span) -> Stored:
    data: dict[Any, Any] = span.doc.user_data
    return Stored(*data.get(("._.", "idiom", span.start_char, span.end_char), ()))


def marked_idioms(doc: Doc) -> list[Span] | None:
    """Under the usual key, or any whose spans a merger stored; else None."""
    groups = [
        group
        for key, group in doc.spans.items()
        if key == "idioms" or (len(group) and stored_idiom(group[-1]).idiomaticity)
    ]
    return [span for group in groups for span in group] if groups else None


def get_idiom_tokens(span: Span) -> list[Token]:
    offsets = stored_idiom(span).offsets
    return [t for t in span if offsets is None or t.idx - span.start_char in offsets]


def _get_idiomaticity(span: Span) -> float | None:
    return stored_idiom(span).idiomaticity


def _get_figurative(span: Span) -> float | None:
    return stored_idiom(span).figurative


def _get_vector(span: Span) -> NDArray[numpy.float32] | None:
    vector = stored_idiom(span).vector
    return None if vector is None else numpy.frombuffer(vector, "<f2").astype("float32")


def _get_token_vector(token: Token) -> NDArray[numpy.float32] | None:
    return _get_vector(token.doc[token.i : token.i + 1])
