"""Candidates for users who have no list: named entities, or name-like terms."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.passages import Passage
from spacy_deepnl.morphs.lexicon import Kind, Lexicon

MOST_NAMES = 10_000
LEAST_NAME_SHARE = 0.005  # of all terms

_NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


def counting_entities(
    passages: Iterable[Passage], ner: Language, counts: Counter[str]
) -> Iterator[Passage]:
    """Pass the text on, so that the corpus is read only once."""
    inputs = (
        (p.content if isinstance(p.content, str) else Doc(ner.vocab, p.content), p)
        for p in passages
    )
    for doc, passage in ner.pipe(inputs, as_tuples=True):
        counts.update(
            " ".join(ent.text.split())
            for ent in doc.ents
            if ent.label_ not in _NOT_NAMES
        )
        yield passage


def name_like_rows(lexicon: Lexicon, morphs: Collection[int]) -> list[int]:
    """The most frequent terms that look like names, other than the `morphs`."""
    is_shouted = np.array([word.isupper() for word in lexicon.terms.words])
    is_name = (lexicon.kinds == Kind.NAME) | (lexicon.kinds == Kind.CASED) & ~is_shouted
    is_name[list(morphs)] = False
    rows = np.flatnonzero(name_like(is_name)).tolist()
    return [row for row in rows if row not in morphs][:MOST_NAMES]


def name_like(is_name: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Any term may be a name in a corpus that does not mark them, as by capitals."""
    return is_name | (is_name.sum() < max(2, LEAST_NAME_SHARE * len(is_name)))
