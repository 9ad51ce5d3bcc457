from pathlib import Path

import pytest
import spacy

TEXT = "Maria Jones has moved to Chicago."


@pytest.fixture(scope="module")
def starter():
    return spacy.load("spacy_deepnl")


def test_it_tags_and_finds_entities(starter):
    doc = starter(TEXT)
    assert [t.tag_ for t in doc] == ["NNP", "NNP", "VBZ", "VBN", "IN", "NNP", "."]
    assert [t.pos_ for t in doc[2:5]] == ["AUX", "VERB", "ADP"]
    assert [(e.text, e.label_) for e in doc.ents] == [
        ("Maria Jones", "PER"),
        ("Chicago", "LOC"),
    ]


def test_loading_options_are_passed_on():
    nlp = spacy.load(
        "spacy_deepnl",
        exclude=["pos"],
        disable=["tagger"],
        config={"components.ner.threads": 2},
    )
    assert (nlp.pipe_names, nlp.disabled) == (
        ["ner", "sentiment", "idioms"],
        ["tagger"],
    )
    assert nlp.get_pipe("ner").threads == 2


def test_spacy_info_finds_its_credits(starter):
    info = spacy.info("spacy_deepnl")
    assert (info["license"], info["sources"]) == (
        "CC BY-SA 4.0",
        starter.meta["sources"],
    )
    assert len(info["sources"]) == 8


def test_a_new_label_changes_no_prediction():
    nlp = spacy.load("spacy_deepnl")
    text = (Path(__file__).parents[1] / "LICENSE").read_text()
    before = nlp(text).to_json()
    assert before["ents"]
    for name in ("tagger", "ner"):
        assert nlp.get_pipe(name).add_label("NEW") == 1
    assert nlp(text).to_json() == before
