import random

import pytest
from spacy.tokens import Doc

from spacy_deepnl import InputError

IDIOMS = [
    "spill the beans",
    "pull someone's leg",
    "red tape",
    "take root",
    "on the house",
    "rank and file",
    "day in, day out",
    "drive someone up the wall",
    "make up one's mind",
    "pull yourself together",
    "make a fool of someone",
    "something like",
]


@pytest.fixture(scope="module")
def nlp(merger):
    return merger(IDIOMS, merge=False)


@pytest.mark.parametrize(
    ("text", "idiom", "own"),
    [
        ("She SPILLED the beans.", "spill the beans", "SPILLED the beans"),
        ("He spilt the\nbeans", "spill the beans", "spilt the beans"),
        ("Spill all the beans", "spill the beans", "Spill the beans"),
        ("spilling those beans", "spill the beans", "spilling beans"),
        ("You're pulling my leg", "pull someone's leg", "pulling my leg"),
        ("He pulled old John\u2019s leg", "pull someone's leg", "pulled leg"),
        ("It took firm root", "take root", "took root"),
        ("the rank-and-file vote", "rank and file", "rank - and - file"),
        ("day in day out", "day in, day out", "day in day out"),
        ("day in, day out", "day in, day out", "day in , day out"),
        (
            "It drove the cat up the wall",
            "drive someone up the wall",
            "drove up the wall",
        ),
        ("We made up our minds", "make up one's mind", "made up our minds"),
        (
            "I pulled myself together",
            "pull yourself together",
            "pulled myself together",
        ),
        ("It made a fool of Ann", "make a fool of someone", "made a fool of"),
    ],
)
def test_variations_are_found(nlp, text, idiom, own):
    doc = nlp(text)
    (span,) = doc.spans["idioms"]
    words = [token.text for token in span._.idiom_tokens if not token.is_space]
    assert (span.id_, " ".join(words)) == (idiom, own)
    assert (span.label_, span._.idiomaticity, span._.figurative) == ("IDIOM", 1, None)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a red car",
        "red sticky tape",
        "on the big house",
        "spill it, the beans",
        "spill and the beans",
        "spill nearly all of the beans",
        "It was red.Tape it",
        "red\n\ntape",
        "I like it",
    ],
)
def test_other_phrases_are_not(nlp, marked, text):
    assert marked(nlp(text)) == []


@pytest.mark.parametrize(
    ("idiom", "text", "own"),
    [
        ("spill the beans", "The beans were spilled.", "The beans spilled"),
        ("spill the beans", "the beans haven't been spilt", "the beans spilt"),
        ("spill the beans", "the beans got accidentally spilled", "the beans spilled"),
        ("pull someone's leg", "My leg is being pulled", "My leg pulled"),
        ("make up one's mind", "Her mind's made up", "Her mind made up"),
        ("let the cat out of the bag", "the cat was let out of the bag", None),
        ("pull strings", "strings were pulled", "strings pulled"),
    ],
)
def test_a_passive_is_marked_and_not_merged(merger, idiom, text, own):
    doc = merger([idiom])(text)
    (span,) = doc.spans["idioms"]
    words = " ".join(token.text for token in span._.idiom_tokens)
    assert (span.id_, words) == (idiom, own or text.replace(" was", ""))
    assert not any(" " in token.text for token in doc)
    assert not merger([idiom], max_gap=0)(text).spans["idioms"]


@pytest.mark.parametrize(
    ("idiom", "text"),
    [
        ("spill the beans", "the beans spilled"),
        ("spill the beans", "the beans have spilled"),
        ("spill the beans", "the beans were spilling"),
        ("spill the beans", "the beans were hot and spilled"),
        ("run the show", "the show is running"),
        ("cover story", "the story was covered"),
        ("go the distance", "the distance is gone"),
        ("down the drain", "the drain was downed"),
    ],
)
def test_what_only_looks_like_a_passive(merger, idiom, text):
    nlp = merger([idiom])
    words = text.split()
    verb = idiom.split()[0]
    lemmas = [verb if word.startswith(verb) else word for word in words]
    assert not nlp(Doc(nlp.vocab, words, lemmas=lemmas)).spans["idioms"]


def test_max_gap(merger, marked):
    text = "spill nearly all of the beans, spilled the beans, pull Ann's leg"
    assert len(marked(merger(IDIOMS, max_gap=3)(text))) == 3
    assert len(marked(merger(IDIOMS, max_gap=0)(text))) == 2


def test_no_match_crosses_a_sentence(merger, marked):
    nlp = merger(IDIOMS)
    doc = Doc(nlp.vocab, ["so", "red", "tape", "it"], sent_starts=[1, -1, 1, -1])
    assert marked(nlp(doc)) == []
    assert [sentence.text for sentence in doc.sents] == ["so red", "tape it"]


def test_other_languages_use_lemmas_or_given_forms(merger, marked):
    nlp = merger(
        ["die Flinte ins Korn werfen", "* auf * Arm nehmen"], "de", merge=False
    )
    words = ["die", "Flinte", "nicht", "ins", "Korn", "warf"]
    assert marked(nlp(Doc(nlp.vocab, words))) == []
    assert marked(nlp(Doc(nlp.vocab, words, lemmas=[*words[:-1], "werfen"])))
    nlp.get_pipe("idioms").add_forms({"werfen": ["warf"]})
    assert marked(nlp(Doc(nlp.vocab, words)))
    assert marked(nlp("ihn auf den Arm nehmen"))[0][0] == "auf den Arm nehmen"


def test_the_trie_agrees_with_a_plain_search(merger):
    rng = random.Random(0)
    letters = list("bcdfg")
    idioms = {tuple(rng.choices(letters, k=2)) for _ in range(10)}
    nlp = merger([" ".join(idiom) for idiom in idioms], "xx", merge=False)
    for _ in range(100):
        words = rng.choices(letters, k=rng.randrange(12))
        starts = [i for i in range(len(words)) if tuple(words[i : i + 2]) in idioms]
        doc = nlp(Doc(nlp.vocab, words))
        spans = doc.spans["idioms"]
        assert {span.start for span in spans} <= set(starts)
        assert all(span.text == span.id_ for span in spans)
        assert all(any(abs(s.start - i) <= 1 for s in spans) for i in starts)


def test_idioms_can_be_added_and_removed_after_use(merger, marked):
    nlp = merger(["red tape"])
    pipe = nlp.get_pipe("idioms")
    nlp("red tape")
    pipe.add_idioms({"hot air": 0.25})
    pipe.remove_idioms(["red tape"])
    doc = nlp("hot air and red tape")
    assert marked(doc) == [("hot air", "hot air")]
    assert doc.spans["idioms"][0]._.idiomaticity == 0.25


@pytest.mark.parametrize(
    "idioms", ["red tape", [""], [None], ["the"], ["word " * 50], {"red tape": 2}]
)
def test_a_bad_list_adds_nothing(merger, idioms):
    pipe = merger([]).get_pipe("idioms")
    with pytest.raises(InputError, match="expected"):
        pipe.add_idioms(idioms)
    assert pipe.idioms == {}


def test_lists_from_files(merger, tmp_path):
    plain, table = tmp_path / "list.txt", tmp_path / "list.csv"
    plain.write_bytes(b"\xef\xbb\xbfred  tape\r\n\r\nhot air \r\n")
    assert list(merger(plain).get_pipe("idioms").idioms) == ["red tape", "hot air"]
    table.write_text(
        "My list\nPhrase;Type;Idiomaticity\nred tape;;0,5\nred car;regular;0"
    )
    assert merger(table).get_pipe("idioms").idioms == {"red tape": 0.5}
    table.write_text("phrase,idiomaticity\nred tape,high")
    with pytest.raises(InputError, match=r"list\.csv:2: found the idiomaticity 'high'"):
        merger(table)


@pytest.mark.parametrize(
    ("idiom", "text", "found"),
    [
        ("wreak havoc", "The storm wreaks havoc", ["wreaks havoc"]),
        ("court disaster", "He courts disaster", ["courts disaster"]),
        ("new deal", "a news deal", []),
        ("to spill the beans", "She spilled the beans", ["spilled the beans"]),
        ("to die for", "They die for it, a cake to die for", ["to die for"]),
        ("to the letter", "I read the letter", []),
        ("pull (someone's) leg", "He pulled my leg", ["pulled my leg"]),
        ("hot potato", "It is hot - potatoes are cheap", []),
        ("hot potato", "So - a hot-potato issue", ["hot-potato"]),
    ],
)
def test_dictionary_forms_and_dashes(merger, marked, idiom, text, found):
    assert marked(merger([idiom])(text)) == [(words, idiom) for words in found]


def test_a_hyphen_is_no_dash_in_a_chain_or_if_spaces_are_unknown(nlp, marked):
    assert marked(nlp(Doc(nlp.vocab, ["red", "-", "tape"])))
    assert marked(nlp("It is a rank - and - file issue."))
    assert not marked(nlp("The tape is red - tape it down, now."))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '"red tape"\n\u201chot air\u201d'),
        ("a.csv", "phrase,type\nred tape,non-compositional\nhot air,noun"),
        ("a.csv", "Idiom;Meaning\nred tape;rules\nhot air;talk"),
        ("a.jsonl", '{"idiom": "red tape"}\n{"idiom": "hot air"}'),
    ],
)
def test_lists_as_people_save_them(merger, tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    idioms = merger(tmp_path / name).get_pipe("idioms").idioms
    assert list(idioms) == ["red tape", "hot air"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"red tape,0.9", "a.txt:1: found two fields"),
        ("a.txt", b"red tape\nthe", "a.txt:2: found the idiom 'the'"),
        ("a.txt", b"pull someone\x92s leg", "convert the file to UTF-8"),
        ("a.json", b'["red tape"]', "found JSON"),
        ("a.csv", b"red tape\nhot air", "add one, or name the file .txt"),
        ("a.csv", b"phrase,type\nred car,regular", "remove the column 'type'"),
    ],
)
def test_a_bad_file_gets_its_cause(merger, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        merger(tmp_path / name)
