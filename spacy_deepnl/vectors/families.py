"""Finding the forms of one word, such as "carry" and "carries", in any language.

After Soricut and Och (2015): two endings alternate if many pairs of words that differ
only in them have similar vectors. The more pairs show an alternation by mere chance, as
"bus" and "busy" do, the more similar two words must be for it to join them.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.vectors.search import BLOCK_ROWS
from spacy_deepnl.vectors.training import Floats

SHORTEST_STEM = LONGEST_ENDING = 3
MOST_FORMS = 12  # of one stem
LEAST_COSINE = 0.2
# Of the similar pairs, how many must show an alternation.
LEAST_PAIRS, LEAST_SHARE = 20, 0.0005
# The cosine that joins two words, if all of an alternation's pairs are similar or none.
SURE_COSINE, DOUBTFUL_COSINE = 0.15, 0.95
HEAD_COSINE = 0.3  # for a word that is linked to its head only through another form


def find_heads(
    words: list[str], units: Floats, counts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each word, the row of the most frequent word in its family."""
    order = np.argsort(-counts, kind="stable")
    pairs, endings = _pairs_with_one_stem([words[row] for row in order.tolist()])
    related = sorted(
        pairs[_are_related(_cosines(units, order[pairs]), endings)].tolist()
    )
    heads = list(range(len(words)))
    # Each form joins a head directly, since a chain would drift to other words.
    for first, second in related:
        if heads[first] == first and heads[second] == second:
            heads[second] = first
    joined = {
        i for form, head in enumerate(heads) if form != head for i in (form, head)
    }
    for pair in related:
        for form, word in (pair, pair[::-1]):
            head = heads[form]
            is_free = word not in joined and head != form and head < word
            if is_free and units[order[head]] @ units[order[word]] > HEAD_COSINE:
                heads[word] = head
                joined.add(word)
    return order[heads][np.argsort(order)]


def _cosines(units: Floats, pairs: NDArray[np.int64]) -> Floats:
    blocks = np.array_split(pairs, len(pairs) // BLOCK_ROWS + 1)
    return np.concatenate([np.einsum("ij,ij->i", *units[block.T]) for block in blocks])


def _are_related(cosines: Floats, endings: list[str]) -> NDArray[np.bool_]:
    kinds = np.unique(np.array(endings, str), return_inverse=True)[1]
    is_similar = cosines > LEAST_COSINE
    support = np.bincount(kinds, is_similar)
    is_common = support >= max(LEAST_PAIRS, LEAST_SHARE * is_similar.sum())
    doubt = 1 - support / np.bincount(kinds)
    needed = SURE_COSINE + (DOUBTFUL_COSINE - SURE_COSINE) * doubt
    return is_similar & is_common[kinds] & (cosines > needed[kinds])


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
