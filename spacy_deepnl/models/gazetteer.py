"""The gazetteer feature: where a word lies in the listed names that match around it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy
from spacy.util import registry
from spacy.vocab import Vocab

from spacy_deepnl.kernels import Words
from spacy_deepnl.models.features import ContextFeature, Feature, Keys

# Bits, since a word can have several places in names that overlap.
BEGINS, WITHIN, ENDS, WHOLE = 1, 2, 4, 8

# Scripts that are written without spaces give one piece a character.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\U00020000-\U0003ffff"
_PIECE = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_ACCENT = re.compile("[\u0300-\u036f]")


@registry.misc("spacy_deepnl.GazetteerFeature.v1")
def gazetteer() -> Feature:
    return GazetteerFeature()


class GazetteerFeature(ContextFeature):
    """One column a list. Matching ignores case, accents and how a name is tokenised."""

    def __init__(self) -> None:
        self.from_dict({})

    def initialize(
        self, vocab: Vocab, data: Mapping[str, Iterable[str]] | None
    ) -> None:
        if not data:
            raise ValueError(
                "it has no names; give them as {label: names} or with the reader "
                "spacy_deepnl.Gazetteer.v1"
            )
        self.from_dict(
            {label: sorted(set(map(_fold, names))) for label, names in data.items()}
        )

    def to_dict(self) -> dict[str, Any]:
        return self._lists

    def from_dict(self, saved: dict[str, Any]) -> None:
        self._lists = saved
        # Each name, and each beginning of one, with the lists that hold it whole.
        self._columns: dict[str, tuple[int, ...]] = {}
        for column, names in enumerate(saved.values()):
            for name in names:
                if name.count(" ") > 1:
                    for beginning in accumulate(f"{piece} " for piece in name.split()):
                        self._columns.setdefault(beginning, ())
                self._columns[name] = (*self._columns.get(name, ()), column)

    def keys(self, words: Words) -> Keys:
        texts = list(map(_fold_word, words.texts()))
        width = len(self._lists)
        marks = bytearray(len(texts) * width)
        find = self._columns.get
        for begin, stop in pairwise(words.bounds.tolist()):
            for start in range(begin, stop):
                end, name = start, texts[start]
                while (columns := find(name)) is not None:
                    for column in columns:
                        _mark(
                            marks, start * width + column, end * width + column, width
                        )
                    end += 1
                    if end == stop:
                        break
                    name += texts[end]
        return numpy.array(marks, "uint64").reshape(len(texts), width)


def _mark(marks: bytearray, first: int, last: int, step: int) -> None:
    if first == last:
        marks[first] |= WHOLE
        return
    marks[first] |= BEGINS
    marks[last] |= ENDS
    for at in range(first + step, last, step):
        marks[at] |= WITHIN


def _fold(text: str) -> str:
    """Runs of letters and other single characters, each followed by a space."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(_PIECE.findall(text.casefold())) + " "


_fold_word = lru_cache(2**15)(_fold)
