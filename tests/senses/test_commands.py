import json

import pytest
import spacy
from click.testing import CliRunner

from spacy_deepnl import InputError, annotate, evaluate
from spacy_deepnl.cli.main import main

PAIRS = """\
Uses of bank

Word;Text1;Text2;Label
bank;river bank;bank of mud;{}
;loan <b>bank</b>;<b>bank</b> cash;{}

bank;river bank;bank cash;{}
"""


def deepnl(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_from_a_corpus_to_annotations_and_scores(corpus, tmp_path):
    model, text, pairs = (tmp_path / name for name in ("model", "a.txt", "a.csv"))
    options = "--method senses --dim 12 --epochs 3 --sample 0 --threads 1 --senses 2"
    deepnl("vectors", corpus, "-o", model, *options.split())
    text.write_text("the river bank")
    sense = spacy.load(model)("the river bank")[2]._.sense
    record = json.loads(deepnl("annotate", model, text))
    assert record["token_sense"] == [None, "river#1", sense]
    pairs.write_text(PAIRS.format("T", "true", "F"))
    assert "a.csv (auc) 1.000 3 of 3" in " ".join(
        deepnl("evaluate", model, pairs).split()
    )


@pytest.mark.parametrize(
    ("format", "expected"),
    [("conllu", "Sense=<i>_b_c|"), ("html", "&lt;i&gt; b|c"), ("csv", "<i> b|c")],
)
def test_a_senses_name_stays_text(nlp, lessons, tmp_path, format, expected):
    senses = {"<i> b|c": lessons["land"], "other": lessons["finance"]}
    nlp.get_pipe("senses").add_senses("bank", senses)
    annotate(nlp, ["river bank"], output=tmp_path / "out", format=format)
    assert expected in (tmp_path / "out").read_text("utf-8")


@pytest.mark.parametrize(
    ("labels", "metric", "score"),
    [(("0", "no", "1"), "auc", 0), (("9,5", "9.5", "1"), "spearman", 0.866)],
)
def test_pairs_with_verdicts_or_ratings(nlp, tmp_path, labels, metric, score):
    (tmp_path / "pairs.csv").write_text(PAIRS.format(*labels))
    (row,) = evaluate(nlp, tmp_path / "pairs.csv")
    assert (row["metric"], row["support"]) == (metric, 3)
    assert row["score"] == pytest.approx(score, abs=1e-3)


def test_labelled_uses(nlp, lessons):
    records = [
        {"text": "water <b>bank</b>\n\ncash bank", "label": "land"},
        {"text": "water bank\n\ncash <b>bank</b>", "label": "finance"},
        {"text": "credit bank", "word": "bank", "label": "land"},
        {"text": "credit bank", "word": "bank", "label": "row of keys"},
    ]
    with pytest.raises(InputError, match="teach those senses"):
        evaluate(nlp, records)
    nlp.get_pipe("senses").add_senses("bank", lessons)
    nlp.add_pipe("sentencizer")
    (row,) = evaluate(nlp, records, task="senses")
    assert (row["metric"], row["score"], row["coverage"]) == ("accuracy", 0.5, 0.75)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text1,label\n<b>a</b>,T", r"csv:2: .*expected 'text2'"),
        ("text\n<b>a</b>", r"csv:2: .*--label-column"),
        ("text,label\nriver bank,x", "csv:2: no word is marked"),
        ("text,label\n<b>a</b>,", "csv:2: the label is empty"),
        ("text1,text2,label\n\n<b>a</b>,<b>a</b>,maybe", "csv:3: .*'maybe'"),
        ("text,label\n", "no rows"),
        ("text,word,label\nbank by a bank,bank,x", "csv:2: found 2 uses"),
    ],
)
def test_a_bad_test_file_is_refused_by_its_row(nlp, tmp_path, content, message):
    (tmp_path / "test.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate(nlp, tmp_path / "test.csv")


def test_a_pipeline_without_senses_cannot_be_scored_on_them():
    with pytest.raises(InputError, match="no deepnl_senses"):
        evaluate(spacy.blank("en"), [], task="senses")


def test_labels_match_in_any_case_or_by_renaming(nlp, lessons, caplog):
    nlp.get_pipe("senses").add_senses("bank", lessons)
    records = [
        {"text": "mud on the <b>banks</b>", "word": "bank", "label": "Land"},
        {"text": "credit <b>bank</b>", "label": "money"},
    ]
    assert evaluate(nlp, records)[0]["score"] == 0.5
    assert "'money' of 'bank'" in caplog.text
    assert evaluate(nlp, records, labels="money=finance")[0]["score"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,word,label\nriver bank,bank,land"),
        ("a.tsv", "text\tlabel\nriver <b>bank</b>\tland"),
        ("a.csv", "sentence1,sentence2,label\n<b>mud</b>,<b>cash</b>,2"),
        ("a.csv", 'Pairs\n"Text 1";"Text 2";Label\n<b>mud</b>;<b>cash</b>;2'),
        ("a.jsonl", '{"text1": "<b>mud</b>", "text2": "<b>cash</b>", "label": 2}'),
    ],
)
def test_a_sense_test_is_known_by_its_fields(nlp, lessons, tmp_path, name, content):
    nlp.get_pipe("senses").add_senses("bank", lessons)
    nlp.add_pipe("sentencizer")
    (tmp_path / name).write_text(content)
    (row,) = evaluate(nlp, tmp_path / name)
    assert (row["task"], row["covered"]) == ("senses", 1)


def test_each_file_is_scored_as_its_own_kind(nlp, tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS.format("T", "true", "F"))
    (tmp_path / "words.txt").write_text("river mud 9\nloan cash 8\nriver cash 1\n")
    assert [row["task"] for row in evaluate(nlp, tmp_path)] == ["senses", "similarity"]
