"""Storing the values of all of a Doc's tokens as one block, and finding a token's.

A block's key is shaped like an extension of the first token, so spaCy moves it with the
text in `Span.as_doc` and `Doc.from_docs`. Each token's offset and hash are in it, so a
value is only ever given for the text that it was computed for.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from spacy.strings import get_string_id
from spacy.tokens import Doc, Token


class Placed(Protocol):
    @property
    def starts(self) -> bytes: ...  # int32, each token's first character

    @property
    def orths(self) -> bytes: ...  # uint64


def extension_keys(doc: Doc, name: str) -> Iterator[tuple[Any, ...]]:
    keys: Any = doc.user_data
    return (key for key in keys if type(key) is tuple and key[:2] == ("._.", name))


class Blocks[Block: Placed]:
    """The blocks of one component. `read` takes the plain values that were stored."""

    def __init__(self, name: str, read: Callable[..., Block]) -> None:
        self.name, self.key, self._read = name, ("._.", name, 0, None), read
        # For Docs that were cut or joined: the size of `user_data`, and its offsets.
        self._offsets: WeakKeyDictionary[Doc, tuple[int, list[int]]]
        self._offsets = WeakKeyDictionary()

    def all(self, doc: Doc) -> Iterator[Block]:
        data: dict[Any, Any] = doc.user_data
        return (self._read(*data[key]) for key in extension_keys(doc, self.name))

    def clear(self, doc: Doc) -> None:
        data: dict[Any, Any] = doc.user_data
        for key in list(extension_keys(doc, self.name)):
            del data[key]
        self._offsets.pop(doc, None)

    def whole(self, doc: Doc) -> Block | None:
        """The block with a row for each token, as it has until the Doc is changed."""
        block = self._at(doc, 0)
        is_current = block and block.orths == doc.to_array("ORTH").tobytes()
        return block if is_current else None

    def find(self, token: Token) -> tuple[Block, int, int] | None:
        """The block, and the rows that stand for the token: several if it is merged."""
        doc = token.doc
        size, offsets = self._offsets.get(doc, (None, [0]))
        if size is None and (found := self._find_in(token, 0)):
            return found
        if size != len(doc.user_data):
            offsets = sorted(key[2] for key in extension_keys(doc, self.name))
            self._offsets[doc] = len(doc.user_data), offsets
        # The nearest has it, unless Docs that were cut from others have been joined.
        for i in reversed(range(bisect_right(offsets, token.idx))):
            if found := self._find_in(token, offsets[i]):
                return found
        return None

    def _at(self, doc: Doc, offset: int) -> Block | None:
        data: dict[Any, Any] = doc.user_data
        values = data.get(("._.", self.name, offset, None))
        return values and self._read(*values)

    def _find_in(self, token: Token, offset: int) -> tuple[Block, int, int] | None:
        if (block := self._at(token.doc, offset)) is None:
            return None
        starts = memoryview(block.starts).cast("i")
        orths = memoryview(block.orths).cast("Q")
        first = token.idx - offset
        start = bisect_left(starts, first)
        stop = bisect_left(starts, first + len(token))
        if start == stop or starts[start] != first:
            return None
        if stop - start == 1:
            return (block, start, stop) if orths[start] == token.orth else None
        text = token.text
        cuts = pairwise([*(at - first for at in starts[start:stop]), len(text)])
        for orth, (begin, end) in zip(orths[start:stop], cuts, strict=True):
            part = text[begin:end]
            if orth not in map(get_string_id, (part, part.removesuffix(" "))):
                return None
        return block, start, stop
