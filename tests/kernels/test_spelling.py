import random
import re

import pytest

from spacy_deepnl.kernels import Speller, Spelling

rng = random.Random(0)
WORDS = ["".join(rng.choices("aAbéÉ1٣-中😀", k=rng.randint(1, 6))) for _ in range(3000)]


def fold(word):
    return re.sub(r"\d", "0", word.lower())


def shape(word):
    return "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c
        for c in word
    )


@pytest.mark.parametrize(
    ("kind", "size", "reference"),
    [
        (Spelling.EXACT, 0, str),
        (Spelling.FOLDED, 0, fold),
        (Spelling.PREFIX, 2, lambda w: fold(w)[:2]),
        (Spelling.SUFFIX, 3, lambda w: fold(w)[-3:]),
        (Spelling.SHAPE, 2, lambda w: re.sub(r"(.)\1\1+", r"\1\1", shape(w))),
        (
            Spelling.CAPITALISATION,
            0,
            lambda w: (shape(w)[0] == "X", "X" in shape(w)[1:], "x" in shape(w)),
        ),
    ],
)
def test_words_share_a_key_when_they_share_the_value(kind, size, reference):
    keys = Speller([(kind, size, 12345)])(WORDS)[:, 0].tolist()
    values = [reference(word) for word in WORDS]
    assert (
        len(set(keys)) == len(set(values)) == len(set(zip(keys, values, strict=True)))
    )
