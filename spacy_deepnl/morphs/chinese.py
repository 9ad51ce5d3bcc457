"""What names and nicknames look like in Chinese, which has no capitals to show them."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

import numpy as np
lazy import rjieba

from spacy_deepnl.corpus.language import HAN
from spacy_deepnl.corpus.names import whole_records
from spacy_deepnl.corpus.tokens import TokenCorpus

# Jieba's tags for people, organisations, other proper nouns and abbreviations.
_NAME_TAGS = ("nr", "nt", "nz", "j")
# What makes a familiar form of address of a word: the three prefixes that grammars
# give, and the kinship terms of one character.
_PREFIXES = tuple("小老阿")
_SUFFIXES = tuple("爷奶爸妈爹娘伯叔姑舅姨婶哥姐弟妹嫂")

is_chinese_word = re.compile(f"[{HAN}·]{{2,}}").fullmatch
_is_stem = re.compile(f"[{HAN}]{{1,2}}").fullmatch


def is_name(word: str) -> bool:
    """By Jieba's dictionary or, for a word that it lacks, by its model of people."""
    pieces = _tag(word, guess=False)
    if len(pieces) == 1:
        return pieces[0][1].startswith(_NAME_TAGS)
    pieces = _tag(word, guess=True)
    return len(pieces) == 1 and pieces[0][1].startswith("nr")


def is_coined(word: str) -> bool:
    is_familiar = word.startswith(_PREFIXES) or word.endswith(_SUFFIXES)
    return is_familiar or len(_tag(word, guess=False)) > 1


def count_familiar_forms(
    corpus: TokenCorpus, stop_words: Collection[str]
) -> Counter[str]:
    """Those that the segmenter has split in two."""
    words = corpus.words
    is_prefix, is_suffix = (
        np.array([word in affixes for word in words])
        for affixes in (set(_PREFIXES), set(_SUFFIXES))
    )
    is_stem = np.array([bool(_is_stem(w)) and w not in stop_words for w in words])
    forms: Counter[str] = Counter()
    for block in whole_records(corpus):
        left, right = block[:-1], block[1:]
        is_form = is_prefix[left] & is_stem[right] | is_stem[left] & is_suffix[right]
        pairs = zip(left[is_form].tolist(), right[is_form].tolist(), strict=True)
        forms.update(words[a] + words[b] for a, b in pairs)
    return forms


def crossed_edges(before: str, name: str, after: str) -> int:
    """How many of a name's two ends lie inside a word, as 关公's do in 公关公司."""
    cuts = set(
        accumulate(map(len, rjieba.cut(before + name + after, False)), initial=0)
    )
    return len({len(before), len(before) + len(name)} - cuts)


def _tag(word: str, *, guess: bool) -> list[tuple[str, str]]:
    return rjieba.tag(word, guess)
