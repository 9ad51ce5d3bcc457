"""`deepnl morphs`, and `evaluate` and `annotate` on what it writes."""

import json

import pandas as pd
import pytest
import spacy
from click.testing import CliRunner

import spacy_deepnl
from spacy_deepnl.cli.main import main
from spacy_deepnl.corpus.name_lists import read_names


def deepnl(*arguments, stdin=None):
    return CliRunner().invoke(
        main, list(map(str, arguments)), stdin, catch_exceptions=False
    )


def scores(pipeline, test):
    return {
        row["metric"]: row["score"] for row in spacy_deepnl.evaluate(pipeline, test)
    }


def test_the_command_prints_and_saves_a_table(files, tmp_path):
    result = deepnl(
        *("morphs", files / "posts.jsonl", "-o", tmp_path / "out", "--steps", 5),
        *("--morphs", files / "morphs.txt", "--candidates", files / "candidates.txt"),
    )
    assert "'Nobody' occurs 0 times" in result.stderr
    assert result.stdout.splitlines()[2].split()[:4] == ["The", "Flash", "20", "Wade"]
    table = pd.read_csv(tmp_path / "out" / "morphs.tsv", sep="\t", index_col="morph")
    assert table["status"][["Maestro", "Sparky", "Nobody"]].tolist() == [
        "accepted",
        "unsure",
        "too rare",
    ]
    printed = deepnl("evaluate", tmp_path / "out", files / "pairs.tsv").stdout
    assert "precision at 20" in printed


def test_the_command_proposes_morphs_from_standard_input(files, tmp_path):
    posts = (files / "posts.jsonl").read_text()
    result = deepnl("morphs", "-", "-o", tmp_path / "out", "--steps=5", stdin=posts)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["Maestro", "20", "Federer"] in [
        row[:3] for row in rows if "proposed" in row
    ]


def test_precision_counts_misses_and_rare_morphs(nlp, pipe):
    third = pipe.rank("Songbird")[2][0]
    pairs = [
        ("Maestro", "federer"),
        ("Songbird", third),
        ("Rarity", "Wade"),
        ("Sparky", "Tesla"),
    ]
    assert scores(nlp, pairs) == {
        "precision_at_1": 0.25,
        "precision_at_5": 0.5,
        "precision_at_10": 0.5,
        "precision_at_20": 0.5,
        "accepted": 0.5,
        "right_of_accepted": 0.5,
    }
    assert scores(nlp, pd.DataFrame(pairs, columns=["Morph", "Target"])) == scores(
        nlp, pairs
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pairs.tsv", "The Flash\tWade\nEnchantress\tAda Lovelace\n"),
        (
            "pairs.csv",
            "\ufeffMy pairs\n\nNote;Target;Morph\r\nx;Wade;The Flash\r\n;;\r\n",
        ),
        ("pairs.txt", 'morph, target\n"The Flash", Wade\n'),
        ("pairs.csv", "Nickname,Player\nThe Flash,Wade\n"),
        ("pairs.jsonl", '{"morph": "The Flash", "target": "Wade"}\n'),
    ],
)
def test_pairs_as_people_save_them(saved, tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert scores(saved, tmp_path / name)["precision_at_1"] == 1


def test_bad_pairs_and_pipelines(saved, files, tmp_path):
    (tmp_path / "bad.tsv").write_text("morph\ttarget\nMaestro\tFederer\nSparky\n")
    with pytest.raises(spacy_deepnl.InputError, match=r"bad\.tsv:3: .*its target"):
        scores(saved, tmp_path / "bad.tsv")
    with pytest.raises(spacy_deepnl.InputError, match="the pipeline has none"):
        scores(spacy.blank("en"), files / "pairs.tsv")


def test_lists_as_people_save_them(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text(
        '\ufeffMorph\r\n The  Flash ,\r\n\r\n"Doe, Jo"\r\nThe Flash\r\n', "utf-8"
    )
    assert read_names(path, "morph") == ["The Flash", "Doe, Jo"]
    path.write_text("Note,Morph\nsure,The Flash\n,Maestro\n")
    assert read_names(path, "morph") == ["The Flash", "Maestro"]
    for separator in "\t,;":
        path.write_text(f"The Flash{separator}Wade\n")
        with pytest.raises(spacy_deepnl.InputError, match=r":1: .*one morph a line"):
            read_names(path, "morph")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_a_list_may_be_utf8_whatever_the_corpus_is(tmp_path, encoding):
    (tmp_path / "names.txt").write_text("小李子\n闪电侠\n", encoding)
    assert read_names(tmp_path / "names.txt", "morph", "gb18030") == [
        "小李子",
        "闪电侠",
    ]


def test_annotate_writes_morphs_in_each_format(nlp, pipe, tmp_path):
    pipe.confirm("Big Z", "<b>Z | Z</b>")
    nlp.to_disk(tmp_path)

    def output(format):
        return deepnl("annotate", tmp_path, "--format", format, stdin="Hi Big Z").stdout

    assert json.loads(output("jsonl"))["morphs"] == [
        {
            "start": 3,
            "end": 8,
            "text": "Big Z",
            "target": "<b>Z | Z</b>",
            "confidence": 1,
        }
    ]
    assert "<b>Z | Z</b>" in output("csv")
    assert "MorphTarget=<b>Z_Z</b>|MorphRange=3:8|" in output("conllu")
    assert "= &lt;b&gt;Z | Z&lt;/b&gt; 100%" in output("html")
