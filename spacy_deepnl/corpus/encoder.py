"""From texts or their tokens to ids, numbered in order of appearance."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.chunks import ChunkSplitter, find_joints
from spacy_deepnl.corpus.tokenizer import RULE_BASED
from spacy_deepnl.kernels import ChunkCache

Ids = NDArray[np.int32]

END = "\n"  # the word with id 0, which ends a record


class Encoder:
    """White-space tokens get no id.

    tokenizer: A pipeline's, or None to split at white space.
    """

    def __init__(self, tokenizer: Any = None) -> None:
        self._tokenizer = tokenizer
        self._ids: dict[str, int] = defaultdict(count(1).__next__, {END: 0})
        self._words: list[str] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy numbers words afresh."""
        return Encoder, (self._tokenizer,)

    @property
    def words(self) -> list[str]:
        """By id."""
        new = list(islice(reversed(self._ids), len(self._ids) - len(self._words)))
        self._words += reversed(new)
        return self._words

    def encode_tokens(self, tokens: Iterable[str]) -> Ids:
        return np.fromiter(map(self._ids.__getitem__, tokens), np.int32)

    def encode_text(self, text: str) -> Ids:
        """Each line feed in `text` ends a record."""
        # A subclass, like a segmenter, may look across white space in any way.
        if self._tokenizer is None or type(self._tokenizer) in RULE_BASED:
            return self._cache.encode(text, self._learn)
        lines = ([END, *self._segment(line)] for line in text.split("\n"))
        return self.encode_tokens(chain.from_iterable(lines))[1:]

    @cached_property
    def _splitter(self) -> ChunkSplitter:
        return ChunkSplitter(self._tokenizer)

    @cached_property
    def _cache(self) -> Any:
        return ChunkCache(find_joints(self._tokenizer) if self._tokenizer else ())

    def _learn(self, chunks: list[str]) -> tuple[list[int], Ids]:
        if self._tokenizer is None:
            return [1] * len(chunks), self.encode_tokens(chunks)
        tokens = self._splitter.split(chunks)
        return list(map(len, tokens)), self.encode_tokens(chain.from_iterable(tokens))

    @cached_property
    def _segment(self) -> Callable[[str], Iterable[str]]:
        tokenizer = self._tokenizer
        return getattr(tokenizer, "words", None) or (
            lambda text: [token.text for token in tokenizer(text) if not token.is_space]
        )
