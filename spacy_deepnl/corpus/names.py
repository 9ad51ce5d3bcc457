"""Finding listed names in text, and making one token of each in a corpus."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
from spacy.language import Language

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.language import HAN
from spacy_deepnl.corpus.tokens import TokenCorpus

BLOCK_TOKENS = 1 << 18

# Names are matched in units, so that tokenizers hardly matter: a run of letters and
# digits, or one other character. Each Chinese character is a unit.
_LETTER = rf"(?:[^\W{HAN}]|[\u0300-\u036f])"
_UNIT = rf"{_LETTER}+|\S"
_units = re.compile(_UNIT)
_next_unit = re.compile(rf"[^\S\n]*({_UNIT})").match
_NAME = ""  # the key under which a node of the trie holds its name


def fold(text: str) -> str:
    """What all ways to type a name have in common."""
    return normalize("NFC", text.lower()).replace("\u2019", "'")


class NameFinder:
    """Matches whole words in any letter case, whatever spaces lie between units."""

    def __init__(self, names: Iterable[str]) -> None:
        self._trie: dict[str, Any] = {}
        for name in filter(str.strip, names):
            node = self._trie
            for unit in _units.findall(name):
                node = node.setdefault(fold(unit), {})
            node.setdefault(_NAME, name)
        letters = {normalize(f, unit)[0] for unit in self._trie for f in ("NFC", "NFD")}
        firsts = re.escape("".join(letters)) or r"^\s\S"
        # The class comes first, so that the search skips to it.
        self._starts = re.compile(
            rf"(?i:[{firsts}])(?:(?<={_LETTER})(?<!{_LETTER}.){_LETTER}*|(?<!{_LETTER}))"
        )

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and listed name of each match: leftmost, then longest."""
        done = 0
        for first in self._starts.finditer(text):
            node = self._trie.get(fold(first[0]))
            if node is None or first.start() < done:
                continue
            name, unit = None, first
            while node is not None:
                if _NAME in node:
                    name, done = node[_NAME], unit.end()
                if (following := _next_unit(text, unit.end())) is None:
                    break
                node, unit = node.get(fold(following[1])), following
            if name is not None:
                yield first.start(), done, name


class WholeNames:
    """The names with a Chinese character that a segmenter must not split."""

    def __init__(self) -> None:
        self._lists: dict[str, list[str]] = {}
        self._finder: NameFinder | None = None

    def set(self, owner: str, names: Iterable[str]) -> None:
        """Replace the names that `owner` gave earlier."""
        self._lists[owner] = [name for name in names if re.search(f"[{HAN}]", name)]
        every = [name for names in self._lists.values() for name in names]
        self._finder = NameFinder(every) if every else None

    def split(self, text: str, segment: Callable[[str], list[str]]) -> list[str]:
        """The words that `segment` gives, cut again as `keep_whole` would cut them."""
        words = segment(text)
        if not (mentions := self._finder and list(self._finder.find(text))):
            return words
        cuts, at = {0}, 0
        for word in words:
            cuts.add(at := text.index(word, at) + len(word))
        for start, end, _ in mentions:
            cuts.difference_update(range(start, end))
            cuts.update((start, end))
        return [w for a, b in pairwise(sorted(cuts)) for w in text[a:b].split()]


def keep_whole(corpus: TokenCorpus, names: Sequence[str], nlp: Language) -> None:
    """Cut the corpus again, so that each mention of a name is one token.

    The token is spaced as the name is, and has the mention's own letter case.
    """
    # A tokenizer may cut inside a unit, as in "3M".
    cut_up = {
        tokens: name
        for name in names
        if _units.findall(tokens := " ".join(map(str, nlp.make_doc(name))))
        != _units.findall(name)
    }
    finder = NameFinder([*names, *cut_up])
    numbers = {word: number for number, word in enumerate(corpus.words)}
    words = np.array(corpus.words, object)
    sizes = np.array([len(word) + 1 for word in corpus.words])

    @cache
    def number_of(mention: str, name: str = "") -> int:
        units = iter(_units.findall(mention))
        word = _units.sub(lambda _: next(units), name) if name else mention.strip(" ")
        return numbers.setdefault(cut_up.get(name, word), len(numbers))

    ids, ends = DiskArray("int32"), DiskArray("int64")
    for block in whole_records(corpus):
        text = " ".join(words[block].tolist())
        starts = np.cumsum(sizes[block]) - sizes[block]
        mentions = list(finder.find(text))
        if mentions:
            left, right = np.array([mention[:2] for mention in mentions]).T
            # Pieces lie between the edges of mentions and of the tokens outside them.
            covering = np.searchsorted(left, starts) - 1
            is_kept = (covering < 0) | (starts > right[covering])
            rests = [end + (text[end : end + 1] == " ") for end in right.tolist()]
            cuts = np.unique(np.concatenate([starts[is_kept], left, rests]))
            cuts = cuts[cuts < len(text)]
            stops = np.append(cuts[1:], len(text) + 1)
            token = np.searchsorted(starts, cuts, "right") - 1
            block = block[token]
            is_new = (cuts != starts[token]) | (stops - cuts != sizes[block])
            named = np.searchsorted(cuts, left)
            is_new[named] = False
            pieces = zip(cuts[is_new].tolist(), stops[is_new].tolist(), strict=True)
            block[is_new] = [number_of(text[start:stop]) for start, stop in pieces]
            block[named] = [number_of(text[a:b], name) for a, b, name in mentions]
        ends.extend(len(ids) + np.flatnonzero(block == 0))
        ids.extend(block)
    corpus.ids, corpus.ends, corpus.words = ids, ends, list(numbers)
    corpus.counts = np.zeros(len(numbers), "int64")
    for block in ids.blocks():
        corpus.counts += np.bincount(block, minlength=len(numbers))
    corpus.counts[0] = 0


def whole_records(corpus: TokenCorpus) -> Iterator[Any]:
    """The corpus's ids, in blocks that end where records do."""
    ends = corpus.ends.read()
    marks = np.searchsorted(ends, range(BLOCK_TOKENS, int(ends[-1]), BLOCK_TOKENS))
    cuts = np.unique([0, *(ends[marks] + 1), len(corpus.ids)]).tolist()
    return (corpus.ids.read(start, stop) for start, stop in pairwise(cuts))
