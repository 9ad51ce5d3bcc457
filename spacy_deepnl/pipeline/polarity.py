"""What `deepnl_sentiment` stores on a Doc, and the extensions that read it.

A Doc gets one block of packed arrays, under a key that spaCy moves with the text. Each
token's offset and hash are in it, so a value is only ever given for the text that it
was computed for. A merged token gets the total of its parts, and a split one None.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy
from numpy.typing import NDArray
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

Floats = NDArray[numpy.float32]

_BLOCK, _SET = "sentiment_block", "sentiment_set"
# A token's polarity is the one that it would give an otherwise even text this long.
USUAL_WORDS = 16
_SCALE = 2 * math.sqrt(USUAL_WORDS)

# For Docs that were cut or joined: the size of `user_data`, and its blocks' offsets.
_offsets: WeakKeyDictionary[Doc, tuple[int, list[int]]] = WeakKeyDictionary()


class _Block(NamedTuple):
    bias: Sequence[float]  # positive, negative, others; empty without the first two
    dim: int
    starts: bytes  # int32
    orths: bytes  # uint64
    evidence: bytes  # float32, as many a token as in `bias`
    vectors: bytes  # float16
    longest: int = 0  # the words beyond which scores stop growing; 0 for no limit

    def rows(self, name: str, start: int, stop: int) -> Floats:
        dtype = "float16" if name == "vectors" else "float32"
        table = numpy.frombuffer(getattr(self, name), dtype)
        width = self.dim if name == "vectors" else max(len(self.bias), 1)
        return table.reshape(-1, width)[start:stop].astype("float32")


class _Stretch(NamedTuple):
    """The rows of a block that stand for one token."""

    block: _Block
    start: int
    stop: int


def register_sentiment_extensions() -> None:
    if not Token.has_extension("polarity"):
        Token.set_extension("polarity", getter=get_polarity, setter=set_polarity)
    if not Span.has_extension("polarity"):
        Span.set_extension("polarity", getter=get_span_polarity)
    for kind in (Token, Span, Doc):
        if not kind.has_extension("sentiment_vector"):
            kind.set_extension("sentiment_vector", getter=get_sentiment_vector)


def store_sentiment(
    docs: Sequence[Doc],
    starts: NDArray[Any],
    orths: NDArray[numpy.uint64],
    evidence: Floats,
    vectors: NDArray[numpy.float16],
    bias: tuple[float, ...],
    longest: int,
) -> None:
    """The arrays have a row for every token of the Docs, end to end."""
    offsets, hashes = starts.astype("int32").tobytes(), orths.tobytes()
    scores, table = evidence.tobytes(), vectors.tobytes()
    dim = vectors.shape[1]
    score_size, row_size = 4 * len(bias), 2 * dim
    key, start = ("._.", _BLOCK, 0, None), 0
    for doc in docs:
        data: dict[Any, Any] = doc.user_data
        stop = start + len(doc)
        if not data or _make_room(doc, bool(bias)):
            data[key] = (
                bias,
                dim,
                offsets[4 * start : 4 * stop],
                hashes[8 * start : 8 * stop],
                scores[score_size * start : score_size * stop],
                table[row_size * start : row_size * stop],
                longest,
            )
        start = stop


def get_polarity(token: Token) -> float | None:
    if (value := _set_value(token)) is not None:
        return value
    found = _find(token)
    if found is None or not found.block.bias:
        return None
    positive, negative, *_ = found.block.rows("evidence", *found[1:]).sum(axis=0)
    return math.tanh((positive - negative) / _SCALE)


def set_polarity(token: Token, polarity: float | None) -> None:
    """It holds until the token is merged or split. None brings back the model's."""
    data: dict[Any, Any] = token.doc.user_data
    if polarity is None:
        data.pop(("._.", _SET, token.idx, None), None)
    elif isinstance(polarity, Real) and -1 <= polarity <= 1:
        data["._.", _SET, token.idx, None] = token.orth, float(polarity)
    else:
        raise ValueError(f"A polarity is a number from -1 to 1, not {polarity!r}")


def token_polarities(doc: Doc) -> list[float | None]:
    """`get_polarity` of every token, several times faster."""
    if (block := _unchanged_block(doc)) is None:
        return list(map(get_polarity, doc))
    evidence = block.rows("evidence", 0, len(doc))
    return numpy.tanh((evidence[:, 0] - evidence[:, 1]) / _SCALE).tolist()


def has_polarity(doc: Doc) -> bool:
    data: dict[Any, Any] = doc.user_data
    return any(data[key][0] for key in _keys(doc, _BLOCK))


def get_span_polarity(span: Span) -> float | None:
    """P(positive) - P(negative), were the span a text of its own."""
    total: Any = 0
    words = 0
    block = None
    for token in span:
        found = _find(token)
        if found is None or not found.block.bias:
            return None
        evidence = found.block.rows("evidence", *found[1:]).sum(axis=0)
        if (value := _set_value(token)) is not None:
            half = _SCALE * math.atanh(0.999 * value) / 2
            evidence[:] = 0
            evidence[:2] = half, -half
        total, block = total + evidence, found.block
        words += 0 if token.is_space else found.stop - found.start
    if block is None or not numpy.any(total):
        return 0.0 if len(span) or has_polarity(span.doc) else None
    return _text_polarity(total, words, block)


def get_doc_polarity(doc: Doc) -> float | None:
    """That of `doc[:]`, several times faster."""
    if (block := _unchanged_block(doc)) is None:
        return get_span_polarity(doc[:])
    total = block.rows("evidence", 0, len(doc)).sum(axis=0)
    words = len(doc) - int(doc.to_array("IS_SPACE").sum())
    return _text_polarity(total, words, block) if total.any() else 0.0


def get_sentiment_vector(text: Token | Span | Doc) -> Floats | None:
    """The mean of the words' vectors. A word that has none counts as zeros."""
    if isinstance(text, Doc) and (block := _whole_block(text)):
        is_word = text.to_array("IS_SPACE") == 0
        return _mean(block.rows("vectors", 0, len(text))[is_word])
    tokens = [text] if isinstance(text, Token) else list(text)
    if not tokens:
        block = None if isinstance(text, Doc) else _block_at(text.doc, 0)
        return block and numpy.zeros(block.dim, "float32")
    parts = []
    for token in tokens:
        if (found := _find(token)) is None:
            return None
        rows = found.block.rows("vectors", *found[1:])
        parts.append(rows[:0] if token.is_space else rows)
    return _mean(numpy.concatenate(parts))


def _text_polarity(total: Floats, words: int, block: _Block) -> float:
    words = max(words, 1)
    scale = math.sqrt(min(words, block.longest or words)) / words
    scores = total * scale + numpy.array(block.bias)
    odds = numpy.exp(scores - scores.max())
    return float((odds[0] - odds[1]) / odds.sum())


def _mean(vectors: Floats) -> Floats:
    return vectors.sum(axis=0) / numpy.float32(max(len(vectors), 1))


def _set_value(token: Token) -> float | None:
    data: dict[Any, Any] = token.doc.user_data
    orth, polarity = data.get(("._.", _SET, token.idx, None), (None, None))
    return polarity if orth == token.orth else None


def _keys(doc: Doc, name: str) -> Iterator[tuple[Any, ...]]:
    keys: Any = doc.user_data
    return (key for key in keys if type(key) is tuple and key[:2] == ("._.", name))


def _make_room(doc: Doc, is_polar: bool) -> bool:
    """Remove earlier blocks, unless they have polarities and the new one has none."""
    if not is_polar and has_polarity(doc):
        return False
    for key in list(_keys(doc, _BLOCK)):
        del doc.user_data[key]  # type: ignore[arg-type]
    _offsets.pop(doc, None)
    return True


def _block_at(doc: Doc, offset: int) -> _Block | None:
    data: dict[Any, Any] = doc.user_data
    values = data.get(("._.", _BLOCK, offset, None))
    return values and _Block(*values)


def _whole_block(doc: Doc) -> _Block | None:
    """The block that has a row for each token, as it does until the Doc is changed."""
    block = _block_at(doc, 0)
    return block if block and block.orths == doc.to_array("ORTH").tobytes() else None


def _unchanged_block(doc: Doc) -> _Block | None:
    block = _whole_block(doc)
    return block if block and block.bias and not any(_keys(doc, _SET)) else None


def _find(token: Token) -> _Stretch | None:
    doc = token.doc
    size, offsets = _offsets.get(doc, (None, [0]))
    if size is None and (found := _find_in(token, 0)):
        return found
    if size != len(doc.user_data):
        offsets = sorted(key[2] for key in _keys(doc, _BLOCK))
        _offsets[doc] = len(doc.user_data), offsets
    # The nearest block has it, unless Docs that were cut from others have been joined.
    for i in reversed(range(bisect_right(offsets, token.idx))):
        if found := _find_in(token, offsets[i]):
            return found
    return None


def _find_in(token: Token, offset: int) -> _Stretch | None:
    if (block := _block_at(token.doc, offset)) is None:
        return None
    starts, orths = (
        memoryview(block.starts).cast("i"),
        memoryview(block.orths).cast("Q"),
    )
    first = token.idx - offset
    start, stop = bisect_left(starts, first), bisect_left(starts, first + len(token))
    if start == stop or starts[start] != first:
        return None
    if stop - start == 1:
        return _Stretch(block, start, stop) if orths[start] == token.orth else None
    text = token.text
    cuts = pairwise([*(at - first for at in starts[start:stop]), len(text)])
    for orth, (begin, end) in zip(orths[start:stop], cuts, strict=True):
        part = text[begin:end]
        if orth not in (get_string_id(part), get_string_id(part.removesuffix(" "))):
            return None
    return _Stretch(block, start, stop)
