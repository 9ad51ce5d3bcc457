"""Units that a query log shows by having them as whole queries."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from spacy_deepnl.idioms.collocations import Pass, Phrase
from spacy_deepnl.idioms.text import Text

LONGEST_QUERY = 8  # a corpus whose records are longer on average is prose


def is_query_log(text: Text) -> bool:
    return bool(text.corpus.counts.sum() <= LONGEST_QUERY * len(text.corpus.weights))


def whole_queries(
    text: Text, collocations: Collection[Phrase], settings: Pass
) -> dict[Phrase, float]:
    """Each phrase that is often a query by itself, and how often.

    It is a collocation, or a word and a number that score as one does: "windows 10".
    """
    counts: dict[Phrase, float] = defaultdict(float)
    for block in text.blocks():
        ends, ids, start = np.flatnonzero(block.ids == 0), block.ids.tolist(), 0
        weights = np.broadcast_to(block.weights_at(ends), len(ends)).tolist()
        for end, weight in zip(ends.tolist(), weights, strict=True):
            query, start = tuple(ids[start:end]), end + 1
            if query in collocations or _is_numbered(query, text):
                counts[query] += weight

    def scores_enough(query: Phrase) -> bool:
        by_chance = text.counts[query[0]] * text.counts[query[-1]] / text.total
        return bool(counts[query] - settings.discount >= settings.threshold * by_chance)

    return {
        query: count
        for query, count in counts.items()
        if count >= settings.min_count
        and (query in collocations or scores_enough(query))
    }


def _is_numbered(query: Phrase, text: Text) -> bool:
    return bool(
        len(query) == 2 and text.is_word[query[0]] and text.words[query[1]].isdecimal()
    )
