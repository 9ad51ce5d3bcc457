"""Feature extractors: what a model is told about each word.

A feature is either a function of the word's text, which is computed once for each
distinct word, or of its place in the Doc. Each value that it takes in training gets
a learned embedding.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab

from spacy_deepnl.kernels import Spelling, Words

Keys = NDArray[numpy.uint64]


class Feature:
    """The base of all features, with hooks for those that hold data."""

    def initialize(self, vocab: Vocab, data: Any) -> None:
        """Take `data` from `[initialize.components.NAME.features]`, or None."""
        if data is not None:
            raise ValueError("it takes no data")

    def to_dict(self) -> dict[str, Any]:
        return {}

    def from_dict(self, saved: dict[str, Any]) -> None:
        pass


class ContextFeature(Feature):
    """A feature that depends on more than the word's text."""

    def keys(self, words: Words) -> Keys:
        """(words, columns) of numbers that identify the feature's values."""
        raise NotImplementedError


class SpellingFeature(Feature):
    """A text feature that the spelling kernel computes, once for each size."""

    def __init__(self, kind: Spelling, sizes: Sequence[int] = (0,)) -> None:
        self.kind = int(kind)
        self.sizes = list(sizes)


class TextFeature(Feature):
    """The value of `function(text)`: a string, number or boolean, or a tuple of them.

    It is cached, so it must depend on nothing but the text.
    """

    def __init__(self, function: Callable[[str], object]) -> None:
        self.function = function

    def keys(self, texts: list[str]) -> Keys:
        return _hash_values(map(self.function, texts))


class DocFeature(ContextFeature):
    """The values of `function(doc)`, which gives one for each token."""

    def __init__(self, function: Callable[[Doc], Iterable[object]]) -> None:
        self.function = function

    def keys(self, words: Words) -> Keys:
        keys = [_hash_values(self.function(doc)) for doc in words.docs]
        for doc, values in zip(words.docs, keys, strict=True):
            if len(values) != len(doc):
                raise ValueError(
                    f"A DocFeature gave {len(values)} values for {len(doc)} tokens"
                )
        return numpy.concatenate(keys)[words.positions, None]


class AttributeFeature(ContextFeature):
    def __init__(self, attr: int) -> None:
        self.attr = attr

    def keys(self, words: Words) -> Keys:
        values = [doc.to_array(self.attr) for doc in words.docs]
        return numpy.concatenate(values)[words.positions, None]


@registry.misc("spacy_deepnl.WordFeature.v1")
def word(exact: bool = False) -> Feature:
    """The word in lower case with all digits alike or, if `exact`, as written."""
    return SpellingFeature(Spelling.EXACT if exact else Spelling.FOLDED)


@registry.misc("spacy_deepnl.CapitalisationFeature.v1")
def capitalisation() -> Feature:
    """Whether the word has an initial capital, inner capitals and small letters."""
    return SpellingFeature(Spelling.CAPITALISATION)


@registry.misc("spacy_deepnl.ShapeFeature.v1")
def shape(runs: list[int]) -> Feature:
    """Xxxx-dd, with repeats cut to each length in `runs`."""
    return SpellingFeature(Spelling.SHAPE, _lengths(runs))


@registry.misc("spacy_deepnl.PrefixFeature.v1")
def prefix(lengths: list[int]) -> Feature:
    return SpellingFeature(Spelling.PREFIX, _lengths(lengths))


@registry.misc("spacy_deepnl.SuffixFeature.v1")
def suffix(lengths: list[int]) -> Feature:
    return SpellingFeature(Spelling.SUFFIX, _lengths(lengths))


@registry.misc("spacy_deepnl.AttributeFeature.v1")
def attribute(attr: str) -> Feature:
    """Any attribute that `Doc.to_array` knows, such as TAG, or `_.my_extension`."""
    if attr.startswith("_."):
        return DocFeature(_Extension(attr.removeprefix("_.")))
    if not IDS.get(attr.upper()):
        raise ValueError(
            f"{attr!r} is no token attribute; use a name such as 'TAG', 'LEMMA' or "
            "'LIKE_NUM', or '_.name' for an extension"
        )
    return AttributeFeature(IDS[attr.upper()])


class _Extension:
    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, doc: Doc) -> list[object]:
        return [token._.get(self.name) for token in doc]


def _hash_values(values: Iterable[object]) -> Keys:
    return numpy.array([hash_string(str(value)) for value in values], "uint64")


def _lengths(lengths: list[int]) -> list[int]:
    if not lengths or min(lengths) < 1:
        raise ValueError(f"Got the lengths {lengths}; give one or more, from 1 up")
    return lengths
