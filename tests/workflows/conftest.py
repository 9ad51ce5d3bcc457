import random

import pytest
import spacy
from spacy.training import Example

from spacy_deepnl import train

PEOPLE = ["Ada", "Grace Hopper", "Alan", "Emmy Noether", "Kurt", "Mary"]
PLACES = ["Rome", "New York", "Paris", "Oslo", "Lima"]
VERBS = ["visited", "left", "praised"]


def make_sentences(count, seed):
    """Sentences as rows of word, UPOS, XPOS and entity tag."""
    rng = random.Random(seed)

    def name(names, label):
        words = rng.choice(names).split()
        return [
            (word, "PROPN", "NNP", f"{'I' if i else 'B'}-{label}")
            for i, word in enumerate(words)
        ]

    return [
        [
            *name(PEOPLE, "PER"),
            (rng.choice(VERBS), "VERB", "VBD", "O"),
            *name(PLACES, "LOC"),
            (".", "PUNCT", ".", "O"),
        ]
        for _ in range(count)
    ]


def write_conllu(path, sentences, document_length=4):
    lines = []
    for number, rows in enumerate(sentences):
        if number % document_length == 0:
            lines.append("# newdoc")
        for i, (word, pos, tag, entity) in enumerate(rows, 1):
            lines.append(f"{i}\t{word}\t_\t{pos}\t{tag}\t_\t_\t_\t_\tNER={entity}")
        lines.append("")
    path.write_text("\n".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Its name has all that a config file could trip on."""
    return tmp_path_factory.mktemp("data") / 'it\'s "my" $HOME'


@pytest.fixture(scope="session")
def train_file(folder):
    folder.mkdir()
    return write_conllu(folder / "train.conllu", make_sentences(80, seed=0))


@pytest.fixture(scope="session")
def dev_file(train_file):
    return write_conllu(train_file.with_name("dev.conllu"), make_sentences(12, seed=1))


@pytest.fixture(scope="session")
def vectors_file(train_file):
    path = train_file.with_name("vectors.txt")
    path.write_text("ada 1 0 0\nalan 1 0.1 0\nrome 0 1 0\nparis 0 1 0.1\n")
    return path


@pytest.fixture(scope="session")
def gazetteer_file(train_file):
    path = train_file.with_name("places.txt")
    path.write_text("\n".join(PLACES))
    return path


@pytest.fixture(scope="session")
def quick():
    """Overrides under which the small corpus is learned."""
    return {
        "training.max_epochs": 0,
        "training.max_steps": 30,
        "training.eval_frequency": 15,
    }


@pytest.fixture(scope="session")
def one_step():
    return {"training.max_steps": 1}


@pytest.fixture(scope="session")
def ner_folder(folder, train_file, dev_file, quick):
    train("ner", train_file, dev=dev_file, output=folder / "ner", overrides=quick)
    return folder / "ner"


@pytest.fixture(scope="session")
def nlp(ner_folder, train_file, dev_file, quick):
    """A trained recogniser and tagger."""
    return train("tag", train_file, dev=dev_file, base=ner_folder, overrides=quick)


@pytest.fixture(scope="session")
def stock_folder(folder, train_file):
    """spaCy's own components, a changed tokenizer, vectors and a disabled senter."""
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    nlp.vocab.set_vector("Rome", nlp.vocab.vectors.data.dtype.type([1, 2, 3]))
    for name in ("tagger", "senter", "attribute_ruler", "ner"):
        nlp.add_pipe(name)
    gold = {"tags": ["OLD", "OLD"], "entities": ["U-GPE", "O"]}
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("Rome fell"), gold)])
    nlp.get_pipe("attribute_ruler").add([[{"TAG": "VBD"}]], {"POS": "AUX"})
    nlp.disable_pipe("senter")
    nlp.meta["license"] = "CC BY-SA 4.0"
    nlp.to_disk(folder / "stock")
    return folder / "stock"


@pytest.fixture
def ruler():
    """A pipeline whose every answer is known."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    tags = nlp.add_pipe("attribute_ruler")
    tags.add([[{"IS_TITLE": True}]], {"TAG": "NNP"})
    tags.add([[{"IS_TITLE": False}]], {"TAG": "X"})
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PER", "pattern": "Ada"}, {"label": "LOC", "pattern": "New York"}]
    )
    return nlp
