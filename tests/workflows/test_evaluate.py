import pandas as pd
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl import evaluate
from spacy_deepnl.files import InputError


@pytest.fixture
def gold(ruler):
    return Doc(
        ruler.vocab,
        words=["Ada", "and", "Alan", "cannot", "leave", "New", "York"],
        tags=["NNP", "X", "NNP", "X", "VB", "", "NNP"],
        ents=["B-PER", "O", "B-PER", "O", "O", "B-LOC", "I-LOC"],
    )


def scores(rows):
    return {(row["task"], row["label"]): row["score"] for row in rows}


def test_rows(ruler, gold):
    table = pd.DataFrame(evaluate(ruler, iter([gold]))).fillna("all").round(2)
    assert table.values.tolist() == [
        ["tag", "all", "accuracy", 0.83, 0.83, 0.83, 6],
        ["tag", "NNP", "f1", 1.0, 1.0, 1.0, 3],
        ["tag", "X", "f1", 0.8, 0.67, 1.0, 2],
        ["tag", "VB", "f1", 0.0, 0.0, 0.0, 1],
        ["ner", "all", "f1", 0.8, 1.0, 0.67, 3],
        ["ner", "PER", "f1", 0.67, 1.0, 0.5, 2],
        ["ner", "LOC", "f1", 1.0, 1.0, 1.0, 1],
    ]


def test_raw_text_agrees_with_spacy(ruler):
    words, tags = ["Mc", "Coy", "left"], ["NNP", "NNP", "X"]
    gold = Doc(ruler.vocab, words, [False, True, False], tags=tags)
    assert scores(evaluate(ruler, [gold]))["tag", None] == 1
    example = Example(ruler(gold.text), gold)
    expected = spacy.scorer.Scorer.score_token_attr([example], "tag")["tag_acc"]
    score = scores(evaluate(ruler, [gold], raw_text=True))["tag", None]
    assert score == pytest.approx(expected) == pytest.approx(0.5)


def test_scores_only_what_both_have(nlp, dev_file):
    totals = {k[0]: v for k, v in scores(evaluate(nlp, dev_file)).items() if not k[1]}
    assert totals == {"tag": 1.0, "ner": 1.0}
    assert {row["task"] for row in evaluate(nlp, dev_file, task="ner")} == {"ner"}


def test_says_when_no_labels_are_shared(ruler, caplog):
    test = [{"text": "Ada left", "spans": [[0, 3, "PERSON"]]}]
    assert scores(evaluate(ruler, test))["ner", None] == 0
    assert "share no labels" in caplog.text
    assert scores(evaluate(ruler, test, labels="PERSON=PER"))["ner", None] == 1


def test_labels_leave_the_callers_docs_alone(ruler, gold):
    rows = evaluate(ruler, [gold], labels={"VB": "X", "PER": "O"})
    assert scores(rows)["tag", None] == 1
    assert scores(rows)["ner", None] == pytest.approx(2 / 3)
    assert (gold[4].tag_, gold[0].ent_type_) == ("VB", "PER")


def test_nothing_to_score(dev_file):
    with pytest.raises(InputError, match="nothing to score"):
        evaluate(spacy.blank("en"), dev_file)


def test_tables_of_classes_and_of_entities_are_told_apart(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nLovely,positive\nAwful,negative\n")
    (tmp_path / "b.csv").write_text("word,label\nAda,B-PER\nleft,O\n")
    totals = [r for r in evaluate("spacy_deepnl", tmp_path) if r["label"] is None]
    assert [(r["task"], r["support"]) for r in totals] == [("sentiment", 2), ("ner", 1)]
