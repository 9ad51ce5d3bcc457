import json

import pytest


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("man 1 0 0\nwoman 0 1 0\nking 1 0 1\n=queen 0 1 1\n")
    return path


def cells(result):
    assert result.exit_code == 0, result.output
    return [line.split() for line in result.stdout.splitlines() if line.strip("- ")]


def test_neighbours(deepnl, vectors):
    assert cells(deepnl("neighbours", vectors, "Man", "woman", "-k", 1)) == [
        ["Man", "Similarity"],
        ["king", "0.707"],
        ["woman", "Similarity"],
        ["=queen", "0.707"],
    ]
    result = deepnl("neighbours", vectors, "absent")
    assert result.exit_code == 1
    assert "no vector for 'absent'" in result.stderr


def test_analogy(deepnl, vectors):
    result = deepnl(
        "neighbours", vectors, "--analogy", "man", "king", "woman", "--json"
    )
    (row,) = json.loads(result.stdout)
    assert (row["query"], row["word"]) == ("man : king :: woman : ?", "=queen")
    assert deepnl("neighbours", vectors, "--analogy", "man").exit_code == 2


def test_clusters(deepnl, vectors, tmp_path):
    output = tmp_path / "clusters.tsv"
    result = deepnl("clusters", vectors, "-k", 2, "-o", output)
    assert cells(result)[1:] == [
        ["0", "2", "man", "king"],
        ["1", "2", "woman", "=queen"],
    ]
    rows = [line.split("\t")[:2] for line in output.read_text().splitlines()]
    assert (rows[0], rows[-1]) == (["word", "cluster"], ["'=queen", "1"])
    assert ".csv, .tsv" in deepnl("clusters", vectors, "-o", "a.xlsx").stderr


def test_evaluate(deepnl, vectors, tmp_path):
    questions = tmp_path / "questions.txt"
    questions.write_text(": royal\nman king woman =queen\nman king a b\n")
    pairs = "man king 9\nman woman 1\n"
    assert cells(deepnl("evaluate", vectors, "-", questions, stdin=pairs)) == [
        ["Similarity", "Spearman", "Pairs", "Coverage"],
        ["-", "1.000", "2", "of", "2", "100.0%"],
        ["questions.txt", "Accuracy", "Questions", "Coverage"],
        ["royal", "100.00%", "1", "of", "2", "50.0%"],
        ["(all)", "100.00%", "1", "of", "2", "50.0%"],
    ]
