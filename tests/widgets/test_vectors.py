import numpy as np
import pytest
import spacy
from spacy.vectors import Vectors

from spacy_deepnl import WordVectors
from spacy_deepnl.render.charts import label_zooms
from spacy_deepnl.vectors.layout import lay_out
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.widgets import VectorExplorer
from spacy_deepnl.widgets.completion import Completer


@pytest.fixture(scope="module")
def vectors(pipelines):
    return WordVectors(pipelines / "vectors")


def test_results_are_those_of_word_vectors(vectors):
    explorer = VectorExplorer(vectors, word="Guitar")
    assert explorer.table() == vectors.neighbours("guitar", 12)
    assert explorer.points[0]["word"] == "Guitar"
    html = explorer.to_html()
    assert "<svg" in html
    assert "&lt;img" in html
    assert "<img" not in html
    explorer.minus, explorer.plus = "piano", "rose"
    assert explorer.table() == vectors.analogy("piano", "guitar", "rose", 12)
    explorer.plus = "<script>"
    assert (explorer.table(), "no vector" in explorer.message) == ([], True)
    assert "<script" not in explorer.to_html()


def test_two_sets_need_not_share_words(vectors, vectors_file):
    explorer = VectorExplorer(vectors, vectors_file, names=("a", "b"), word="rome")
    assert explorer.table()[0]["word"] == "paris"
    assert {row["vectors"] for row in explorer.table()} == {"b"}
    assert "No vector for “rome”" in explorer.to_html()


def test_points_have_polarities_only_with_sentiment(tmp_path):
    (path := tmp_path / "v.txt").write_text("awful 1 0\nlovely 0 1\n")
    explorer = VectorExplorer(path, sentiment="spacy_deepnl")
    awful, lovely = explorer.points
    assert awful["polarity"] < -0.3
    assert lovely["polarity"] > 0.3
    explorer = VectorExplorer(path)
    explorer.colour = "polarity"
    assert "need a pipeline with sentiment" in explorer.message


def test_a_saved_pipeline_is_mapped_by_its_keys_with_its_own_polarities(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentiment", source=spacy.load("spacy_deepnl"))
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=np.eye(4, dtype="f"))
    for word, row in [(",", 3), ("the", 2), ("lovely", 1), ("awful", 0)]:
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=row)
    nlp.to_disk(tmp_path)
    points = VectorExplorer(tmp_path).points
    assert [point["word"] for point in points] == ["lovely", "awful", ",", "the"]
    assert points[0]["polarity"] > 0 > points[1]["polarity"]


def test_a_pipeline_without_vectors_gives_a_line():
    assert "no vectors" in VectorExplorer(spacy.blank("en")).message


def test_completion_prefers_frequent_words_and_forgives_the_last_letters():
    complete = Completer(["bat", "Bank", "a", "band", "银行"])
    assert complete("BAN") == ["Bank", "band"]
    assert complete("bankz") == ["Bank"]
    assert complete("银") == ["银行"]


@pytest.mark.parametrize(("count", "steps"), [(64, 60), (400, 300)])
def test_the_map_keeps_groups_together(count, steps):
    rng, groups = np.random.default_rng(0), np.arange(count) % 8
    table = rng.normal(size=(8, 50))[groups] + rng.normal(size=(count, 50))
    places = lay_out(unit_rows(table), steps)
    assert abs(places).max() == pytest.approx(1)
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(count)
    assert (groups[distances.argmin(axis=1)] == groups).mean() > 0.97


@pytest.mark.parametrize("count", [1, 2, 3, 20])
@pytest.mark.parametrize("value", [0, 0.5])
def test_equal_vectors_still_get_places(count, value):
    places = lay_out(np.full((count, 4), value, "float32"), 20)
    assert np.isfinite(places).all()
    assert np.isfinite(label_zooms(["a"] * count, places)).all()


def test_a_label_waits_until_it_has_room():
    places = np.array([[0, 0], [0, 0.02], [0.5, 0.5]])
    first, crowded, apart = label_zooms(["one", "two", "six"], places)
    assert max(first, apart) < 1
    assert crowded == pytest.approx(16 / (0.02 * 190), abs=0.01)
