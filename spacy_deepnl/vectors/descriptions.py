"""Describing senses by their nearest words, and listing them as a table of vectors."""

import numpy as np

from spacy_deepnl.models.senses import SenseTables
from spacy_deepnl.vectors.families import SHORTEST_STEM
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.training import Floats

WORD_WEIGHT = 0.5  # in a description, where the sense has 1
SAME_WORD = 0.9  # the cosine from which words that start alike are forms of one


class Describer:
    """Holds the glossary's vectors, which take longer to gather than to search."""

    def __init__(self, tables: SenseTables) -> None:
        self._encoder = tables.encoder
        self._words = tables.inventory.glossary
        self._units = unit_rows(self._encoder.word_vectors(self._words))
        mixing = self._encoder.mixing
        self._contexts = (
            self._units if mixing is None else unit_rows(self._units @ mixing.T)
        )

    def describe(self, word: str, direction: Floats, k: int) -> list[str]:
        """The words nearest to both the word and the contexts of one of its senses.

        Each is listed in only one of its forms, and the word itself in none.
        """
        (unit,) = unit_rows(self._encoder.word_vectors([word]))
        scores = self._contexts @ unit_rows(direction[None])[0]
        scores += WORD_WEIGHT * (self._units @ unit)
        listed = [(word.lower(), unit)]
        for i in np.argsort(-scores, kind="stable").tolist():
            if len(listed) > k:
                break
            other, unit = self._words[i], self._units[i]
            stem = other.lower()[:SHORTEST_STEM]
            if not any(
                name.lower()[:SHORTEST_STEM] == stem and vector @ unit > SAME_WORD
                for name, vector in listed
            ):
                listed.append((other, unit))
        return [name for name, _ in listed[1:]]


def list_senses(tables: SenseTables, context_share: float) -> KeyedTable:
    """Each sense by name, with the vector of its word in its most typical context."""
    inventory = tables.inventory
    words = unit_rows(tables.encoder.word_vectors(inventory.words))
    halves = [
        (1 - context_share) ** 0.5 * np.repeat(words, inventory.sizes, axis=0),
        context_share**0.5 * unit_rows(inventory.senses.directions),
    ]
    return KeyedTable(inventory.senses.names, np.hstack(halves))
