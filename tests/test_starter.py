import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from threadpoolctl import threadpool_info, threadpool_limits

from spacy_deepnl import InputError, WordVectors, annotate
from spacy_deepnl.models import roles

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
    assert "pos" not in nlp.component_names
    assert "tagger" in nlp.disabled
    assert nlp.get_pipe("ner").threads == 2


def test_spacy_info_finds_its_credits(starter):
    info = spacy.info("spacy_deepnl")
    assert (info["license"], info["sources"]) == (
        "CC BY-SA 4.0",
        starter.meta["sources"],
    )
    assert len(info["sources"]) == 9


def test_a_new_label_changes_no_prediction():
    nlp = spacy.load("spacy_deepnl")
    text = (Path(__file__).parents[1] / "LICENSE").read_text()
    before = nlp(text).to_json()
    assert before["ents"]
    for name in ("tagger", "ner"):
        assert nlp.get_pipe(name).add_label("NEW") == 1
    assert nlp(text).to_json() == before


def test_it_finds_lemmas_trees_and_roles(starter):
    doc = starter("Maria Jones sold her cars.")
    assert [t.lemma_ for t in doc[2:5]] == ["sell", "her", "car"]
    assert [(t.text, t.dep_) for t in doc[2].children][:2] == [
        ("Maria", "nsubj"),
        ("cars", "obj"),
    ]
    (frame,) = doc._.frames
    assert [span.label_ for span in frame.arguments] == ["ARG0", "ARG1"]


def test_its_vectors_leave_the_vocab_to_the_user(starter):
    assert not starter.vocab.vectors.size
    for source in (starter, "spacy_deepnl"):
        nearest = WordVectors(source).neighbours("violin")
        assert "cello" in [row["word"] for row in nearest]


def test_senses_can_be_enabled():
    nlp = spacy.load("spacy_deepnl")
    assert nlp.disabled == ["senses"]
    nlp.enable_pipe("senses")
    texts = "The bank cut interest on loans.", "The bank of the river, near the bridge."
    assert len({nlp(text)[1]._.sense for text in texts}) == 2


@pytest.mark.parametrize("name", ["tagger", "pos", "ner", "sentiment", "parser"])
def test_a_component_gives_the_same_alone(starter, name):
    texts = (Path(__file__).parents[1] / "LICENSE").read_text().split("\n\n")
    alone = spacy.blank("en")
    alone.add_pipe(name, source=spacy.load("spacy_deepnl"))
    fields = {
        "tagger": ["token_tag"],
        "pos": ["token_pos"],
        "ner": ["ents"],
        "sentiment": ["cats"],
        "parser": ["token_head", "token_dep"],
    }[name]
    own, mixed = (
        [[record[field] for field in fields] for record in annotate(nlp, texts)]
        for nlp in (starter, alone)
    )
    assert mixed == own


def test_roles_without_a_parser_say_so(starter):
    alone = spacy.blank("en")
    alone.add_pipe("srl", source=starter)
    with pytest.raises(InputError, match="parser"):
        alone(TEXT)


def test_a_copy_saved_over_it_opens_and_a_damaged_one_does_not(starter, tmp_path):
    folder = shutil.copytree(starter.path, tmp_path / "copy")
    model = folder / "ner" / "model.zst"
    model.write_bytes(model.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        spacy.load(folder)
    starter.to_disk(folder)
    assert spacy.load(folder)(TEXT).to_json() == starter(TEXT).to_json()


def test_it_fits_in_twenty_megabytes(starter):
    assert sum(path.stat().st_size for path in starter.path.rglob("*")) <= 20e6


def test_roles_use_one_blas_thread_and_restore_the_rest(starter, monkeypatch):
    def threads():
        pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
        return {pool["num_threads"] for pool in pools}

    seen, read_pairs = [], roles.read_pairs
    monkeypatch.setattr(
        roles, "read_pairs", lambda *args: seen.append(threads()) or read_pairs(*args)
    )
    with threadpool_limits(2):
        starter(TEXT)
        assert (seen, threads()) == ([{1}], {2})


@pytest.mark.parametrize(
    ("merger", "expected"),
    [
        ("merge_entities", ["red tape", "kicked the bucket"]),
        ("merge_noun_chunks", ["this red tape", "kicked the bucket"]),
    ],
)
def test_idioms_follow_tokens_that_are_merged_later(merger, expected):
    text = "Maria Jones hated this red tape in New York, and then she kicked the bucket"
    nlp = spacy.load("spacy_deepnl")
    nlp.add_pipe(merger)
    doc = nlp(text)
    for found in (doc, Doc(nlp.vocab).from_bytes(doc.to_bytes())):
        idioms = found.spans["idioms"]
        assert [" ".join(t.text for t in span) for span in idioms] == expected
        assert [span.id_ for span in idioms] == ["red tape", "kick the bucket"]
        assert all(span._.idiomaticity for span in idioms)


def test_it_can_be_updated_with_entities_alone():
    nlp = spacy.load("spacy_deepnl")
    before = nlp(TEXT).to_json()
    example = Example.from_dict(nlp.make_doc(TEXT), {"entities": [(0, 11, "ORG")]})
    losses = nlp.update([example], sgd=nlp.resume_training())
    assert losses["ner"] > 0 == losses["srl"]
    after = nlp(TEXT).to_json()
    assert (after["tokens"], after["spans"]) == (before["tokens"], before["spans"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("option", ["disable", "exclude"])
def test_a_component_goes_off_with_the_one_that_it_needs(option):
    nlp = spacy.load("spacy_deepnl", **{option: ["tagger", "parser"]})
    assert nlp.pipe_names == ["pos", "ner", "sentiment", "idioms"]
    assert len(nlp(TEXT).ents) == 2


def test_any_component_can_be_enabled_when_loading():
    nlp = spacy.load("spacy_deepnl", enable=["senses", "srl"])
    assert nlp.pipe_names == ["senses", "srl"]
