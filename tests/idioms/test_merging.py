import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span, Token

from spacy_deepnl import InputError

IDIOMS = [
    "spill the beans",
    "red tape",
    "kick the bucket",
    "bucket list",
    "rule of thumb",
]
TEXT = "Red tape made Ann spill all the beans"


@pytest.fixture(scope="module")
def nlp(merger):
    return merger(IDIOMS)


def words(doc):
    return [token.text for token in doc]


def state(doc):
    spans = doc.spans["idioms"]
    own = [[token.text for token in span._.idiom_tokens] for span in spans]
    return words(doc), [(s.text, s.id_, s._.idiomaticity) for s in spans], own


def test_only_unbroken_idioms_are_merged(nlp, marked):
    doc = nlp(TEXT)
    assert words(doc) == ["Red tape", "made", "Ann", "spill", "all", "the", "beans"]
    assert marked(doc) == [("Red tape", "red tape"), ("spill all the beans", IDIOMS[0])]
    assert doc.text == TEXT


def test_the_parse_entities_and_other_groups_stay_right(nlp):
    nlp.add_pipe("deepnl_ner", "ner")  # for its extension
    nlp.remove_pipe("ner")
    doc = Doc(
        nlp.vocab,
        ["Ann", "spilled", "the", "beans", ".", "Red", "tape", "hurts", "New", "York"],
        heads=[1, 1, 3, 1, 1, 6, 7, 7, 9, 7],
        deps=["nsubj", "ROOT", "det", "obj", "p", "amod", "nsubj", "ROOT", "nn", "obj"],
        tags=["NNP", "VBD", "DT", "NNS", ".", "JJ", "NN", "VBZ", "NNP", "NNP"],
        ents=["B-PER", *"O" * 7, "B-LOC", "I-LOC"],
    )
    doc.ents[1]._.confidence = 0.75
    doc.spans["frame"] = [Span(doc, 5, 7, "A0", kb_id="kb", span_id="x"), doc[7:10]]
    doc.spans["frame"].attrs["scores"] = [1, 2]
    nlp(doc)
    assert [(t.text, t.tag_, t.dep_, t.head.i) for t in doc[1:4]] == [
        ("spilled the beans", "VBD", "ROOT", 1),
        (".", ".", "p", 1),
        ("Red tape", "NN", "nsubj", 4),
    ]
    assert doc[1].lemma_ == "spill the beans"
    assert [len(sentence) for sentence in doc.sents] == [3, 4]
    assert [(e.text, e._.confidence) for e in doc.ents] == [
        ("Ann", None),
        ("New York", 0.75),
    ]
    first, second = doc.spans["frame"]
    assert (first.text, first.label_, first.kb_id_, first.id_) == (
        "Red tape",
        "A0",
        "kb",
        "x",
    )
    assert (second.text, doc.spans["frame"].attrs) == (
        "hurts New York",
        {"scores": [1, 2]},
    )


@pytest.mark.parametrize(
    ("text", "tags", "tag"),
    [
        ("red tapes", "JJ NNS", "NNS"),
        ("rules of thumb", "NNS IN NN", "NNS"),
        ("kicked the bucket", "VBD DT NN", "VBD"),
    ],
)
def test_the_tag_without_a_parse(nlp, text, tags, tag):
    (token,) = nlp(Doc(nlp.vocab, text.split(), tags=tags.split()))
    assert token.tag_ == tag


@pytest.mark.parametrize(
    ("ents", "length"),
    [
        (["B-ORG", "I-ORG", "O", "O"], 4),
        (["O", "O", "B-ORG", "I-ORG"], 4),
        (["O", "B-ORG", "B-ORG", "O"], 4),
        (["B-ORG", "I-ORG", "I-ORG", "I-ORG"], 3),
        (["B-ORG", "B-ORG", "I-ORG", "B-ORG"], 3),
    ],
)
def test_an_idiom_that_cuts_an_entity_is_only_marked(nlp, marked, ents, length):
    doc = Doc(nlp.vocab, ["Big", "Red", "Tape", "Inc"], ents=ents)
    before = [ent.text for ent in doc.ents]
    assert marked(nlp(doc)) == [("Red Tape", "red tape")]
    assert ([ent.text for ent in doc.ents], len(doc)) == (before, length)


def test_an_idiom_that_cuts_a_span_is_only_marked(nlp):
    doc = nlp.make_doc("spill the beans on red tape")
    doc.spans["frame"] = [doc[1:3]]
    assert words(nlp(doc)) == ["spill", "the", "beans", "on", "red tape"]
    assert doc.spans["frame"][0].text == "the beans"


def test_overlapping_idioms(merger, marked):
    nlp = merger([*IDIOMS, "cut through red tape"])
    doc = nlp("kick the bucket list, cut through red tape")
    assert [idiom for _, idiom in marked(doc)] == [*IDIOMS[2:4], "cut through red tape"]
    assert words(doc) == ["kick", "the", "bucket", "list", ",", "cut through red tape"]


def test_a_second_run_changes_nothing(nlp):
    doc = nlp(f"{TEXT} and kick the bucket list")
    before = state(doc)
    assert state(nlp(doc)) == before


def test_marking_and_then_merging(nlp, merger):
    assert state(nlp(merger(IDIOMS, merge=False)(TEXT))) == state(nlp(TEXT))


def test_thousands_of_idioms_take_linear_work(nlp, count_calls):
    def calls(copies):
        doc = nlp.make_doc("red tape, " * copies)
        count = count_calls(nlp, doc)
        assert len(doc) == 2 * len(doc.spans["idioms"]) == 2 * copies
        return count

    assert calls(4000) < 4.2 * calls(1000)


def test_a_merged_token_takes_its_strongest_polarity(nlp):
    earlier = Token.get_extension("polarity")
    values = {"red": 0.25, "tape": -0.5}
    Token.set_extension(
        "polarity",
        getter=lambda token: values.get(token.text),
        setter=lambda token, value: values.update({token.text: value}),
        force=True,
    )
    try:
        assert [t._.polarity for t in nlp("red tape, rule of thumb")] == [
            -0.5,
            None,
            None,
        ]
    finally:
        Token.remove_extension("polarity")
        if earlier:
            Token.set_extension("polarity", getter=earlier[2], setter=earlier[3])


def test_a_merged_token_has_the_phrase_vector(found):
    nlp = spacy.load(found)
    token = nlp("so many Red tapes")[2]
    assert numpy.array_equal(token.vector, nlp.vocab["red tape"].vector)
    assert token.vector.any()
    other = spacy.blank("en")
    other.add_pipe("idioms", source=nlp)
    vector = other("red tape")[0]._.phrase_vector
    numpy.testing.assert_allclose(vector, token.vector, atol=2e-3)


def test_docs_survive_serialisation(nlp):
    doc = nlp(TEXT)
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (loaded,) = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert state(loaded) == state(doc)
    assert state(Doc.from_docs([nlp("So"), doc]))[1:] == state(doc)[1:]


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_after_use(nlp, clone):
    expected = state(nlp(TEXT))
    assert state(clone(nlp)(TEXT)) == expected


def test_saving_with_other_settings(nlp, merger, tmp_path):
    nlp.to_disk(tmp_path)
    assert state(spacy.load(tmp_path)(TEXT)) == state(nlp(TEXT))
    assert state(merger([]).from_bytes(nlp.to_bytes())(TEXT)) == state(nlp(TEXT))
    config = {
        "components": {"idioms": {"merge": False, "max_gap": 0, "spans_key": "x"}}
    }
    doc = spacy.load(tmp_path, config=config)(TEXT)
    assert ([span.text for span in doc.spans["x"]], len(doc)) == (["Red tape"], 8)
    (tmp_path / "idioms" / "cfg").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="upgrade"):
        spacy.load(tmp_path)


def test_threads_processes_and_memory_zones(merger, monkeypatch):
    nlp = merger(IDIOMS)
    texts = [TEXT, "", "kicked the bucket", "nothing"] * 4
    with nlp.memory_zone():
        expected = [state(nlp(text)) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(state, pool.map(nlp, map(nlp.make_doc, texts)))) == expected
    assert list(map(state, nlp.pipe(texts))) == expected
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    assert list(map(state, nlp.pipe(texts, n_process=2, batch_size=4))) == expected


def test_spellings_share_one_vector_that_outlasts_a_memory_zone(merger, tmp_path):
    nlp = merger(IDIOMS)
    nlp.vocab.set_vector("red", numpy.array([2, 0], "f"))
    nlp.vocab.set_vector("tape", numpy.array([0, 4], "f"))
    for _ in range(2):
        with nlp.memory_zone():
            for text in ("RED tape", "Red Tapes", "red tape"):
                assert nlp(text)[0].vector.tolist() == [1, 2]
            nlp("Rules of thumb")
    nlp.to_disk(tmp_path)
    vocab = spacy.load(tmp_path).vocab
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    assert rows["RED tape"] == rows["Red Tapes"] == rows["red tape"]
