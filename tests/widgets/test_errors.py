import pytest
import spacy

import spacy_deepnl
from spacy_deepnl.widgets import ErrorExplorer


@pytest.fixture(scope="module")
def starter():
    return spacy.load("spacy_deepnl")


def assert_scores_as_evaluate(nlp, gold):
    explorer, rows = ErrorExplorer(nlp, gold), spacy_deepnl.evaluate(nlp, gold)
    for task in {row["task"] for row in rows}:
        explorer.task = task
        for key in ("score", "precision", "recall", "support"):
            expected = {r["label"]: r[key] for r in rows if r["task"] == task}
            found = {row["label"]: row[key] for row in explorer.scores}
            assert found == pytest.approx(expected)
    return explorer


def test_tags_score_as_in_evaluate(starter, dev_file):
    assert_scores_as_evaluate(starter, dev_file)


def test_entities_score_as_in_evaluate(starter, samples):
    explorer = assert_scores_as_evaluate(starter, samples.entities(80))
    assert 0 < explorer.scores[0]["score"] < 1


def test_sentiment_scores_as_in_evaluate(starter, samples):
    explorer = assert_scores_as_evaluate(starter, samples.reviews(80))
    assert 0 < explorer.scores[0]["score"] < 1
    assert explorer.table()[0]["text"].startswith("The ")


@pytest.mark.parametrize(
    ("task", "metric"), [("parser", "las"), ("srl", "f1_predicted_predicates")]
)
def test_trees_and_roles_score_as_in_evaluate(task, metric, pipelines, samples):
    gold = samples.sentences(60, seed=1)
    gold[0][0].head = gold[0][2]
    explorer = ErrorExplorer(pipelines / "roles", gold)
    explorer.task = task
    rows = spacy_deepnl.evaluate(pipelines / "roles", gold, task=task)
    (expected,) = (row["score"] for row in rows if row["metric"] == metric)
    assert 0 < explorer.scores[0]["score"] == pytest.approx(expected)
    assert expected < 1
    if task == "parser":
        explorer.cell = "Predicted", "det", "(wrong head)"
        assert explorer.table()[0]["text"] == "The"
    else:
        assert explorer.table()[0]["predicate"] in samples.VERBS


def test_a_cell_lists_its_examples_for_both_pipelines(pipelines, starter):
    gold = [
        {"text": "Newton saw Jordan", "spans": [[0, 6, "PER"], [11, 17, "PER"]]},
        {"text": "Rome <script> Ada", "spans": []},
    ]
    ruler = pipelines / "ruler"
    explorer = ErrorExplorer(ruler, iter(gold), ruler, other_labels="LOC=O")
    explorer.cell = "First", "PER", "LOC"
    (example,) = explorer.table()
    assert (example["text"], example["gold"]) == ("Jordan", "PER")
    assert (example["First"], example["Second"]) == ("LOC", "(none)")
    totals = [row["precision"] for row in explorer.scores if row["label"] is None]
    assert totals == pytest.approx([1 / 4, 1 / 2])
    explorer.cell = "First", "(none)", "LOC"
    assert "Rome" in [example["text"] for example in explorer.table()]
    assert "&lt;script&gt;" in (html := explorer.to_html())
    assert "<script" not in html
    assert "<img" not in html


def test_data_that_cannot_be_scored_gives_a_line(dev_file, tmp_path):
    assert "no task in common" in ErrorExplorer(spacy.blank("en"), dev_file).message
    assert "gone" in ErrorExplorer(spacy.blank("en"), tmp_path / "gone.conllu").message
