"""Finding a token among some words, by its text or else its lower-casing."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from spacy.strings import get_string_id

from spacy_deepnl.kernels import KeyIndex

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.int32]


def hash_words(words: Iterable[str]) -> Hashes:
    """As spaCy does, but without adding them to a Vocab."""
    return np.fromiter(map(get_string_id, words), "uint64")


class Lexicon:
    """Maps each of `keys` to its number, and any other word to `missing`."""

    def __init__(self, keys: Hashes, numbers: Numbers, missing: int) -> None:
        self._index = KeyIndex(room=len(keys))
        places = self._index.add(keys)
        self._numbers = np.empty(len(self._index), "int32")
        self._numbers[places] = numbers
        self._numbers[0] = missing

    def find(self, orths: Hashes, lowers: Hashes) -> Numbers:
        places = self._index.find(orths)
        return self._numbers[np.where(places, places, self._index.find(lowers))]

    def find_words(self, words: list[str]) -> Numbers:
        return self.find(hash_words(words), hash_words(map(str.lower, words)))
