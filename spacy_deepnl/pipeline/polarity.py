"""What `deepnl_sentiment` stores on a Doc, and the extensions that read it.

A merged token gets the total of its parts, and a split one None.
"""

import math
from collections.abc import Sequence
from numbers import Real
from operator import add
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, Token

from spacy_deepnl.kernels import cut_blocks, text_scores
from spacy_deepnl.pipeline.blocks import Blocks, extension_keys

Floats = NDArray[numpy.float32]

_SET = "sentiment_set"
# A token's polarity is the one that it would give an otherwise even text this long.
USUAL_WORDS = 16
_SCALE = 2 * math.sqrt(USUAL_WORDS)


class TokenValues(NamedTuple):
    """A row or an item for every token of some Docs, end to end."""

    evidence: Floats  # (tokens, classes)
    vectors: tuple[bytes, ...]  # float16; all uses of a word share one object
    known: bytes  # 1 for a word that the model knows


class _Block(NamedTuple):
    """The first release stored the vectors joined, and stopped at `longest`."""

    bias: Sequence[float]  # positive, negative, others; empty without the first two
    dim: int
    starts: bytes  # int32
    orths: bytes  # uint64
    evidence: bytes  # float32, as many a token as in `bias`
    vectors: Sequence[bytes] | bytes
    longest: int = 0  # as for `text_scores`
    lean: float = 0.0
    known: bytes = b""

    def total(self, start: int, stop: int) -> Floats:
        return self.evidence_rows()[start:stop].sum(axis=0)

    def evidence_rows(self) -> Floats:
        return numpy.frombuffer(self.evidence, "float32").reshape(-1, len(self.bias))

    def vector_rows(self, start: int, stop: int) -> Floats:
        if isinstance(self.vectors, bytes):
            data = self.vectors[2 * self.dim * start : 2 * self.dim * stop]
        else:
            data = b"".join(self.vectors[start:stop])
        return numpy.frombuffer(data, "float16").reshape(-1, self.dim).astype("float32")

    def knows(self, start: int, stop: int) -> bool:
        return not self.known or 1 in self.known[start:stop]


_BLOCKS = Blocks("sentiment_block", _Block)


def register_sentiment_extensions() -> None:
    if not Token.has_extension("polarity"):
        Token.set_extension("polarity", getter=get_polarity, setter=set_polarity)
    if not Span.has_extension("polarity"):
        Span.set_extension("polarity", getter=get_span_polarity)
    for kind in (Token, Span, Doc):
        if not kind.has_extension("sentiment_vector"):
            kind.set_extension("sentiment_vector", getter=get_sentiment_vector)


def store_sentiment(
    docs: list[Doc],
    tokens: NDArray[numpy.uint64],
    values: TokenValues,
    dim: int,
    bias: tuple[float, ...],
    longest: int,
    lean: float,
) -> None:
    """tokens: A row for each, from its ORTH in the first column to IDX in the last."""
    offsets, hashes = tokens[:, -1].astype("int32").tobytes(), tokens[:, 0].tobytes()
    evidence, vectors = values.evidence.tobytes() if bias else b"", values.vectors
    fields = bias, dim, offsets, hashes, evidence, vectors, longest, lean, values.known
    steps, key = (0, 0, 4, 8, 4 * len(bias), 1, 0, 0, 1), _BLOCKS.key
    for doc, block in zip(docs, cut_blocks(docs, fields, steps), strict=True):
        data: dict[Any, Any] = doc.user_data
        if not data or _make_room(doc, bool(bias)):
            data[key] = block


def get_polarity(token: Token) -> float | None:
    if (value := _set_value(token)) is not None:
        return value
    block, start, stop = _find(token)
    if block is None or not block.bias:
        return None
    positive, negative, *_ = block.total(start, stop)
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
    evidence = block.evidence_rows()
    return numpy.tanh((evidence[:, 0] - evidence[:, 1]) / _SCALE).tolist()


def batch_polarities(
    docs: Sequence[Doc], orths: NDArray[numpy.uint64], is_word: NDArray[numpy.bool_]
) -> tuple[dict[int, float | None], NDArray[numpy.float64]]:
    """What the getters give, many times as fast: by place, for each Doc that has a
    polarity; and for each token, with NaN for None. The arrays cover all the tokens."""
    texts: dict[int, float | None] = {}
    tokens, leads = numpy.full(len(orths), numpy.nan), numpy.zeros(len(orths), "f")
    is_plain, stop = numpy.zeros(len(orths), bool), 0
    for i, doc in enumerate(docs):
        own = slice(stop, stop := stop + len(doc))
        if block := _unchanged_block(doc):
            evidence = block.evidence_rows()
            leads[own], is_plain[own] = evidence[:, 0] - evidence[:, 1], True
            total, words = evidence.sum(axis=0), orths[own][is_word[own]]
            is_even = not any(total.tolist())
            texts[i] = 0.0 if is_even else _text_polarity(total, words, block)
        elif has_polarity(doc):
            tokens[own] = numpy.array(list(map(get_polarity, doc)), float)
            texts[i] = get_span_polarity(doc[:])
    return texts, numpy.where(is_plain, numpy.tanh(leads / _SCALE), tokens)


def has_polarity(doc: Doc) -> bool:
    return any(block.bias for block in _BLOCKS.all(doc))


def get_span_polarity(span: Span) -> float | None:
    """P(positive) - P(negative), were the span a text of its own."""
    total: Any = 0
    orths, is_known, block = bytearray(), False, None
    for token in span:
        block, start, stop = _find(token)
        if block is None or not block.bias:
            return None
        evidence = block.total(start, stop)
        if (value := _set_value(token)) is not None:
            half = _SCALE * math.atanh(0.999 * value) / 2
            evidence[:] = 0
            evidence[:2] = half, -half
        total = total + evidence
        orths += b"" if token.is_space else block.orths[8 * start : 8 * stop]
        is_known = is_known or value is not None or block.knows(start, stop)
    if block is None or not (is_known and total.any()):
        return 0.0 if len(span) or has_polarity(span.doc) else None
    return _text_polarity(total, numpy.frombuffer(orths, "uint64"), block)


def get_doc_polarity(doc: Doc) -> float | None:
    """That of `doc[:]`, several times faster."""
    if (block := _unchanged_block(doc)) is None:
        return get_span_polarity(doc[:])
    total = block.total(0, len(doc))
    orths = numpy.frombuffer(block.orths, "uint64")[doc.to_array("IS_SPACE") == 0]
    return _text_polarity(total, orths, block) if total.any() else 0.0


def get_sentiment_vector(text: Token | Span | Doc) -> Floats | None:
    """The mean of the words' vectors. A word that has none counts as zeros."""
    if isinstance(text, Doc) and (block := _BLOCKS.whole(text)):
        is_word = text.to_array("IS_SPACE") == 0
        return _mean(block.vector_rows(0, len(text))[is_word])
    tokens = [text] if isinstance(text, Token) else list(text)
    if not tokens:
        block = None if isinstance(text, Doc) else next(_BLOCKS.all(text.doc), None)
        return block and numpy.zeros(block.dim, "float32")
    parts = []
    for token in tokens:
        block, start, stop = _find(token)
        if block is None:
            return None
        parts.append(block.vector_rows(start, start if token.is_space else stop))
    return _mean(numpy.concatenate(parts))


def _text_polarity(total: Floats, orths: NDArray[Any], block: _Block) -> float:
    scaled = text_scores(total, orths, block.longest, block.lean).tolist()
    top = max(scores := list(map(add, scaled, block.bias, strict=True)))
    odds = [math.exp(score - top) for score in scores]
    return (odds[0] - odds[1]) / sum(odds)


def _mean(vectors: Floats) -> Floats:
    return vectors.sum(axis=0) / numpy.float32(max(len(vectors), 1))


def _set_value(token: Token) -> float | None:
    data: dict[Any, Any] = token.doc.user_data
    orth, polarity = data.get(("._.", _SET, token.idx, None), (None, None))
    return polarity if orth == token.orth else None


def _make_room(doc: Doc, is_polar: bool) -> bool:
    """Remove earlier blocks, unless they have polarities and the new one has none."""
    if not is_polar and has_polarity(doc):
        return False
    _BLOCKS.clear(doc)
    return True


def _unchanged_block(doc: Doc) -> _Block | None:
    block = _BLOCKS.whole(doc)
    is_unchanged = block and block.bias and not any(extension_keys(doc, _SET))
    return block if is_unchanged else None


def _find(token: Token) -> tuple[_Block | None, int, int]:
    return _BLOCKS.find(token) or (None, 0, 0)
