"""Which tokens of a corpus are terms, and which of those look like names."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.names import fold, whole_records
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.morphs import chinese
from spacy_deepnl.vectors.terms import BOUNDARY, NO_ROW, Terms

LONGEST_TERM = 40
LONGEST_RUN = 5

_has_address = re.compile(r"\w@[\w-]+\.\w").search


class Kind(IntEnum):
    WORD = 0
    NAME = 1
    CASED = 2  # a name only when written in this way: IT, beside the word "it"
    COINED = 3  # a Chinese word that is new, or has the form of a nickname
    PART = 4  # mostly found inside a longer name, as a first name is


@dataclass(frozen=True)
class Lexicon:
    """terms: The listed names, and the frequent tokens that are not function words.
    kinds: By row.
    rare: The counts of tokens that are too rare to be terms, by their folded text.
        Those that are not all letters, such as phone numbers, are pooled under "".
    """

    terms: Terms
    kinds: NDArray[np.uint8]
    rare: dict[str, int]


def make_lexicon(
    corpus: TokenCorpus,
    listed: Iterable[str],
    stop_words: Collection[str],
    min_count: int,
) -> Lexicon:
    """Letter case is folded, except where it sets a name apart from a word."""
    names = dict.fromkeys(listed)
    cased, kinds = _fold_case(corpus, names, stop_words, min_count)
    numbers: dict[str, int] = {}
    number = np.array(
        [numbers.setdefault(cased.get(w, w), len(numbers)) for w in corpus.words]
    )
    words, counts = list(numbers), np.bincount(number, corpus.counts).astype("int64")
    is_term = counts >= min_count
    is_term[[numbers[name] for name in names if name in numbers]] = True
    chosen = [
        i
        for i in np.flatnonzero(is_term & (counts > 0)).tolist()
        if words[i] in names or (words[i] not in stop_words and _has_meaning(words[i]))
    ]
    if len(chosen) < 2:
        raise InputError(
            f"fewer than two words, function words aside, occur {min_count} times; "
            "lower --min-count, or give more text",
            corpus.place,
        )
    # Ties in order of first use would spell out posts.
    order = np.array(sorted(chosen, key=lambda i: (-counts[i], words[i])))
    rows = np.full(len(words), NO_ROW, "int32")
    rows[order] = np.arange(len(order))
    rows = rows[number]
    rows[0] = BOUNDARY
    terms = Terms([words[i] for i in order], counts[order], rows, np.empty(0, "int64"))
    in_runs = _count_parts(count_name_runs(corpus, stop_words))
    for word, count in zip(terms.words, terms.counts.tolist(), strict=True):
        if word not in names and 2 * in_runs[fold(word)] > count:
            kinds[word] = Kind.PART
    rare: Counter[str] = Counter()
    for i in np.flatnonzero(~is_term & (counts > 0)).tolist():
        word = fold(words[i])
        rare[word if word.isalpha() else ""] += int(counts[i])
    return Lexicon(
        terms,
        np.array([kinds.get(w) or _chinese_kind(w) for w in terms.words], "uint8"),
        rare,
    )


def count_name_runs(corpus: TokenCorpus, stop_words: Collection[str]) -> Counter[str]:
    """Runs of capitalised names, such as "Kevin Durant" and "Karl-Anthony Towns"."""
    cased, kinds = _fold_case(corpus, {}, stop_words, 1)
    is_name = np.array(
        [w[0].isupper() and cased.get(w) in kinds for w in corpus.words], bool
    )
    is_hyphen = np.array([word == "-" for word in corpus.words])
    runs: Counter[str] = Counter()
    for block in whole_records(corpus):
        inside = is_name[block]
        inside[1:-1] |= is_hyphen[block[1:-1]] & inside[:-2] & inside[2:]
        edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
        runs.update(
            " ".join([corpus.words[i] for i in block[start:stop]]).replace(" - ", "-")
            for start, stop in edges.reshape(-1, 2).tolist()
            if 1 < stop - start <= LONGEST_RUN
        )
    return runs


def count_led_names(corpus: TokenCorpus, stop_words: Collection[str]) -> Counter[str]:
    """Names that mostly follow a function word which is capitalised inside a sentence,
    as in "by The Flash"."""
    words = corpus.words
    is_title = np.array([word.istitle() and len(word) > 1 for word in words])
    is_stop = np.array([word.lower() in stop_words for word in words])
    is_lower = np.array([word.islower() for word in words])
    pairs: Counter[tuple[int, int]] = Counter()
    leads, follows = is_title & is_stop, is_title & ~is_stop
    for block in whole_records(corpus):
        first, second = block[1:-1], block[2:]
        is_led = is_lower[block[:-2]] & leads[first] & follows[second]
        pairs.update(zip(first[is_led].tolist(), second[is_led].tolist(), strict=True))
    return Counter(
        {
            f"{words[first]} {words[second]}": count
            for (first, second), count in pairs.items()
            if 2 * count > corpus.counts[second]
        }
    )


def names_among(runs: Counter[str], corpus: TokenCorpus) -> Counter[str]:
    """The runs, without each that is just the long form of a commoner name.

    So "Kevin Durant" is left to "Durant", but "Chris Paul" is not left to "Paul".
    """
    in_runs = _count_parts(Counter({r: n for r, n in runs.items() if " " in r}))
    alone: Counter[str] = Counter()
    for word, count in zip(corpus.words, corpus.counts.tolist(), strict=True):
        if word[0].isupper():
            alone[fold(word)] += count
    alone.subtract(in_runs)
    return Counter(
        {
            run: count
            for run, count in runs.items()
            if " " not in run
            or not any(
                in_runs[part] / 2 < count < alone[part] for part in fold(run).split()
            )
        }
    )


def _count_parts(runs: Counter[str]) -> Counter[str]:
    parts: Counter[str] = Counter()
    for run, count in runs.items():
        for part in re.split("[ -]", fold(run)):
            parts[part] += count
    return parts


def _fold_case(
    corpus: TokenCorpus,
    listed: Collection[str],
    stop_words: Collection[str],
    min_count: int,
) -> tuple[dict[str, str], dict[str, Kind]]:
    """The term for each spelling that has other casings; and the names among terms."""
    counts = Counter(dict(zip(corpus.words, corpus.counts.tolist(), strict=True)))
    inner = Counter(dict(zip(corpus.words, _inner_counts(corpus), strict=True)))
    groups = defaultdict(list)
    for word in dict.fromkeys([*listed, *corpus.words]):
        if (key := fold(word)) != word:
            groups[key].append(word)
    terms: dict[str, str] = {}
    kinds = {}
    for key, spellings in groups.items():
        spellings.sort(key=lambda word: -counts[word])
        named = [word for word in (*spellings, key) if word in listed]
        is_name = not counts[key] or inner[spellings[0]] > inner[key]
        is_miscased = named and not counts[named[0]]
        main = key
        if key not in stop_words and (is_name or is_miscased):
            main = (named or spellings)[0]
        terms |= dict.fromkeys([key, *spellings], main)
        for word in spellings:
            is_apart = (
                main == key
                and inner[word] >= max(min_count, counts[word] / 3)
                and not (key in stop_words and word.istitle())
            )
            if word in listed or word == main or is_apart:
                terms[word] = word
                if not word.islower():
                    kinds[word] = Kind.CASED if main == key else Kind.NAME
            elif not word.islower() and named and word[1:] == named[0][1:] != key[1:]:
                terms[word] = named[0]  # "the Flash" for "The Flash"
    return terms, kinds


def _inner_counts(corpus: TokenCorpus) -> list[int]:
    """How often each token comes inside a sentence, where a capital means something."""
    goes_on = np.array([word[-1].isalnum() or word == "," for word in corpus.words])
    counts = np.zeros(len(goes_on), "int64")
    for block in whole_records(corpus):
        counts += np.bincount(block[1:][goes_on[block[:-1]]], minlength=len(counts))
    return counts.tolist()


def _has_meaning(word: str) -> bool:
    """Emoji count, since they serve as nicknames too. E-mail addresses do not."""
    if len(word) > LONGEST_TERM or _has_address(word):
        return False
    return any(c.isalnum() or category(c) == "So" for c in word)


def _chinese_kind(word: str) -> Kind:
    if not chinese.is_chinese_word(word):
        return Kind.WORD
    if chinese.is_name(word):
        return Kind.NAME
    return Kind.COINED if chinese.is_coined(word) else Kind.WORD
