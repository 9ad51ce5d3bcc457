"""Proposing morphs to a user who has no list of them."""

import numpy as np

from spacy_deepnl.corpus.names import fold
from spacy_deepnl.morphs.candidates import name_like
from spacy_deepnl.morphs.index import MorphIndex
from spacy_deepnl.morphs.lexicon import Kind

LEAST_CONFIDENCE = 0.1


def possible_morphs(index: MorphIndex) -> list[int]:
    """The rows of the terms that look like names or coinages."""
    is_possible = name_like(np.isin(index.kinds, [Kind.NAME, Kind.CASED, Kind.COINED]))
    is_possible &= index.counts >= index.min_count
    if index.candidate_source == "list":
        is_possible[index.candidates] = False
    rows = np.flatnonzero(is_possible).tolist()
    return [row for row in rows if index.words[row][0].isalpha()]


def discover(index: MorphIndex) -> list[tuple[int, int, float]]:
    """Each morph's row, its target's column and the confidence, the likeliest first."""
    found = []
    for row in possible_morphs(index):
        for column, confidence in index.rank(row, 1):
            if confidence < LEAST_CONFIDENCE:
                continue
            target = index.candidates[column]
            # Of two candidates that fit each other, the rarer is taken for the morph.
            is_reversed = row in index.columns and row < target
            if not (is_reversed or is_same_name(index.words[row], index.words[target])):
                found.append((row, column, confidence))
    # Among thousands of rare terms, some fit a name well by accident.
    reliability = index.counts / (index.counts + index.min_count)
    return sorted(found, key=lambda item: -item[2] * reliability[item[0]])


def is_same_name(morph: str, target: str) -> bool:
    """A longer or shorter form of a name is no discovery."""
    return fold(target) in fold(morph) or fold(morph) in fold(target).split()
