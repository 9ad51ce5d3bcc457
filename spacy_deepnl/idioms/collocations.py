"""Candidates: words that occur together far more often than chance would have it.

    score(a, b) = N · (count(a, b) - δ) / (count(a) · count(b))

for a corpus of N tokens (Mikolov et al., 2013; Attardi, 2015). Each pass joins the
pairs that pass its threshold, so that the next one finds longer phrases.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.ngrams import Indices
from spacy_deepnl.idioms.text import Block, Numbers, Text
from spacy_deepnl.kernels import KeyIndex

# A pair's key is two units of 25 bits, and between them two connectors of 7.
UNIT_BITS, CONNECTOR_BITS = 25, 7
MOST_CONNECTORS = 2**CONNECTOR_BITS - 1

Phrase = tuple[int, ...]


@dataclass(frozen=True)
class Pass:
    threshold: float
    min_count: float
    discount: float


class _Found(NamedTuple):
    index: KeyIndex
    scores: Numbers  # by row of the index


def find_collocations(
    text: Text,
    passes: list[Pass],
    connectors: Collection[str],
    report: Callable[[int], object] = lambda tokens: None,
) -> dict[Phrase, float]:
    """Each phrase's words, and its score in the first pass that finds it.

    connectors: Up to two of these may lie between the halves of a phrase, and none
        begins or ends one.
    """
    units = _Units(text, connectors)
    phrases: dict[Phrase, float] = {}
    for number, settings in enumerate(passes, 1):
        found, new = units.find_pairs(settings, report)
        for phrase, score in zip(new, found.scores[1:].tolist(), strict=True):
            phrases.setdefault(phrase, score)
        if number < len(passes):
            units.join(found, new)
    return phrases


class _Units:
    """The corpus as words, and the phrases that earlier passes joined."""

    def __init__(self, text: Text, connectors: Collection[str]) -> None:
        self.text = text
        self.counts: NDArray[Any] = text.counts
        self.phrases: list[Phrase] = []  # numbered after the words
        self.joined: DiskArray | None = None
        self.connectors = sorted(
            text.numbers[w] for w in connectors if w in text.numbers
        )

    def blocks(self) -> Iterator[Block]:
        text = self.text
        return text.blocks() if self.joined is None else text.blocks_of(self.joined)

    def find_pairs(
        self, settings: Pass, report: Callable[[int], object]
    ) -> tuple[_Found, list[Phrase]]:
        usable = self.counts >= settings.min_count
        usable[: len(self.text.words)] &= self.text.is_word
        usable[self.connectors] = False
        # From 1 up for usable units, from -1 down for connectors, and 0 for the rest.
        self.codes = (usable.cumsum() * usable).astype("int32")
        self.codes[self.connectors] = -1 - np.arange(len(self.connectors))
        index, counts = KeyIndex(), np.zeros(0)
        for block in self.blocks():
            keys, firsts, _ = self._pairs(block.ids)
            rows = index.add(keys)
            if len(index) > len(counts):
                counts = np.concatenate([counts, np.zeros(len(index))])
            np.add.at(counts, rows, block.weights_at(firsts))
            report(len(block.ids))
        (rows,) = np.nonzero(counts >= settings.min_count)
        keys, counts = index.keys[rows], counts[rows]

        def field(shift: int, bits: int, names: Indices) -> Indices:
            return np.append(0, names)[
                keys >> np.uint64(shift) & np.uint64(2**bits - 1)
            ]

        units, connectors = np.flatnonzero(usable), np.array(self.connectors, "int64")
        first, last = (field(shift, UNIT_BITS, units) for shift in (0, UNIT_BITS))
        inner = [
            field(2 * UNIT_BITS + shift, CONNECTOR_BITS, connectors)
            for shift in (0, CONNECTOR_BITS)
        ]
        scores = self.text.total * (counts - settings.discount)
        scores /= self.counts[first] * self.counts[last]
        kept = scores >= settings.threshold
        parts = np.stack([first, *inner, last], axis=1)[kept].tolist()
        found = _Found(KeyIndex(keys[kept]), np.append(0, scores[kept]))
        return found, [sum(map(self._words, filter(None, row)), ()) for row in parts]

    def join(self, found: _Found, new: list[Phrase]) -> None:
        """Of two pairs that share a unit, the one with the higher score is joined."""
        joined, known = DiskArray("int32"), len(self.counts)
        counts: Numbers = np.zeros(known + len(new))
        for block in self.blocks():
            keys, firsts, lasts = self._pairs(block.ids)
            rows = found.index.find(keys)
            rows, firsts, lasts = (a[rows > 0] for a in (rows, firsts, lasts))
            scores, apart = found.scores[rows], firsts[1:] != lasts[:-1]
            wins = np.ones(len(rows), bool)
            wins[1:] &= apart | (scores[1:] > scores[:-1])
            wins[:-1] &= apart | (scores[:-1] >= scores[1:])
            units = known - 1 + rows[wins]
            ids, kept = replace(block.ids, firsts[wins], lasts[wins] + 1, units)
            weights = None if block.weights is None else block.weights[kept]
            counts += np.bincount(ids, weights, len(counts))
            joined.extend(ids)
        counts[0] = 0
        self.joined, self.counts = joined, counts
        self.phrases += new

    def _words(self, unit: int) -> Phrase:
        first_phrase = len(self.text.words)
        return (unit,) if unit < first_phrase else self.phrases[unit - first_phrase]

    def _pairs(self, ids: Ids) -> tuple[NDArray[np.uint64], Indices, Indices]:
        """Each pair's key, and the positions of its two units."""
        codes = self.codes.take(ids)
        places = np.flatnonzero(codes >= 0)
        is_usable = codes[places] > 0
        (pairs,) = np.nonzero(is_usable[:-1] & is_usable[1:] & (np.diff(places) <= 3))
        firsts, lasts = places[pairs], places[pairs + 1]
        keys = codes[firsts] | codes[lasts].astype("int64") << UNIT_BITS
        for distance in (1, 2):
            (wide,) = np.nonzero(lasts - firsts > distance)
            shift = 2 * UNIT_BITS + (distance - 1) * CONNECTOR_BITS
            keys[wide] |= -codes[firsts[wide] + distance].astype("int64") << shift
        return keys.view("uint64"), firsts, lasts


def replace(
    ids: Ids, starts: Indices, ends: Indices, units: Indices
) -> tuple[Ids, NDArray[np.bool_]]:
    """Put one unit in place of each stretch; also tell which positions are kept."""
    ids, depth = ids.copy(), np.zeros(len(ids) + 1, "int8")
    ids[starts] = units
    depth[starts + 1] += 1
    depth[ends] -= 1
    kept = depth[:-1].cumsum(dtype="int8") == 0
    return ids[kept], kept
