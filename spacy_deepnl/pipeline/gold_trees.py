"""Gold trees, carried over to words that may be tokenised in another way."""

import numpy
from numpy.typing import NDArray

from spacy_deepnl.pipeline.gold import Gold, Indices
from spacy_deepnl.pipeline.learner import UNKNOWN


def gold_heads(gold: Gold, offsets: Indices, labels: Indices) -> NDArray[numpy.int64]:
    """Each word's head among the words, which is itself for a root, or UNKNOWN.

    offsets, labels: The gold tokens' HEAD and DEP.

    The first word to overlap a gold token stands for it as a head. Only a word that
    stands for just one token has a head of its own.
    """
    words = numpy.arange(len(gold.first))
    stand_ins = numpy.full(len(gold.tokens), UNKNOWN)
    for tokens in (gold.last, gold.first):
        stand_ins[tokens[::-1]] = words[::-1]
    is_known = (
        (gold.first == gold.last)
        & (stand_ins[gold.first] == words)
        & (labels[gold.first] != 0)
    )
    heads = stand_ins[gold.first + offsets[gold.first].astype("int64")]
    return numpy.where(is_known, heads, UNKNOWN)


def gold_starts(gold: Gold) -> NDArray[numpy.int64]:
    """1 for each word that starts a sentence, -1 for one that does not, or else 0.

    A gold sentence may start with white space, or inside a word.
    """
    marks = gold.tokens[:, 1].astype("int64")
    sentences = (marks == 1).cumsum()[numpy.maximum.accumulate(gold.first)]
    is_start = numpy.diff(sentences, prepend=0) > 0
    return numpy.where(is_start, 1, -(marks[gold.first] != 0).astype("int64"))
