from pathlib import Path

import pandas as pd
import pytest
import spacy

from spacy_deepnl import InputError, evaluate
from spacy_deepnl.vectors.files import read_vectors

VECTORS = "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nNew York -1 -1 0\n"
# The cosines are 0.71, 0.5, 0 and 0: ranks 4, 3, 1.5 and 1.5 against 3, 4, 2 and 1.
PAIRS = [
    ("Man", "king", 7.5),
    ("king", "queen", 10.0),
    ("man", "woman", 2.25),
    ("man", "queen", 1.0),
    ("man", "absent", 5.0),
]
SPEARMAN = 3.5 / (5 * 4.5) ** 0.5
QUESTIONS = """\
: royal
man king woman Queen
king man queen woman
man king absent queen
: other words
man king woman king
: unknown
a b c d
"""


def lines(pattern):
    return "".join(pattern.format(*pair) + "\n" for pair in PAIRS)


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "vectors.txt").write_text(VECTORS)
    return tmp_path / "vectors.txt"


@pytest.fixture(params=["file", "pipeline"])
def score(request, vectors, tmp_path):
    """With a pipeline, the test file must also be told from gold data."""
    source = vectors
    if request.param == "pipeline":
        source = spacy.blank("xx")
        table = read_vectors(str(vectors))
        for key, vector in table.items():
            source.vocab.set_vector(table.strings[key], vector)

    def score(text, **options):
        (tmp_path / "test.txt").write_bytes(text.encode())
        return evaluate(source, tmp_path / "test.txt", **options)

    return score


@pytest.mark.parametrize(
    "text",
    [
        lines("{}\t{}\t{}"),
        lines("{}  {} {}\r"),
        lines("{}-n {}-v {:f}"),
        lines("{}\t{}\t{}").replace(".", ","),
        lines("{} {} {}").replace(".", ","),
        "Ratings, 2024;;\n;;\nleft;right;rating\n"
        + lines("{};{};{}").replace(".", ","),
        "# Word 1\tWord 2\tHuman (mean)\n\n" + lines("{}\t{}\t{}\n"),
        "Word 1,Word 2,Human (mean),1,2\n" + lines("{},{},{},9,8"),
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\n" + lines("{}\t{}\tN\t{}\t2.5"),
        "Word 1, Word 2, Human (mean)\n" + lines("{}, {}, {}"),
        ",a,b,raters,score\n" + lines('0,"{}","{}",3,{}'),
    ],
)
def test_similarity_layouts(score, text):
    (row,) = score(text)
    assert row["score"] == pytest.approx(SPEARMAN)
    assert (row["metric"], row["covered"], row["coverage"]) == ("spearman", 4, 0.8)


def test_the_score_column_can_be_named(score):
    text = "a,b,score,other\n" + lines("{0},{1},{2},-{2}")
    for column in ("Other", 4):
        assert score(text, label_column=column)[0]["score"] == pytest.approx(-SPEARMAN)


def test_words_with_spaces_and_too_few_pairs(score):
    (row,) = score("New York\tman\t1\nking\tabsent\t2\n")
    assert (row["score"], row["covered"]) == (None, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("{} {} {}") + "man king\n", ":6: found 'man king'"),
        ("man,king,\n" + lines("{},{},{}"), ":1: .*a score such as"),
        ("man,king,#DIV/0!\n" + lines("{},{},{}"), ":1: .*a score such as"),
        ("man king n/a\n" + lines("{} {} {}"), ":1: .*a score such as"),
        (lines("{},{},{}").replace(".", ","), ":1: found 7 and 5"),
        ("a;b;987\nc;d;1,234\n", ":2: .*decimals or thousands"),
        (QUESTIONS + "a b c\n", ":9: .*expected four words"),
    ],
)
def test_faulty_tests(score, text, message):
    with pytest.raises(InputError, match=message):
        score(text)


@pytest.mark.parametrize(
    "text",
    [
        QUESTIONS,
        "My test\n\n# a note\n" + QUESTIONS.replace("\n", " \r\n"),
        "".join(
            f"{line},,,\n" if ":" in line else line.replace(" ", ",") + "\n"
            for line in QUESTIONS.splitlines()
        ),
    ],
)
def test_analogies(score, text):
    table = pd.DataFrame(score(text)).fillna({"label": "all", "score": -1}).round(2)
    assert table[["label", "score", "covered", "support"]].values.tolist() == [
        ["all", 0.67, 3, 5],
        ["royal", 1, 2, 3],
        ["other words", 0, 1, 1],
        ["unknown", -1, 0, 1],
    ]


def test_analogies_without_sections(score):
    (row,) = score("Title\nw1,w2,w3,w4\nman,king,woman,queen\n", task="analogy")
    assert (row["score"], row["support"]) == (1, 1)


def test_python_objects(vectors):
    for test in (iter(PAIRS), pd.DataFrame(PAIRS)):
        assert evaluate(vectors, test)[0]["score"] == pytest.approx(SPEARMAN)
    assert evaluate(vectors, [("man", "king", "woman", "queen")])[0]["score"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "Ada NNP 1\nleft VBD 0\nRome NNP 1\n",
        "Ada np 1\nleft vbd 0\n\n" * 10,
        "1 Ada NNP\n2 left VBD\n",
        ": : O O\nAda NNP B-NP B-PER\nleft VBD B-VP O\n",
    ],
)
def test_gold_files_that_look_alike(trained, tmp_path, text):
    (tmp_path / "gold.txt").write_text(text)
    assert evaluate(trained, tmp_path / "gold.txt")[0]["task"] == "tag"


def test_a_source_and_a_test_that_do_not_fit(vectors, trained, dev_file):
    with pytest.raises(InputError, match="found no vectors"):
        evaluate(trained, PAIRS)
    with pytest.raises(InputError, match="expected two words and a score"):
        evaluate(vectors, dev_file)
    with pytest.raises(InputError, match="vectors alone"):
        evaluate(vectors, dev_file, task="ner")


def test_the_manuals_example_runs(vectors, monkeypatch):
    page = Path(__file__).parents[2] / "docs" / "using-vectors.md"
    example = page.read_text("utf-8").split("```python")[1].split("```")[0]
    monkeypatch.chdir(vectors.parent)
    names = {}
    exec(example.replace("vectors.bin", vectors.name), names)
    assert names["vectors"].analogy("man", "king", "woman")[0]["word"] == "queen"
