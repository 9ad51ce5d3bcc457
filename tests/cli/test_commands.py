import json

import pytest
from spacy.tokens import DocBin
from thinc.api import Config


def table(result):
    assert result.exit_code == 0, result.stderr
    return [line.split() for line in result.stdout.splitlines()]


def test_train_prints_scores_and_no_progress_bar(training):
    assert ["PER", "100.00", "100.00", "100.00", "2"] in table(training)
    assert "Entities F1: 100.00%" in training.stdout
    assert "Saved ner to" in training.stderr
    assert "words/s" not in training.stderr


def test_config(deepnl):
    result = deepnl(
        *("config", "ner", "a $b.conll", "--gazetteer", "LOC=x", "--gazetteer", "y"),
        *("--seed", 3, "--training.dropout", 0.25),
    )
    config = Config().from_str(result.stdout, interpolate=False).interpolate()
    assert config["corpora"]["train"]["path"] == ["a $b.conll"]
    assert (config["training"]["seed"], config["training"]["dropout"]) == (3, 0.25)
    features = config["initialize"]["components"]["ner"]["features"]
    assert features["gazetteer"]["files"] == ["LOC=x", "y"]


def test_convert(deepnl, gold_file, tmp_path):
    result = deepnl("convert", gold_file, gold_file, "-o", tmp_path / "gold.spacy")
    assert "Saved 4 Docs" in result.stderr
    assert len(DocBin().from_disk(tmp_path / "gold.spacy")) == 4


def test_evaluate(deepnl, model, gold_file):
    rows = table(deepnl("evaluate", model, gold_file, "--labels", "PER=O"))
    assert ["(all)", "50.00", "100.00", "66.67", "2"] in rows
    result = deepnl(
        "evaluate", model, gold_file, "--json", "--raw-text", "--threads", 2
    )
    total = json.loads(result.stdout)[0]
    assert (total["task"], total["label"], total["score"]) == ("ner", None, 1)


def test_annotate_standard_input(deepnl, model):
    result = deepnl("annotate", model, stdin="Ada visited New York\n")
    spans = [
        (e["start"], e["end"], e["label"]) for e in json.loads(result.stdout)["ents"]
    ]
    assert spans == [(0, 3, "PER"), (12, 20, "LOC")]


def test_annotate_a_table(deepnl, model, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.conllu"
    source.write_text("who,body\nZoë,Rome praised Alan\n", "cp1252")
    options = ["--text-column", "body", "--encoding", "cp1252"]
    assert table(deepnl("annotate", model, source, "-o", output, *options)) == []
    assert "# meta::who = Zoë" in output.read_text("utf-8")


def test_demo(deepnl):
    rows = table(deepnl("demo", "She lives in London."))
    assert ["London", "PROPN", "NNP", "LOC"] in [row[:4] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train ner absent.conll -o out", 1, "absent.conll: no such file"),
        ("train ner bad.conll -o out", 1, "bad.conll:2: "),
        ("train pos good.conll -o out", 1, "good.conll:1: "),
        ("train ner good.conll -o good.conll", 1, "expected a folder"),
        ("train ner good.conll -o out --lang zz", 1, "language 'zz'"),
        ("train ner good.conll -o out --training.patients 1", 1, "training.patience?"),
        ("train ner good.conll -o out --training.dropout high", 1, "dropout"),
        ("train ner good.conll -o out --training.dropout", 2, "requires a value"),
        ("train ner good.conll -o out --epochs 3", 2, "--epochs"),
        ("train parse good.conll -o out", 2, "'parse' is not one of"),
        ("evaluate absent good.conll", 1, "absent: no such pipeline"),
        ("annotate . good.conll", 1, "cannot be loaded as a spaCy pipeline"),
        (f"convert good.conll -o {'x' * 300}.spacy", 1, "too long"),
    ],
)
def test_bad_input(deepnl, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.conll").write_text("Ada B-PER\nleft O\n")
    (tmp_path / "bad.conll").write_text("Ada B-PER\nleft\nRome B-LOC\n")
    result = deepnl(*arguments.split())
    assert (result.exit_code, result.stdout) == (status, "")
    last_line = result.stderr.splitlines()[-1]
    assert last_line.startswith("Error: ")
    assert message in last_line
    assert len(list(tmp_path.iterdir())) == 2


def test_code_registers_a_feature(deepnl, gold_file, tmp_path):
    code = tmp_path / "code.py"
    code.write_text(
        "import spacy, spacy_deepnl\n"
        "spacy.registry.misc('test.length')(lambda: spacy_deepnl.TextFeature(len))\n"
    )
    feature = "--components.ner.model.tok2vec.features.length"
    command = "config", "ner", gold_file, feature, '{"@misc": "test.length"}'
    assert deepnl(*command).exit_code == 1
    assert "test.length" in deepnl(*command, "--code", code).stdout
