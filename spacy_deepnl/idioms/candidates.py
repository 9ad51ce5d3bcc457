"""The phrases to be judged, and where in the corpus each is used, however inflected."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.idioms.collocations import Phrase, replace
from spacy_deepnl.idioms.ngrams import Indices, NgramIndex, pad
from spacy_deepnl.idioms.patterns import HYPHENS, QUOTES, Grammar, join_phrase
from spacy_deepnl.idioms.text import Block, Text

# "United States" is no form of the far rarer "united state".
MOST_INFLECTED_RATIO = 8
# With so many uses in lower case, a phrase is judged on those alone: "a dark horse".
LEAST_PLAIN_USES = 3
FRAGMENT_SHARE, PROPER_SHARE, NAME_SHARE = 0.9, 0.9, 0.5
QUOTATION_MARKS = (*QUOTES, *"\u201e\u201a«»\u2039\u203a「」『』")


class Uses(NamedTuple):
    starts: Indices
    ends: Indices
    phrases: Indices


class Candidates:
    """The `given` phrases come first, and then the other collocations.

    phrases: Each one's words. A word that the corpus lacks is `len(text.words)`.
    names: Each one's dictionary form.
    counts: Of its uses. name_shares: Of those, how many are capitalised as names are.
    judged_counts: Of the uses that `uses` gives.
    quoted_shares: Of those, how many stand alone between quotation marks.
    is_broken: Whether it breaks off, or is nearly always part of something longer.
    has_proper_word: Whether one of its words is nearly always capitalised.
    owners: For each spelling, the number of its phrase.
    """

    def __init__(
        self,
        text: Text,
        collocations: Sequence[Phrase],
        given: Mapping[str, Sequence[str]],
        grammar: Grammar,
    ) -> None:
        self.text, self.grammar, self.given = text, grammar, len(given)
        self.names = list(given)
        self.phrases = [
            tuple(text.numbers.get(word, len(text.words)) for word in words)
            for words in given.values()
        ]
        self.owners: dict[Phrase, int] = {}
        for number, phrase in enumerate(self.phrases):
            self.owners.setdefault(phrase, number)
        for number, words in enumerate(given.values()):
            for spelling in self._spellings(words):
                self.owners.setdefault(spelling, number)
        counts = _count(text, collocations)
        self._add_collocations(counts)
        self._index = NgramIndex()
        nodes = self._index.add(pad(list(self.owners)))
        self._phrase_at = np.full(len(self._index), -1, "int32")
        self._phrase_at[nodes] = list(self.owners.values())
        self._phrase_at[0] = -1
        self._is_capital = np.array([word[:1].isupper() for word in text.corpus.words])
        self.is_given = np.arange(len(self)) < self.given
        self._survey(counts)
        self._inspect_words()

    def __len__(self) -> int:
        return len(self.phrases)

    def uses(self) -> Iterator[tuple[Ids, Uses]]:
        """Each block's words, and the uses by which the phrases are judged."""
        for _, words, uses, is_name in self._all_uses():
            wanted = ~is_name | self._is_only_name[uses.phrases]
            yield words, Uses(*(column[wanted] for column in uses))

    def joined_corpus(self) -> TokenCorpus:
        """With phrases as tokens, numbered after the words. A given phrase goes before
        others, and otherwise the first and longest does."""
        corpus, first = copy.copy(self.text.corpus), len(self.text.words)
        corpus.ids, corpus.words = DiskArray("int32"), self.text.words + self.names
        corpus.counts = np.zeros(len(corpus.words), "int64")
        for words, uses in self.uses():
            is_given = uses.phrases < self.given
            chosen = _apart(uses, np.flatnonzero(is_given))
            _, outside = replace(words, uses.starts[chosen], uses.ends[chosen], chosen)
            outside[uses.starts[chosen]] = False
            taken = np.append(0, np.cumsum(~outside))
            is_free = ~is_given & (taken[uses.starts] == taken[uses.ends])
            chosen = np.append(chosen, _apart(uses, np.flatnonzero(is_free)))
            starts, ends, phrases = (column[chosen] for column in uses)
            ids, _ = replace(words, starts, ends, first + phrases)
            corpus.ids.extend(ids)
            corpus.counts += np.bincount(ids, minlength=len(corpus.words))
        corpus.counts[0] = 0
        return corpus

    def _spellings(self, words: Sequence[str]) -> Iterator[Phrase]:
        numbers = self.text.numbers
        for spelling in self.grammar.spellings(words, numbers):
            yield tuple(map(numbers.__getitem__, spelling))

    def _add_collocations(self, counts: dict[Phrase, float]) -> None:
        """Dictionary forms go first, and take their inflections."""
        names, numbers = self.text.words, self.text.numbers
        bases, forms = {}, {}
        for phrase in counts:
            words = [names[i] for i in phrase]
            plain = self.grammar.uninflect(words)
            bases[phrase] = plain if plain[0] in numbers else words
            forms[phrase] = list(self._spellings(bases[phrase]))
        inflected = {s for phrase in forms for s in forms[phrase] if s != phrase}
        for phrase in sorted(counts, key=inflected.__contains__):
            if phrase not in self.owners:
                base = tuple(numbers[word] for word in bases[phrase])
                if base in self.owners:  # it is far rarer, and stays apart
                    base, forms[phrase] = phrase, []
                self.owners[phrase] = self.owners[base] = len(self)
                for spelling in forms[phrase]:
                    if counts.get(spelling, 0) <= MOST_INFLECTED_RATIO * counts[phrase]:
                        self.owners.setdefault(spelling, len(self))
                self.phrases.append(base)
                self.names.append(join_phrase([names[i] for i in base]))

    def _all_uses(self) -> Iterator[tuple[Block, Ids, Uses, NDArray[np.bool_]]]:
        for block in self.text.blocks_of(self.text.corpus.ids):
            words = self.text.fold.take(block.ids)
            found = [np.zeros((3, 0), "int64")]
            for length, starts, nodes in self._index.walk(words):
                found.append(
                    np.stack([starts, starts + length, self._phrase_at[nodes]])
                )
            table = np.concatenate(found, axis=1)
            uses = Uses(*table[:, table[2] >= 0])
            # The first word may only be starting a sentence, or be "van" or "de".
            is_name = self._is_capital[block.ids[uses.ends - 1]]
            if self.grammar.capitalises_nouns:
                is_name &= self._is_capital[block.ids[uses.starts]]
            yield block, words, uses, is_name

    def _survey(self, collocations: dict[Phrase, float]) -> None:
        counts, names, hyphenated, enclosed = np.zeros((4, len(self)))
        quoted = np.zeros((2, len(self)))  # in lower case, and as names
        hyphens = [self.text.numbers.get(hyphen, -1) for hyphen in HYPHENS]
        for block, words, (starts, ends, phrases), is_name in self._all_uses():
            weights = block.weights_at(starts)
            beside = np.pad(words, (0, 1))[[starts - 1, ends]]
            np.add.at(counts, phrases, weights)
            np.add.at(names, phrases, weights * is_name)
            np.add.at(
                hyphenated, phrases, weights * np.isin(beside, hyphens).any(axis=0)
            )
            is_quoted = self._is_quoted(words, starts, ends)
            if not self.grammar.capitalises_nouns:
                # With a capital it is likely a title, unless the user lists it.
                is_quoted &= (
                    self.is_given[phrases] | ~self._is_capital[block.ids[starts]]
                )
            np.add.at(quoted, (is_name.astype("int8"), phrases), weights * is_quoted)
        for longer, count in collocations.items():
            for size in range(2, len(longer)):
                for start in range(len(longer) - size + 1):
                    inner = self.owners.get(longer[start : start + size])
                    if inner is not None:
                        enclosed[inner] = max(enclosed[inner], count)
        for number, phrase in enumerate(self.phrases[: self.given]):
            if len(phrase) == 1 and phrase[0] < len(self.text.words):
                counts[number] = self.text.counts[phrase[0]]
        self.counts, self.name_shares = counts, names / np.maximum(counts, 1)
        self._is_only_name = counts - names < LEAST_PLAIN_USES
        self.judged_counts = np.where(self._is_only_name, counts, counts - names)
        judged = quoted[0] + quoted[1] * self._is_only_name
        self.quoted_shares = judged / np.maximum(self.judged_counts, 1)
        self.is_name = self.name_shares > NAME_SHARE
        self.is_broken = np.maximum(enclosed, hyphenated) > FRAGMENT_SHARE * counts

    def _is_quoted(
        self, words: Ids, starts: Indices, ends: Indices
    ) -> NDArray[np.bool_]:
        """A comma or a full stop may come before the closing mark."""
        marks, stops = (
            [self.text.numbers.get(mark, -1) for mark in kind]
            for kind in (QUOTATION_MARKS, ",.")
        )
        padded = np.pad(words, (0, 2))
        closing = padded[ends + np.isin(padded[ends], stops)]
        return np.isin(padded[starts - 1], marks) & np.isin(closing, marks)

    def _inspect_words(self) -> None:
        text = self.text
        capitals = np.bincount(text.fold, text.corpus.counts * self._is_capital)
        is_proper = capitals > PROPER_SHARE * np.bincount(text.fold, text.corpus.counts)
        self.has_proper_word = np.append(is_proper, False)[pad(self.phrases)].any(
            axis=1
        )
        names = [*text.words, ""]
        self.is_broken |= [
            self.grammar.dangles([names[i] for i in phrase]) for phrase in self.phrases
        ]


def _count(text: Text, phrases: Sequence[Phrase]) -> dict[Phrase, float]:
    index = NgramIndex()
    nodes = index.add(pad(phrases))
    return dict(zip(phrases, index.count(text)[nodes].tolist(), strict=True))


def _apart(uses: Uses, which: Indices) -> Indices:
    """Those of `which` that no earlier or longer one overlaps."""
    which = which[np.lexsort((-uses.ends[which], uses.starts[which]))]
    reached = np.append(0, np.maximum.accumulate(uses.ends[which]))[:-1]
    return which[uses.starts[which] >= reached]
