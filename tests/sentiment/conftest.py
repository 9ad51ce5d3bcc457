import csv
import random

import pytest
import spacy
from spacy.training import Example
from thinc.api import fix_random_seed

import spacy_deepnl
from spacy_deepnl.layers.optimizers import AdaGrad

WORDS = {
    "positive": ["good", "great", "lovely", "superb", "fine", "nice", "tasty", "fun"],
    "negative": ["bad", "awful", "dire", "poor", "nasty", "dull", "vile", "grim"],
    "neutral": ["here", "open", "closed", "nearby"],
}
THINGS = ["film", "room", "meal", "book", "trip", "show"]
OPPOSITE = {"positive": "negative", "negative": "positive", "neutral": "neutral"}


def make_records(count, classes=("positive", "negative"), negated=0.2, seed=0):
    """The first word of each class is never negated."""
    rng = random.Random(seed)
    records = []
    for i in range(count):
        label = classes[i % len(classes)]
        is_negated = rng.random() < negated
        word = rng.choice(WORDS[OPPOSITE[label]][1:] if is_negated else WORDS[label])
        degree = rng.choice(["", "", "very ", "so "])
        text = f"The {rng.choice(THINGS)} was {'not ' * is_negated}{degree}{word} ."
        records.append({"text": text, "label": label})
    return records


@pytest.fixture(scope="session")
def records():
    return make_records


@pytest.fixture(scope="session")
def words():
    return WORDS


@pytest.fixture(scope="session")
def write_csv():
    def write(path, records, **dialect):
        with path.open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, list(records[0]), **dialect)
            table.writeheader()
            table.writerows(records)
        return path

    return write


@pytest.fixture(scope="session")
def quick_train():
    def train(data, overrides=(), **options):
        settings = {
            "training.max_steps": 25,
            "initialize.components.sentiment.method": None,
            **dict(overrides),
        }
        if options.get("resume"):
            del settings["initialize.components.sentiment.method"]
        return spacy_deepnl.train("sentiment", data, overrides=settings, **options)

    return train


@pytest.fixture(scope="session")
def examples_of():
    def examples(nlp, records, prefix=""):
        classes = {record["label"] for record in records}
        return [
            Example.from_dict(
                nlp.make_doc(record["text"]),
                {"cats": {prefix + c: c == record["label"] for c in classes}},
            )
            for record in records
        ]

    return examples


@pytest.fixture(scope="session")
def sentiment_folder(tmp_path_factory, examples_of):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("deepnl_sentiment", "sentiment")
    examples = examples_of(nlp, make_records(600))
    nlp.initialize(lambda: examples)
    optimizer = AdaGrad(0.2, eps=0.02)
    for start in [*range(0, 600, 50)] * 15:
        pipe.update(examples[start : start + 50], sgd=optimizer, drop=0.1)
    folder = tmp_path_factory.mktemp("sentiment")
    nlp.to_disk(folder)
    return folder


@pytest.fixture
def nlp(sentiment_folder):
    return spacy.load(sentiment_folder)


@pytest.fixture(scope="session")
def all_values():
    """Every number that the component sets on a Doc, to compare approximately."""

    def values(doc):
        found = [*doc.cats.values(), doc[:]._.polarity, *doc._.sentiment_vector]
        return found + [x for t in doc for x in (t._.polarity, t._.sentiment_vector[0])]

    return lambda docs: [float(x) for doc in docs for x in values(doc)]
