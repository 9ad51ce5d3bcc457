"""The senses of words, and choosing among them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from spacy_deepnl.kernels import best_senses
from spacy_deepnl.models.contexts import Floats, Tokens, pad_rows
from spacy_deepnl.models.lexicon import Lexicon, Numbers, hash_words


class Senses(NamedTuple):
    """Those of one word, or of several in turn.

    A context of length 1 has the sense for which directions @ context + biases is
    largest. `shares` says how many of the word's uses each had when it was made.
    """

    names: list[str]
    directions: Floats
    biases: Floats
    shares: Floats

    def part(self, start: int, stop: int | None) -> Senses:
        return Senses(*(field[start:stop] for field in self))  # type: ignore[arg-type]

    @staticmethod
    def join(parts: list[Senses], dim: int) -> Senses:
        none = np.zeros(0, "float32")
        return Senses(
            [name for part in parts for name in part.names],
            np.concatenate([none.reshape(0, dim), *(p.directions for p in parts)]),
            np.concatenate([none, *(part.biases for part in parts)]),
            np.concatenate([none, *(part.shares for part in parts)]),
        )


class Inventory:
    """It never changes, so threads can share it.

    sizes: How many of `senses` each of `words` has.
    glossary: The words that a sense may be described by.
    """

    def __init__(
        self, words: list[str], sizes: list[int], senses: Senses, glossary: list[str]
    ) -> None:
        if len(words) != len(sizes) or {len(field) for field in senses} != {sum(sizes)}:
            raise ValueError("its words and their senses differ in number")
        self.words, self.sizes, self.glossary = words, sizes, glossary
        self.dim = int(senses.directions.shape[1])
        self._directions = pad_rows(senses.directions)
        self.senses = senses._replace(directions=self._directions[:, : self.dim])
        # Words are numbered from 1, and word 0 has no senses.
        numbers: Numbers = np.arange(1, len(words) + 1, dtype="int32")
        self._lexicon = Lexicon(hash_words(words), numbers, 0)
        self._bounds = np.cumsum([0, 0, *sizes], dtype="int32")
        self._names = np.array([*senses.names, None], object)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Inventory:
        senses = Senses(**saved["senses"])
        return cls(saved["words"], saved["sizes"], senses, saved["glossary"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "words": self.words,
            "sizes": self.sizes,
            "senses": self.senses._asdict(),
            "glossary": self.glossary,
        }

    def senses_of(self, word: str) -> Senses:
        (number,) = self._lexicon.find_words([word])
        return self.senses.part(*self._bounds[number : number + 2])

    def with_senses(self, word: str, senses: Senses) -> Inventory:
        """A copy in which these take the place of any senses that the word had."""
        at = self.words.index(word) if word in self.words else len(self.words)
        start = sum(self.sizes[:at])
        stop = sum(self.sizes[: at + 1])
        parts = [self.senses.part(0, start), senses, self.senses.part(stop, None)]
        return Inventory(
            [*self.words[:at], word, *self.words[at + 1 :]],
            [*self.sizes[:at], len(senses.names), *self.sizes[at + 1 :]],
            Senses.join(parts, self.dim),
            self.glossary,
        )

    def choose(self, tokens: Tokens, vectors: Floats) -> list[str | None]:
        """Each token's sense, from its row of `ContextEncoder.encode`."""
        words = self._lexicon.find(tokens.orths, tokens.lowers)
        arrays = self._bounds, self._directions, self.senses.biases
        return self._names[best_senses(vectors, words, *arrays)].tolist()
