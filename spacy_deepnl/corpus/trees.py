"""Checking that gold heads make trees."""

from collections.abc import Sequence


def find_cycle(offsets: Sequence[int]) -> int | None:
    """A word that is its own ancestor, if any is. `offsets` say how far after each
    word its head lies, and are 0 for a root."""
    visitors = [-1] * len(offsets)
    for start in range(len(offsets)):
        word = start
        while offsets[word] and visitors[word] < 0:
            visitors[word] = start
            word += offsets[word]
        if visitors[word] == start:
            return word
    return None
