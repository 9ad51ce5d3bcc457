"""Finding a list of idioms in Docs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDS
from spacy.strings import get_string_id
from spacy.tokens import Doc

from spacy_deepnl.idioms.patterns import HYPHENS, Element, Grammar, Word
from spacy_deepnl.kernels import IdiomTrie, KeyIndex, Limit, Symbol, Words

_COLUMNS: list[Any] = [IDS["LOWER"], IDS["LEMMA"], IDS["IS_PUNCT"]]
_HYPHENS = frozenset(map(get_string_id, HYPHENS))
_CHANGE = int(Limit.CHANGE)


class Match(NamedTuple):
    """Positions count the words of a batch."""

    start: int
    end: int
    idiom: int
    cost: int
    own: int  # bit i is set if word start + i is the idiom's, and no gap or filler

    @property
    def changes(self) -> int:
        """How many words were put in, swapped or left out."""
        return self.cost // _CHANGE

    @property
    def is_inflected(self) -> bool:
        return self.cost % _CHANGE > 0

    @property
    def is_gapped(self) -> bool:
        return self.own.bit_count() < self.end - self.start

    def own_words(self) -> list[int]:
        start, own = self.start, self.own
        return [i for i in range(start, self.end) if own >> (i - start) & 1]


class IdiomMatcher:
    """idioms: Each one's lower-case words. Of two that match alike, the first wins."""

    def __init__(
        self, idioms: Iterable[Sequence[str]], grammar: Grammar, max_gap: int
    ) -> None:
        symbols: dict[Word, int] = {}
        edges = {0: 0}
        nodes = [[-1, 0, -1, 0]]
        self._firsts_by_last: dict[str, set[str]] = defaultdict(set)
        for number, elements, changes in _patterns(idioms, grammar, max_gap):
            most_cost = (changes + 1) * _CHANGE - 1
            fixed = [(e.text, *e.forms) for e in elements if isinstance(e, Word)]
            for last in fixed[-1]:
                self._firsts_by_last[last].update(fixed[0])
            node = 0
            for element in elements:
                nodes[node][2] = max(nodes[node][2], most_cost)
                if isinstance(element, Word):
                    symbol = symbols.setdefault(
                        element, len(symbols) + Symbol.FIRST_WORD
                    )
                else:
                    symbol = int(element)
                    nodes[node][3] |= 1 << symbol
                node = edges.setdefault(node << 32 | symbol, len(edges))
                if node == len(nodes):
                    nodes.append([-1, 0, -1, 0])
            if nodes[node][0] < 0:
                nodes[node][:2] = number, most_cost
        self._trie = IdiomTrie(
            *_form_tables(symbols, grammar),
            KeyIndex(list(edges)),
            np.array(nodes, "int32"),
        )

    def may_match(self, words: Sequence[str]) -> bool:
        """Whether they have the first and last word of some idiom, without lemmas."""
        firsts = filter(None, map(self._firsts_by_last.get, words))
        return any(not choices.isdisjoint(words) for choices in firsts)

    def __call__(self, words: Words) -> list[Match]:
        """In order. None crosses a sentence start that is set, or a blank line."""
        if not words:
            return []
        tables = list(map(_table, words.docs))
        tokens = tables[0] if len(tables) == 1 else np.concatenate(tables)
        return _resolve(list(map(Match._make, self._trie.match(words, tokens))))


def _patterns(
    idioms: Iterable[Sequence[str]], grammar: Grammar, max_gap: int
) -> Iterator[tuple[int, list[Element], int]]:
    """Each idiom's number, an order of its words, and how many changes that takes."""
    for number, words in enumerate(idioms):
        elements = grammar.parse(words)
        changes = grammar.changes_allowed(elements, max_gap)
        yield number, elements, changes
        if max_gap and (passive := grammar.passive(elements)):
            yield number, passive, min(changes, 1)


def _table(doc: Doc) -> Any:
    """A hyphen between spaces is a dash, and so plain punctuation, unless the spaces
    are made up or it is one of a chain: "rank - and - file"."""
    table: Any = doc.to_array(_COLUMNS)
    lower = table[:, 0].tolist()
    if doc.has_unknown_spaces or _HYPHENS.isdisjoint(lower):
        return table
    hyphens = {i for i, key in enumerate(lower) if key in _HYPHENS}
    for i in hyphens:
        is_lone = hyphens.isdisjoint((i - 2, i + 2))
        if i and is_lone and doc[i - 1].whitespace_ and doc[i].whitespace_:
            table[i, :2] = 0
    return table


def _form_tables(symbols: dict[Word, int], grammar: Grammar) -> tuple[Any, ...]:
    readings: dict[str, dict[Element, int]] = defaultdict(dict, {"": {}})
    roles: dict[str, int] = defaultdict(int)
    for text, symbol, cost in [*_word_readings(symbols), *grammar.readings()]:
        for spelling in _apostrophes(text):
            readings[spelling].setdefault(symbol, cost)
    for text, role in grammar.roles():
        for spelling in _apostrophes(text):
            roles[spelling] |= role
            readings.setdefault(spelling, {})
    pairs = [pair for choices in readings.values() for pair in choices.items()]
    return (
        KeyIndex(list(map(get_string_id, readings))),
        np.array([roles[text] for text in readings], "uint8"),
        np.cumsum([0, *map(len, readings.values())], dtype="int32"),
        np.array(pairs, "int32"),
    )


def _word_readings(symbols: dict[Word, int]) -> Iterator[tuple[str, Element, int]]:
    for word, symbol in symbols.items():
        yield word.text, symbol, 0
        yield from ((form, symbol, 1) for form in word.forms)


def _apostrophes(text: str) -> Iterable[str]:
    return dict.fromkeys([text, text.replace("'", "\u2019")])


def _resolve(matches: list[Match]) -> list[Match]:
    """Matches with more words of their own, and then cheaper ones, claim those words.

    One that needs a claimed word is dropped, unless it is unchanged, is another idiom
    and has a word to itself: "bucket list" stays beside "kick the bucket".
    """
    if len(matches) < 2:
        return matches
    matches.sort(key=lambda m: (-m.own.bit_count(), m.cost, m.end - m.start, m.idiom))
    claimed: dict[int, int] = {}
    kept = []
    for match in matches:
        own = match.own_words()
        rivals = [claimed[i] for i in own if i in claimed]
        if not rivals or not (
            match.changes or len(rivals) == len(own) or match.idiom in rivals
        ):
            claimed.update(dict.fromkeys(own, match.idiom))
            kept.append(match)
    return sorted(kept)
