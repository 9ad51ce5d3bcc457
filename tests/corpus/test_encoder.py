"""Token ids, and the Docs of our tokenizer, are exactly what spaCy's gives."""

import pickle
import random
import re
from itertools import pairwise

import pytest
import spacy
from spacy.tokenizer import Tokenizer
from spacy.util import compile_infix_regex, compile_suffix_regex

from spacy_deepnl.corpus import tokenizer as caching
from spacy_deepnl.corpus.chunks import MARKS
from spacy_deepnl.corpus.encoder import Encoder
from spacy_deepnl.corpus.tokenizer import TOKENIZER, CachingTokenizer

WORDS = [
    "the",
    "cats",
    "Rome",
    "NATO",
    "km",
    "US",
    "A",
    "x",
    "com",
    "org",
    "été",
    "straße",
    "слово",
    "naïveté",
    "aB",
    "12",
    "3.5",
]
SPACES = [" "] * 12 + ["", "", "  ", "\t", "\u00a0", "\r", "\u2003"]


@pytest.fixture(autouse=True)
def caching_at_once(monkeypatch):
    monkeypatch.setattr(caching, "CHARACTERS_BEFORE_CACHING", 0)


def blank(lang="en"):
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}})


def docs(tokenizer, lines):
    texts = [*lines, *map("\n".join, pairwise(lines[:60]))]
    return [
        [(t.text, t.norm_, t.whitespace_, t.idx) for t in tokenizer(text)]
        for text in [*texts, "", " ", "  a  ", "a \n", "\n a"]
    ]


def encoded(tokenizer, lines):
    encoder = Encoder(tokenizer)
    # In parts, so that later ones use what earlier ones left in the caches.
    parts = [
        "".join(f"{line}\n" for line in lines[i : i + 20])
        for i in range(0, len(lines), 20)
    ]
    ids = [i for part in parts for i in encoder.encode_text(part)]
    words = encoder.words
    return [
        line.split("\0")[1:-1]
        for line in "\0".join(["", *(words[i] for i in ids)]).split("\n")
    ][:-1]


def tokenized(tokenizer, lines):
    return [[t.text for t in tokenizer(line) if not t.is_space] for line in lines]


def noisy_lines(tokenizer, count=400):
    rng = random.Random(0)
    cases = [case for case in sorted(tokenizer.rules or ["x"]) if "\n" not in case]
    marks = [""] * 30 + list(".,()\"'") * 6 + [*MARKS, "...", "'s", "°", "😀"]

    def piece():
        if rng.random() < 0.25:  # a special case, perhaps cut by a space
            case = rng.choice(cases)
            cut = rng.randrange(len(case) + 1)
            word = case[:cut] + rng.choice(["", " "]) + case[cut:]
        else:
            word = rng.choice(["", "", *WORDS[:6]]) + rng.choice(WORDS)
        return rng.choice(marks) + word + rng.choice(marks) + rng.choice(SPACES)

    return ["".join(piece() for _ in range(rng.randrange(20))) for _ in range(count)]


@pytest.mark.parametrize("lang", ["en", "de", "es", "fr", "hu", "it", "ru", "tr", "xx"])
def test_noisy_text_in_many_languages(lang):
    tokenizer = spacy.blank(lang).tokenizer
    lines = noisy_lines(tokenizer)
    assert encoded(tokenizer, lines) == tokenized(tokenizer, lines)
    assert docs(blank(lang).tokenizer, lines) == docs(tokenizer, lines)


@pytest.mark.parametrize(
    ("lang", "line", "token"),
    [
        ("es", "En EE. UU. llueve", "EE. UU."),
        ("en", "(yes:) ) no", ":"),
        ("en", "(yes:) no", ":)"),
    ],
)
def test_chunks_that_depend_on_each_other(lang, line, token):
    tokenizer = spacy.blank(lang).tokenizer
    assert encoded(tokenizer, [line]) == tokenized(tokenizer, [line])
    assert token in encoded(tokenizer, [line])[0]
    assert docs(blank(lang).tokenizer, [line]) == docs(tokenizer, [line])


@pytest.mark.parametrize(
    "rules",
    [
        {"infix_finditer": compile_infix_regex([r"(?<=[a-z])(?=[A-Z])"]).finditer},
        {"suffix_search": compile_suffix_regex([r"(?<=cats)\.", r"(?<!NATO),"]).search},
        {"suffix_search": re.compile(r"(?<=^[a-z]{4})\.$|(?:(.)\1)$").search},
        {"suffix_search": lambda text: re.search("ts$", text)},
        {"prefix_search": re.compile(r"^\((?=\w+e\b)").search},
        {
            "suffix_search": re.compile(r"\.$").search,
            "token_match": re.compile("the").match,
        },
        {},
    ],
)
def test_a_users_own_rules(rules):
    tokenizer = Tokenizer(spacy.blank("en").vocab, **rules)
    lines = noisy_lines(tokenizer)
    assert encoded(tokenizer, lines) == tokenized(tokenizer, lines)
    ours = CachingTokenizer(tokenizer.vocab, **rules)
    assert docs(ours, lines) == docs(tokenizer, lines)


def test_another_kind_of_tokenizer_sees_whole_records():
    class Halves(Tokenizer):
        def __call__(self, text):
            return spacy.tokens.Doc(
                self.vocab, list(filter(None, [text[:3], text[3:]]))
            )

    assert encoded(Halves(spacy.blank("en").vocab), ["a b c", "ab"]) == [
        ["a b", " c"],
        ["ab"],
    ]


def test_the_pipelines_vocabulary_does_not_grow():
    nlp = spacy.blank("en")
    size = len(nlp.vocab.strings)
    assert encoded(nlp.tokenizer, ["Quokkas, wombats!"]) == [
        ["Quokkas", ",", "wombats", "!"]
    ]
    assert len(nlp.vocab.strings) == size


def test_docs_in_and_after_memory_zones_and_with_a_full_cache(english, monkeypatch):
    monkeypatch.setattr(caching, "MAX_CHUNKS", 400)
    nlp, lines = blank(), noisy_lines(english.tokenizer, 60)
    expected = docs(english.tokenizer, lines)
    size = len(nlp.vocab.strings)
    for _ in range(2):
        with nlp.memory_zone():
            assert docs(nlp.tokenizer, lines) == expected
    assert len(nlp.vocab.strings) == size
    assert docs(nlp.tokenizer, lines) == expected


def test_changed_rules_take_effect_and_are_saved_and_pickled(tmp_path):
    nlp, text = blank(), "gimme well-made x y"
    assert len(nlp(text)) == 6
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    assert len(nlp(text)) == 7
    nlp.tokenizer.infix_finditer = None
    assert len(nlp(text)) == 5
    nlp.tokenizer.add_special_case("x y", [{"ORTH": "x y", "NORM": "z"}])
    nlp.to_disk(tmp_path)
    stock = {"nlp.tokenizer.@tokenizers": "spacy.Tokenizer.v1"}
    copies = [nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))]
    assert {type(copy.tokenizer) for copy in copies} == {CachingTokenizer}
    for copy in [*copies, spacy.load(tmp_path, config=stock)]:
        assert [token.norm_ for token in copy(text)] == ["gim", "me", "well-made", "z"]


def test_a_special_case_that_ends_in_white_space():
    ours, stock = blank().tokenizer, spacy.blank("en").tokenizer
    for tokenizer in (ours, stock):
        tokenizer.add_special_case("a.\n", [{"ORTH": "a.\n"}])
        tokenizer.faster_heuristics = False
    assert docs(ours, ["a.", "b"]) == docs(stock, ["a.", "b"])
