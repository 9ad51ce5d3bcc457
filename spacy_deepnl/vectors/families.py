"""Finding the forms of one word, such as "carry" and "carries", in any language.

After Soricut and Och (2015): two endings alternate if many pairs of words that differ
only in them have similar vectors.
"""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.vectors.search import BLOCK_ROWS
from spacy_deepnl.vectors.training import Floats

SHORTEST_STEM = LONGEST_ENDING = 3
MOST_FORMS = 12  # of one stem
LEAST_COSINE = 0.2
# Of the similar pairs, how many must show an alternation.
LEAST_PAIRS, LEAST_SHARE = 20, 0.002


def find_heads(
    words: list[str], units: Floats, counts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each word, the row of the most frequent word in its family."""
    order = np.argsort(-counts, kind="stable")
    pairs, endings = _pairs_with_one_stem([words[row] for row in order.tolist()])
    cosines = [
        np.einsum("ij,ij->i", *units[order[pairs[start : start + BLOCK_ROWS].T]])
        for start in range(0, len(pairs), BLOCK_ROWS)
    ]
    (similar,) = np.nonzero(np.concatenate([[], *cosines]) > LEAST_COSINE)
    support = Counter(endings[i] for i in similar.tolist())
    least = max(LEAST_PAIRS, LEAST_SHARE * len(similar))
    related = [i for i in similar.tolist() if support[endings[i]] >= least]
    heads = list(range(len(words)))
    # Each form joins a head directly, since a chain would drift to other words.
    for first, second in sorted(pairs[related].tolist()):
        if heads[first] == first and heads[second] == second:
            heads[second] = first
    return order[heads][np.argsort(order)]


def _pairs_with_one_stem(words: list[str]) -> tuple[NDArray[np.int64], list[str]]:
    """Pairs of indices, the lower first, and the two endings of each."""
    forms = defaultdict(list)
    for i, word in enumerate(words):
        if not any(map(str.isdigit, word)):
            shortest = max(SHORTEST_STEM, len(word) - LONGEST_ENDING)
            for length in range(shortest, len(word) + 1):
                forms[word[:length]].append((i, word[length:]))
    pairs, endings = [], []
    for members in forms.values():
        for (i, a), (j, b) in combinations(members[:MOST_FORMS], 2):
            if a[:1] != b[:1]:  # or else they have a longer stem
                pairs.append((i, j))
                endings.append(f"{a} {b}" if a < b else f"{b} {a}")
    return np.array(pairs, "int64").reshape(-1, 2), endings
