"""The Python examples in the manual run as they are written."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_examples(page):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S
    )
    assert examples
    names = {}
    for example in examples:
        exec(example, names)
    return names


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/explorers.md",
        "docs/vectors.md",
        *(f"components/{n}/README.md" for n in ("tagger", "lemmatizer", "ner")),
    ],
)
def test_the_examples_run(page):
    run_examples(page)


@pytest.mark.parametrize("page", ["api", "migrating", "scaling"])
def test_the_examples_that_write_files_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(f"docs/{page}.md")


def test_the_example_feature_reaches_the_model(train_file, tmp_path, monkeypatch):
    shutil.copy(train_file, tmp_path / "train.conllu")
    monkeypatch.chdir(tmp_path)
    nlp = run_examples("docs/model.md")["nlp"]
    features = nlp.config["components"]["tagger"]["model"]["tok2vec"]["features"]
    assert {"vowels", "word"} <= features.keys()
    assert [token.tag_ for token in nlp("Ada left Rome")] == ["NNP", "VBD", "NNP"]
