"""Describing senses by their nearest words, and listing them as a table of vectors."""

import numpy as np

from spacy_deepnl.models.senses import SenseTables
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.training import Floats

WORD_WEIGHT = 0.5  # in a description, where the sense has 1


class Describer:
    """Holds the glossary's vectors, which take longer to gather than to search."""

    def __init__(self, tables: SenseTables) -> None:
        self._encoder = tables.encoder
        glossary = tables.inventory.glossary
        # The forms of one word share a vector, and only the most frequent is listed.
        vectors = self._encoder.word_vectors(glossary)
        firsts: dict[bytes, int] = {}
        for i, vector in enumerate(vectors):
            firsts.setdefault(vector.tobytes(), i)
        kept = list(firsts.values())
        self._words = [glossary[i] for i in kept]
        self._firsts = {key: i for i, key in enumerate(firsts)}
        self._units = unit_rows(vectors[kept])
        mixing = self._encoder.mixing
        self._contexts = (
            self._units if mixing is None else unit_rows(self._units @ mixing.T)
        )

    def describe(self, word: str, direction: Floats, k: int) -> list[str]:
        """The words nearest to both the word and the contexts of one of its senses."""
        (vector,) = self._encoder.word_vectors([word])
        own = [self._firsts[key]] if (key := vector.tobytes()) in self._firsts else []
        scores = self._contexts @ unit_rows(direction[None])[0]
        scores += WORD_WEIGHT * self._units @ unit_rows(vector[None])[0]
        ranked = np.argsort(-scores, kind="stable")[: k + 1].tolist()
        return [self._words[i] for i in ranked if i not in own][:k]


def list_senses(tables: SenseTables, context_share: float) -> KeyedTable:
    """Each sense by name, with the vector of its word in its most typical context."""
    inventory = tables.inventory
    words = unit_rows(tables.encoder.word_vectors(inventory.words))
    halves = [
        (1 - context_share) ** 0.5 * np.repeat(words, inventory.sizes, axis=0),
        context_share**0.5 * unit_rows(inventory.senses.directions),
    ]
    return KeyedTable(inventory.senses.names, np.hstack(halves))
