"""From the matches in a batch of words to tokens, and to the model's input."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy
from spacy.strings import get_string_id

from spacy_deepnl.idioms.lexicon import Idiom
from spacy_deepnl.idioms.matcher import Match
from spacy_deepnl.kernels import Words
from spacy_deepnl.models.figurative import REACH, Use


class Found(NamedTuple):
    doc: int  # its number in the batch
    start: int
    end: int
    idiom: Idiom
    own: list[int] | None  # its tokens, if it is gapped
    figurative: float | None = None


def locate(words: Words, matches: list[Match], idioms: list[Idiom]) -> Iterator[Found]:
    """From the words of a batch to the tokens of a Doc."""
    positions, bounds = words.positions, words.doc_bounds.tolist()
    firsts = numpy.cumsum([0, *map(len, words.docs)]).tolist()
    for match in matches:
        doc = bisect_right(bounds, match.start) - 1
        tokens = (positions[match.start : match.end] - firsts[doc]).tolist()
        own = None
        if match.is_gapped:
            own = [tokens[i - match.start] for i in match.own_words()]
        yield Found(doc, tokens[0], tokens[-1] + 1, idioms[match.idiom], own)


def uses_of(words: Words, matches: list[Match], idioms: list[Idiom]) -> list[Use]:
    columns: list[Any] = ["LOWER", "ORTH"]
    table = numpy.concatenate([doc.to_array(columns) for doc in words.docs])
    (lower, orth), bounds = table[words.positions].T, words.bounds.tolist()
    uses = []
    for match in matches:
        start, end, own = match.start, match.end, match.own_words()
        sequence = bisect_right(bounds, start)
        first, stop = bounds[sequence - 1 : sequence + 1]
        inside = dict(enumerate(lower[start:end].tolist(), start))
        capitals = [lower[i] != orth[i] for i in (start, end - 1)]
        use = Use(
            [inside.pop(i) for i in own],
            list(inside.values()),
            lower[max(first, start - REACH) : start].tolist()[::-1],
            lower[end : min(stop, end + REACH)].tolist(),
            get_string_id(idioms[match.idiom].phrase),
            [match.changes, match.is_inflected, capitals[0] + 2 * capitals[1]],
        )
        uses.append(use)
    return uses
