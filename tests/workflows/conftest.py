import pytest
import spacy
from spacy.training import Example

from spacy_deepnl import train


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
