import os
import random
import sys

import numpy
import pytest
import spacy
from thinc.api import Adam, fix_random_seed, get_current_ops, set_current_ops
from thinc.compat import cupy, has_cupy_gpu

from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.gold import read_gold

PEOPLE = ["Ada", "Grace Hopper", "Alan", "Emmy Noether", "Kurt", "Mary"]
PLACES = ["Rome", "New York", "Paris", "Oslo", "Lima"]
VERBS = ["visited", "left", "praised"]


def pytest_configure():
    """The workers inherit this. Their BLAS threads would only fight for the cores."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
def read_examples(train_file):
    return lambda nlp: [make_example(doc, nlp) for doc in read_gold(train_file, nlp)]


@pytest.fixture(scope="session")
def fit():
    """Train on some examples, after initialising unless told not to."""

    def fit(nlp, examples, *, steps=25, initialize=True, **options):
        fix_random_seed(0)
        if initialize:
            nlp.initialize(lambda: examples)
        optimizer = Adam(0.005, use_averages=True)
        for _ in range(steps):
            nlp.update(examples[:32], sgd=optimizer, **options)
        return optimizer

    return fit


@pytest.fixture(scope="session")
def trained_folder(folder, read_examples, fit):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_tagger", "tagger")
    nlp.add_pipe("deepnl_tagger", "pos", config={"attr": "pos"})
    nlp.add_pipe("deepnl_ner", "ner")
    fit(nlp, read_examples(nlp), drop=0.1)
    nlp.to_disk(folder / "trained")
    return folder / "trained"


@pytest.fixture
def trained(trained_folder):
    """A tagger, a part-of-speech tagger and a recogniser that know the corpus."""
    return spacy.load(trained_folder)


@pytest.fixture(scope="session")
def annotations():
    """All that our components set on a Doc."""
    return lambda doc: (
        [(token.tag_, token.pos_) for token in doc],
        [(e.start, e.end, e.label_, e._.confidence) for e in doc.ents],
    )


@pytest.fixture
def gpu():
    """CuPy, or else a skip. Undoes any `require_gpu` afterwards."""
    if not has_cupy_gpu:
        pytest.skip("needs CuPy and an NVIDIA GPU")
    before = get_current_ops()
    yield cupy
    set_current_ops(before)


@pytest.fixture
def finite_differences():
    def gradient(loss, array, step=1e-2):
        """Of `loss()` with respect to an array that it reads."""
        result = numpy.zeros(array.shape)
        for index in numpy.ndindex(array.shape):
            value = array[index]
            array[index] = value + step
            above = loss()
            array[index] = value - step
            result[index] = (above - loss()) / (2 * step)
            array[index] = value
        return result

    return gradient


@pytest.fixture(scope="session")
def count_calls():
    """Measures work, since a test must not be timed."""

    def count(function, *arguments, **options):
        calls = 0

        def tick(*_):
            nonlocal calls
            calls += 1

        sys.setprofile(tick)
        try:
            function(*arguments, **options)
        finally:
            sys.setprofile(None)
        return calls

    return count
