"""Decisions on idioms and morphs, and saving them."""

import shutil

import pytest
import spacy
from ipywidgets import Button

from spacy_deepnl import InputError
from spacy_deepnl.widgets import IdiomExplorer, MorphExplorer

RESOLVER = "deepnl_morph_resolver"
TEXT = "He kicked the bucket over red tapes, onion soup and sticky tape."


@pytest.fixture
def idioms(pipelines):
    return spacy.load(pipelines / "idioms")


@pytest.fixture
def folder(pipelines, tmp_path):
    return shutil.copytree(pipelines / "morphs-en", tmp_path / "morphs")


def press_save(explorer):
    """Returns the answer."""
    *_, controls, answer = explorer.children
    next(each for each in controls.children if isinstance(each, Button)).click()
    return answer.to_html()


def test_the_list_starts_as_the_pipelines_own(idioms):
    pipe = idioms.get_pipe("idioms")
    pipe.add_idioms([pipe.table[-1]["phrase"]])
    pipe.remove_idioms([pipe.table[0]["phrase"]])
    before = pipe.idioms
    assert IdiomExplorer(idioms).apply().keys() == before.keys()
    assert pipe.idioms == before


@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_the_preview_changes_nothing_and_comes_true(idioms, threshold):
    saved = idioms.get_pipe("idioms").to_bytes(exclude=["vocab"])
    keys = idioms.vocab.vectors.n_keys
    explorer = IdiomExplorer(idioms, TEXT)
    explorer.threshold = threshold
    explorer.decide("sticky tape", True)
    explorer.decide("onion soup", False)
    assert idioms.get_pipe("idioms").to_bytes(exclude=["vocab"]) == saved
    assert idioms.vocab.vectors.n_keys == keys
    assert {"kicked the bucket", "sticky tape", "onion"} <= set(explorer.tokens)
    explorer.apply()
    assert explorer.tokens == [token.text for token in idioms(TEXT)]


def test_the_table_sorts_and_filters(idioms):
    explorer = IdiomExplorer(idioms)
    explorer.threshold, explorer.show, explorer.sort_by = 0.5, "below", "count"
    rows = [row for row in idioms.get_pipe("idioms").table if row["idiomaticity"] < 0.5]
    rows.sort(key=lambda row: -row["count"])
    assert explorer.table() == [row | {"in_list": False} for row in rows]
    explorer.search = "<IMG"
    assert "&lt;img" in explorer.to_html()
    assert "<img" not in explorer.to_html()
    explorer.search = "no such phrase"
    assert explorer.table() == []


def test_a_saved_list_reads_back_and_spares_other_files(idioms, tmp_path):
    explorer = IdiomExplorer(idioms)
    explorer.decide("onion soup", True)
    (path := tmp_path / "mine.csv").write_text("precious")
    explorer.path = str(path)
    assert "exists already" in press_save(explorer)
    assert path.read_text() == "precious"
    explorer.path = str(path := tmp_path / "new.csv")
    assert "Saved" in press_save(explorer)
    explorer.decide("red tape", False)
    assert "Saved" in press_save(explorer)
    pipe = spacy.blank("en").add_pipe("deepnl_idiom_merger")
    pipe.add_idioms(path)
    assert pipe.idioms.keys() == idioms.get_pipe("idioms").idioms.keys()
    assert "onion soup" in pipe.idioms
    assert "red tape" not in pipe.idioms


def test_morphs_show_the_resolvers_ranking_and_whole_words_of_posts(folder):
    posts = [
        "Rocketry is hard",
        "İ saw <b>the</b> ROCKET",
        "Okafor again",
        "Okafor again",
    ]
    explorer = MorphExplorer(folder, posts)
    explorer.morph = "Rocket"
    ranked = explorer.nlp.get_pipe(RESOLVER).rank("Rocket", 6)
    assert [(row["target"], row["score"]) for row in explorer.table()] == ranked
    assert explorer.evidence["target"] == explorer.target == "Okafor"
    assert [p["text"][p["start"] : p["end"]] for p in explorer.posts] == [
        "ROCKET",
        "Okafor",
    ]
    assert "&lt;b&gt;the" in explorer.to_html()
    explorer.morph = "Zebra"
    assert "occurs 0 times" in explorer.message
    assert explorer.table() == explorer.posts == []


def test_a_confirmed_target_need_not_be_in_the_corpus(folder):
    nlp = spacy.load(folder)
    nlp.get_pipe(RESOLVER).confirm("Rocket", "<script>")
    explorer = MorphExplorer(nlp)
    explorer.morph = "Rocket"
    assert explorer.table()[0]["confirmed"]
    assert "no evidence" in explorer.to_html()
    assert "<script" not in explorer.to_html()


def test_decisions_are_saved_to_the_pipelines_own_folder(folder):
    first, second = MorphExplorer(folder), MorphExplorer(folder)
    first.nlp.get_pipe(RESOLVER).confirm("Rocket", "Petrov")
    assert "Saved" in press_save(first)
    assert "decisions on Rocket would be lost" in press_save(second)
    assert spacy.load(folder).get_pipe(RESOLVER).resolve("Rocket") == ("Petrov", 1)
    assert (folder / "morphs.tsv").exists()


def test_an_undone_decision_is_saved_as_undone(folder):
    explorer = MorphExplorer(folder)
    pipe = explorer.nlp.get_pipe(RESOLVER)
    before = pipe.rank("Rocket")
    pipe.confirm("Rocket", "Petrov")
    pipe.reject("Rocket", "Okafor")
    explorer.save(folder)
    assert pipe.decisions("rocket") == ("Petrov", ["Okafor"])
    pipe.undo("rocket", "petrov")
    pipe.undo("Rocket", "Okafor")
    explorer.save(folder)
    assert spacy.load(folder).get_pipe(RESOLVER).rank("Rocket") == before


def test_a_list_that_cannot_be_written_is_not_applied(idioms, tmp_path):
    explorer = IdiomExplorer(idioms)
    explorer.decide("red tape", False)
    (tmp_path / "file").touch()
    with pytest.raises((InputError, OSError), match="file"):
        explorer.save(tmp_path / "file" / "list.csv")
    assert "red tape" in idioms.get_pipe("idioms").idioms


def test_another_pipeline_is_never_overwritten(folder, pipelines):
    with pytest.raises(InputError, match="holds something else"):
        MorphExplorer(pipelines / "morphs-zh").save(folder)
