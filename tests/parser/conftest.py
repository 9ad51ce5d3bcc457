import random

import pytest
import spacy

from spacy_deepnl import train

NOUNS = ["cats", "dogs", "books", "letters", "birds"]
VERBS = ["saw", "liked", "found"]


def make_tree(rng):
    """Rows of word, UPOS, head and label. A third of the trees have crossing arcs."""
    subject, verb, thing, other = (
        *rng.choices(NOUNS, k=1),
        rng.choice(VERBS),
        *rng.choices(NOUNS, k=2),
    )
    rows = [
        ("The", "DET", 2, "det"),
        (subject, "NOUN", 3, "nsubj"),
        (verb, "VERB", 0, "root"),
        ("the", "DET", 5, "det"),
        (thing, "NOUN", 3, "obj"),
    ]
    rows += rng.choice(
        [
            [],
            [("in", "ADP", 7, "case"), ("Rome", "PROPN", 3, "obl")],
            [
                ("today", "ADV", 3, "advmod"),
                ("with", "ADP", 8, "case"),
                (other, "NOUN", 5, "nmod"),
            ],
        ]
    )
    return [*rows, (".", "PUNCT", 3, "punct")]


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    rng = random.Random(0)
    lines = []
    for _ in range(60):
        for i, (word, pos, head, label) in enumerate(make_tree(rng), 1):
            lines.append(f"{i}\t{word}\t_\t{pos}\t{pos[0]}\t_\t{head}\t{label}\t_\t_")
        lines.append("")
    path = tmp_path_factory.mktemp("trees") / "trees.conllu"
    path.write_text("\n".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def briefly():
    return {"training.max_steps": 120, "training.batcher.size": 100}


@pytest.fixture(scope="session")
def parser_folder(treebank, briefly):
    folder = treebank.with_name("model")
    train("parser", treebank, dev=treebank, output=folder, overrides=briefly)
    return folder


@pytest.fixture
def nlp(parser_folder):
    return spacy.load(parser_folder)


@pytest.fixture(scope="session")
def tree():
    return lambda doc: [(t.head.i, t.dep_, t.is_sent_start) for t in doc]
