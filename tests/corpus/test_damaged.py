"""Whatever is wrong with a file, a reader gives a result or an InputError."""

import re
from contextlib import suppress

import pytest

from spacy_deepnl.corpus.gold import read_gold
from spacy_deepnl.corpus.name_lists import read_pairs
from spacy_deepnl.corpus.phrases import read_phrases
from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.files import read_vectors

TREE = (
    "1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tdo\tdo\tAUX\tVBP\t_\t0\troot\t_\t_\n"
    "2\tn't\tnot\tPART\tRB\tPolarity=Neg\t1\tadvmod\t_\t_\n"
)
ROLES = "Ada NNP (S(NP*) - (A0*)\nleft VBD (VP*)) leave (V*)\n"
SPANS = '{"text": "Ada", "tokens": [{"text": "Ada", "tag": "N"}], "label": [[0,3,"P"]]}'
SAMPLES = {
    "tree.conllu": TREE,
    "roles.txt": ROLES,
    "spans.jsonl": SPANS,
    "pairs.csv": "morph,target\nFlash,Wade\n",
    "idioms.csv": "phrase,idiomaticity\nred tape,1\n",
    "words.vec": "2 2\ncat 1 2\ndog 3 4\n",
}
READERS = {
    "pairs.csv": read_pairs,
    "idioms.csv": read_phrases,
    "words.vec": read_vectors,
}
# The last three once got past a reader, to Python or to spaCy.
ODDITIES = ["", '"', "\n", "\0", "-1", "nan", "*)", "9" * 5000, "\\ud800", "\n \x85\n"]


@pytest.mark.parametrize("name", SAMPLES)
def test_any_word_may_be_replaced(name, english, write_file):
    read = READERS.get(name, lambda path: list(read_gold(path, english)))
    text = SAMPLES[name]
    assert len(read(write_file(name, text)))
    for word in re.finditer(r"\w+", text):
        for oddity in ODDITIES:
            with suppress(InputError):
                read(
                    write_file(name, text[: word.start()] + oddity + text[word.end() :])
                )


def test_half_a_character_in_a_label(read):
    (doc,) = read(SPANS.replace('"P"', '"P\\ud800"'), "spans.jsonl")
    assert doc.ents[0].label_ == "P\ufffd"


def test_a_head_of_endless_digits(read):
    with pytest.raises(InputError, match=":2: found the head '999"):
        read(TREE.replace("\t0\t", f"\t{'9' * 5000}\t"), "tree.conllu")
