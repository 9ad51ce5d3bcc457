"""How a morph's spelling points to a name: initials, clippings, characters, pinyin.

A name has keys, such as its initials and its prefixes. A morph asks for keys, each with
a rough chance that a morph written like it was made from a name that has the key. That
chance, over the share of candidates that have the key, is a likelihood ratio.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array
lazy from pypinyin import lazy_pinyin

from spacy_deepnl.corpus.language import HAN
from spacy_deepnl.corpus.names import NameFinder, whole_records
from spacy_deepnl.morphs.posts import Posts
from spacy_deepnl.morphs.profiles import tally

Keys = dict[str, float]

LIKELY, POSSIBLE, FAINT = 0.3, 0.1, 0.03
PREFIX_LENGTHS = range(1, 6)
FULL_NAMES = 3
# With fewer candidates than this, a key that one of them has still counts as that rare.
LEAST_CANDIDATES = 100
# However rare a key is, it turns up by accident about this often.
CHANCE = 0.007

_characters = re.compile(f"[{HAN}]").findall
_words = re.compile(rf"[^\W\d_{HAN}]+").findall


def spelling_tables(posts: Posts) -> tuple[csr_array, csr_array]:
    """(terms, keys) and (keys, candidates), whose product is the likelihood ratio."""
    words = posts.lexicon.terms.words
    offered = _candidate_keys([words[row] for row in posts.candidates], posts.name_runs)
    columns = {key: i for i, key in enumerate({k: 0 for keys in offered for k in keys})}
    names = _table(offered, columns)
    rarity = 1 / (names.sum(axis=0) / max(len(offered), LEAST_CANDIDATES) + CHANCE)
    names.data *= rarity[names.indices]
    asked = _table(map(morph_keys, words), columns) + _surnames(posts, columns)
    return asked, names.T.tocsr()


def name_keys(name: str) -> list[str]:
    keys, words = [], [word.lower() for word in _words(name)]
    initials = ["".join(word[0] for word in words), _capitals(name)]
    if characters := _characters(name):
        sounds = list(map(_pinyin, characters))
        keys += [f"first {characters[0]}", f"start {sounds[0][0]}"]
        keys += [f"has {part}" for part in (*characters, *sounds)]
        initials.append("".join(sound[0] for sound in sounds))
        words.append("".join(sounds))
    for word in words:
        keys += [f"start {word[:length]}" for length in PREFIX_LENGTHS]
        keys += [f"inside {part}" for part in _trigrams(word)]
        keys += [f"letters {word[0]}{letter}" for letter in word[1:]]
    for letters in initials:
        if len(letters) > 1:
            keys += [
                f"initials {part}" for part in (letters, letters[:2], letters[-2:])
            ]
    return keys


def morph_keys(morph: str) -> Keys:
    keys = {}
    for character in _characters(morph):
        keys[f"has {character}"] = keys[f"first {character}"] = LIKELY
        keys[f"has {_pinyin(character)}"] = FAINT
    if not (words := _words(morph)):
        return keys
    capitals = _capitals(morph)
    if len(capitals) > 1 and morph.isupper():
        first, last = capitals[0], capitals[-1]
        keys[f"letters {first}{last}"] = POSSIBLE
        keys[f"start {first}"] = keys[f"start {last}"] = POSSIBLE
        keys[f"initials {first}{last}"] = LIKELY
        keys[f"initials {capitals}"] = 1
        return keys
    keys[f"initials {morph if morph.islower() else capitals}"] = LIKELY
    for word in map(str.lower, words):
        keys |= {f"start {word[:n]}": LIKELY / len(words) for n in PREFIX_LENGTHS}
        keys |= {f"inside {part}": FAINT for part in _trigrams(word)[1:]}
    return keys


def _candidate_keys(names: Sequence[str], runs: Counter[str]) -> list[Keys]:
    """Each name's keys, and those of its fuller forms, so that KD fits Durant."""
    fuller, finder = defaultdict(list), NameFinder(names)
    for run, count in runs.most_common():
        for _, _, name in finder.find(run):
            fuller[name].append((run, count))
    offered = []
    for name in names:
        keys: Keys = {}
        for run, count in reversed(forms := fuller[name][:FULL_NAMES]):
            keys |= dict.fromkeys(name_keys(run), count / (forms[0][1] + 1))
        offered.append(keys | dict.fromkeys(name_keys(name), 1))
    return offered


def _surnames(posts: Posts, columns: dict[str, int]) -> csr_array:
    """How often each term follows a name's first character, as 孟德 does in 曹孟德."""
    terms = posts.lexicon.terms
    keys = np.array([columns.get(f"first {word}", -1) for word in posts.corpus.words])
    shape = len(terms), len(columns)
    counts = csr_array(shape, dtype="float32")
    for block in whole_records(posts.corpus):
        counts += tally(terms.rows[block[1:]], keys[block[:-1]], shape)
    counts.data /= np.repeat(terms.counts + 2, np.diff(counts.indptr))
    return counts


def _table(rows: Iterable[Keys], columns: dict[str, int]) -> csr_array:
    bounds, indices, values = [0], [], []
    for keys in rows:
        for key in keys:
            if key in columns:
                indices.append(columns[key])
                values.append(keys[key])
        bounds.append(len(indices))
    shape = len(bounds) - 1, len(columns)
    return csr_array((values, indices, bounds), shape, dtype="float32")


def _capitals(text: str) -> str:
    return "".join(filter(str.isupper, text)).lower()


def _trigrams(word: str) -> list[str]:
    return [f"{word}$"[start : start + 3] for start in range(len(word) - 1)]


@cache
def _pinyin(character: str) -> str:
    """Its usual reading, without the tone."""
    return lazy_pinyin(character)[0]
