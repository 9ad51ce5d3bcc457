import numpy as np
import pandas as pd
import pytest
import spacy
from spacy.vectors import Vectors

from spacy_deepnl import InputError, WordVectors
from spacy_deepnl.vectors.files import read_vectors, write_vectors
from spacy_deepnl.vectors.table import row_names


def make_nlp(rows):
    """rows: The keys of each row, separated by spaces, and its vector."""
    nlp = spacy.blank("xx")
    nlp.vocab.vectors = Vectors(data=np.array([*rows.values()], "f"))
    for row, keys in enumerate(rows):
        for key in keys.split():
            nlp.vocab.vectors.add(nlp.vocab.strings.add(key), row=row)
    return nlp


@pytest.fixture
def nlp():
    return make_nlp(
        {
            "": [1, 0, 0],
            "PARIS Paris paris": [2, 0, 0],
            "Rome roma": [3, 4, 0],
            "US": [0, 1, 0],
            "us": [-1, 0, 0],
            "void": [0, 0, 0],
        }
    )


def pairs(rows):
    return [(row["word"], round(row["similarity"], 3)) for row in rows]


def test_row_names(nlp):
    assert row_names(nlp.vocab.vectors) == ["", "paris", "Rome", "US", "us", "void"]


def test_every_kind_of_source(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    file = tmp_path / "a.bin"
    write_vectors(file, row_names(nlp.vocab.vectors)[1:], nlp.vocab.vectors.data[1:])
    expected = [("Rome", 0.6), ("US", 0), ("void", 0), ("us", -1)]
    for source in (nlp, nlp.vocab.vectors, tmp_path, file, read_vectors(str(file))):
        assert pairs(WordVectors(source).neighbours("Paris")) == expected


def test_lookup(nlp):
    vectors = WordVectors(nlp)
    assert (len(vectors), "pARIS" in vectors, "rome" in vectors) == (5, True, False)
    assert vectors.similarity("US", "ROMA") == pytest.approx(0.8)
    assert vectors.similarity("Us", [3, 4, 0]) == pytest.approx(-0.6)
    assert pairs(vectors.neighbours([5, 0, 0], 2)) == [("paris", 1), ("Rome", 0.6)]
    assert nlp.vocab.vectors.data[1].tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: v.neighbours("Oslo"), "no vector for 'Oslo'"),
        (lambda v: v.analogy("us", "US", "\udce9"), "no vector for"),
        (lambda v: v.neighbours([1, 2]), "vector of 3 finite"),
        (lambda v: v.neighbours(["us", "US"]), "expected a word or"),
        (lambda v: v.neighbours("us", 0), "k 0, expected 1 or more"),
        (lambda v: v.clusters(6), "6 clusters of 5 words"),
        (lambda v: WordVectors(spacy.blank("xx")), "no vectors"),
        (lambda v: WordVectors(Vectors(data=np.eye(1), keys=[7**9])), "`strings`"),
    ],
)
def test_bad_queries(nlp, call, message):
    with pytest.raises(InputError, match=message):
        call(WordVectors(nlp))


def test_analogies_match_the_formula():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(5000, 8))
    vectors = WordVectors(make_nlp({f"w{i}": row for i, row in enumerate(table)}))
    units = table / np.linalg.norm(table, axis=1, keepdims=True)
    rows = rng.choice([*range(10), *range(4990, 5000)], (3000, 3))
    scores = (units[rows[:, 1]] - units[rows[:, 0]] + units[rows[:, 2]]) @ units.T
    np.put_along_axis(scores, rows, -np.inf, axis=1)
    questions = [[f"w{i}" for i in row] for row in np.c_[rows, scores.argmax(axis=1)]]
    assert all(vectors.check_analogies(questions))
    for *words, answer in questions[:20]:
        assert vectors.analogy(*words, k=1)[0]["word"] == answer
        others = [[*words, words[1]], [*words, "absent"]]
        assert vectors.check_analogies(others) == [False, None]


def test_answers_to_analogies_ignore_case():
    rows = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [1, 1, 1]}
    vectors = WordVectors(make_nlp(rows | {"King": [0, 1, 0.7], "Queen": [0, 1, 1]}))
    assert vectors.check_analogies([["man", "king", "woman", "queen"]]) == [True]


def test_clusters_find_directions_whatever_the_lengths():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 6
    table = np.eye(6)[truth] + rng.normal(0, 0.05, (600, 6))
    table *= rng.uniform(0.1, 10, (600, 1))
    vectors = WordVectors(make_nlp({f"w{i}": row for i, row in enumerate(table)}))
    found = pd.DataFrame(vectors.clusters(6))
    assert found["cluster"].tolist() == truth.tolist()
    assert found["similarity"].between(0.95, 1).all()
    assert [row["word"] for row in vectors.clusters(2, limit=3)] == ["w0", "w1", "w2"]
    assert (
        vectors.clusters(seed=1) == vectors.clusters(60, seed=1) != vectors.clusters()
    )


def test_more_clusters_than_directions():
    vectors = WordVectors(make_nlp({"a": [1, 0], "b": [2, 0], "c": [0, 1]}))
    assert [row["cluster"] for row in vectors.clusters(3)] == [0, 0, 1]
