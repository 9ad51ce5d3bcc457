import random

import pytest
import spacy

import spacy_deepnl

TOPICS = [
    ["money", "loan", "credit", "account", "deposit", "cash", "bank"],
    ["river", "water", "shore", "fish", "boat", "mud", "bank"],
    ["music", "guitar", "song", "band", "drum", "choir"],
    ["garden", "rose", "seed", "soil", "spade", "hedge"],
]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Each line keeps to one topic, and only "bank" belongs to two."""
    rng = random.Random(0)
    lines = [" ".join(rng.choices([*TOPICS[i % 4], "the"], k=9)) for i in range(1600)]
    path = tmp_path_factory.mktemp("senses") / "corpus.txt"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def quick():
    return {"method": "senses", "dim": 12, "epochs": 3, "sample": 0, "threads": 1}


@pytest.fixture(scope="session")
def saved(corpus, quick):
    spacy_deepnl.train_vectors(corpus, corpus.with_name("model"), **quick)
    return corpus.with_name("model")


@pytest.fixture
def nlp(saved):
    return spacy.load(saved)


@pytest.fixture(scope="session")
def lessons():
    return {
        "finance": ["The bank gave a loan.", "cash in a Bank account"],
        "land": ["a boat by the river bank", "mud on the <b>banks</b>"],
    }
