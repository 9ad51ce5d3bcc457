import random

import pytest
import spacy
from spacy.tokens import Span

from spacy_deepnl import find_idioms

TOPICS = {
    "paint": "brush canvas colour shade pigment easel red blue green pink",
    "craft": "glue scissors paper roll sticky cut tape ribbon string cord",
    "office": "permit official form delay ministry licence clerk stamp rule queue",
    "fruit": "sweet ripe orchard pip peel apple pear plum juice pulp",
    "travel": "flight tourist visit airport subway museum taxi hotels trip map",
}
# Each phrase is used in one topic. Only "red tape" is away from its words' own.
PHRASES = {
    "office": ["red tape", "red tape", "red tapes"],
    "fruit": ["apple juice", "apple juice", "pip of the plum"],
    "travel": ["New York"],
    "craft": ["sticky paper"],
    "paint": ["pink shade"],
}


@pytest.fixture(scope="session")
def lines():
    rng = random.Random(0)
    made = []
    for _ in range(1500):
        topic = rng.choice(list(TOPICS))
        words = rng.choices(TOPICS[topic].split(), k=8)
        if rng.random() < 0.4:
            words.insert(4, rng.choice(PHRASES[topic]))
        made.append(" , ".join(words) if rng.random() < 0.9 else " ".join(words))
    return made


@pytest.fixture(scope="session")
def find():
    def find(corpus, *arguments, **options):
        small = {"dim": 16, "epochs": 10, "threads": 1, "min_count": 15}
        return find_idioms(corpus, *arguments, **small | options)

    return find


@pytest.fixture(scope="session")
def found(find, lines, tmp_path_factory):
    """The folder of a pipeline that was discovered in `lines`."""
    folder = tmp_path_factory.mktemp("idioms") / "found"
    find(lines, folder)
    return folder


@pytest.fixture(scope="session")
def merger():
    def make(idioms, lang="en", **config):
        nlp = spacy.blank(lang)
        nlp.add_pipe("deepnl_idiom_merger", "idioms", config=config).add_idioms(idioms)
        return nlp

    return make


@pytest.fixture(scope="session")
def marked():
    return lambda doc: [(span.text, span.id_) for span in doc.spans["idioms"]]


@pytest.fixture(scope="session")
def gold_docs():
    """Uses of one idiom, of which only the figurative are marked."""

    def make(nlp):
        docs = []
        for subject in ("Ann", "She", "The spy", "A friend", "Nobody"):
            for ending in (
                "about the plan",
                "to the police",
                "on the floor",
                "in the pan",
            ):
                doc = nlp.make_doc(f"{subject} spilled the beans {ending}")
                span = Span(doc, len(doc) - 6, len(doc) - 3, span_id="spill the beans")
                is_figurative = ending.startswith(("about", "to"))
                doc.spans["idioms"] = [span] * is_figurative
                docs.append(doc)
        return docs

    return make
