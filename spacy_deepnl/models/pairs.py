"""Each predicate paired with each word near it, as the role labeller reads them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS

from spacy_deepnl.kernels import Speller, Spelling, Words, describe_pairs
from spacy_deepnl.layers.pooling import Sequences

Integers = NDArray[numpy.int32]
Keys = NDArray[numpy.uint64]

_TREE: list[Any] = [IDS["HEAD"], IDS["DEP"]]
# So many letters stand for a word, which joins many of its inflections.
_STEMS = Speller([(int(Spelling.PREFIX), 5, 0)])
_LONG_ARC = 6  # words


class Tree(NamedTuple):
    heads: Integers  # among the words; a root is its own
    labels: Keys


class Pairs(NamedTuple):
    """A sequence of pairs for each predicate. The keys and relatives of each pair are
    those of `describe_pairs`."""

    words: Words
    tree: Tree
    sequences: Sequences
    keys: Keys
    relatives: Integers

    def words_of(self, pairs: NDArray[Any]) -> Integers:
        return self.relatives[pairs, 0]

    def frames_of(self, pairs: NDArray[Any]) -> NDArray[numpy.intp]:
        return self.sequences.bounds.searchsorted(pairs, "right") - 1

    def stems_of(self, pairs: NDArray[Any]) -> Keys:
        words, places = numpy.unique(self.words_of(pairs), return_inverse=True)
        return _STEMS(self.words.texts(words))[places, 0]


class Windows(NamedTuple):
    """Predicates, and the words from `starts` to `ends` that their arguments are in."""

    predicates: NDArray[Any]
    starts: NDArray[Any]
    ends: NDArray[Any]

    def blocks(self, size: int) -> Iterator[slice]:
        """Stretches of the windows, each with about `size` words in all."""
        numbers = (self.ends - self.starts).cumsum() // size
        cuts = [0, *(numpy.flatnonzero(numpy.diff(numbers)) + 1), len(numbers)]
        return map(slice, cuts, cuts[1:], strict=False)


def read_tree(words: Words) -> Tree:
    """A word whose head is white space counts as a root."""
    positions, own = words.positions, numpy.arange(len(words), dtype="int32")
    table = numpy.concatenate([doc.to_array(_TREE) for doc in words.docs])
    word_at = numpy.full(len(table), -1, "int32")
    word_at[positions] = own
    offsets, labels = table[positions].T
    heads = word_at.take(positions + offsets.view("int64"), mode="clip")
    return Tree(numpy.where(heads < 0, own, heads), numpy.ascontiguousarray(labels))


def no_tree(words: Words) -> Tree:
    size = len(words)
    return Tree(numpy.arange(size, dtype="int32"), numpy.zeros(size, "uint64"))


def with_mistakes(tree: Tree, rate: float) -> Tree:
    """Move or relabel about this share of the arcs, the long ones most.

    A parser is far better on the sentences that it learned from than on new text. A
    labeller that saw only those trees would never learn when to overrule one.
    """
    heads, labels = tree
    words = numpy.arange(len(heads), dtype="int32")
    lengths = abs(heads - words).clip(max=_LONG_ARC)
    draws = numpy.random.random(len(words)) * (lengths.mean() + 1e-9)
    kinds = numpy.where(
        draws < rate * lengths, numpy.random.randint(3, size=len(words)), -1
    )
    # Down: to a word at the edge of a neighbouring phrase, on the head's side.
    lower = words + numpy.sign(heads - words)
    for _ in range(_LONG_ARC):
        is_between = (heads[lower] - words) * (heads - heads[lower]) > 0
        climbs = is_between & (numpy.random.random(len(words)) < 0.7)
        lower = numpy.where(climbs, heads[lower], lower)
    lower = numpy.where(heads[lower] == words, heads, lower)
    others = labels[numpy.random.choice(len(words), len(words))]
    return Tree(
        numpy.select([kinds == 0, kinds == 1], [heads[heads], lower], heads),
        numpy.where(kinds == 2, others, labels),
    )


def find_windows(words: Words, predicates: NDArray[Any], reach: int) -> Windows:
    """Up to `reach` words on each side, inside the predicate's sequence."""
    bounds = words.bounds
    after = bounds.searchsorted(predicates, "right")
    return Windows(
        predicates,
        numpy.maximum(bounds[after - 1], predicates - reach),
        numpy.minimum(bounds[after], predicates + reach + 1),
    )


def make_pairs(words: Words, tree: Tree, windows: Windows) -> Pairs:
    predicates, starts, ends = windows
    bounds = numpy.zeros(len(starts) + 1, "int32")
    (ends - starts).cumsum(out=bounds[1:])
    sequences = Sequences(bounds, (bounds[:-1] + predicates - starts).astype("int32"))
    described = describe_pairs(*tree, starts.astype("int32"), *sequences)
    return Pairs(words, tree, sequences, *described)
