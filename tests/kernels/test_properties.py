"""Seeded random shapes, empty batches and extreme values. `.ci/checked-kernels` runs
these with every read and write checked."""

import json

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_deepnl import kernels
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokenizer import CHARACTERS_BEFORE_CACHING
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.render.values import json_bytes
from spacy_deepnl.vectors.methods import learn_vectors
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.workflows.pipelines import blank_pipeline


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None
    )


PIECES = [" ", " ", "\n\n", "\t", "\0", "not", "red tape", "Ada", "'s", ".", "x" * 300]
TEXTS = st.lists(
    st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8"), max_size=4),
    max_size=20,
).map("".join)
# Around the widths of each instruction set's vectors.
SIZES = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 65])


@pytest.fixture(scope="module")
def english():
    return spacy.blank("en")


@pytest.fixture(scope="module")
def starter():
    return spacy.load("spacy_deepnl")


@pytest.fixture(scope="module")
def caching():
    tokenizer = blank_pipeline("en", caching=True).tokenizer
    tokenizer("a " * CHARACTERS_BEFORE_CACHING)
    return tokenizer


@seeded(150)
@given(text=TEXTS)
def test_tokens_are_spacys(english, caching, text):
    attrs = ["ORTH", "NORM", "SPACY"]
    assert np.array_equal(caching(text).to_array(attrs), english(text).to_array(attrs))


@seeded(60)
@given(texts=st.lists(TEXTS, max_size=4))
def test_the_starter_gives_the_same_in_a_batch_as_alone(starter, texts):
    for text, batched in zip(texts, starter.pipe(texts), strict=True):
        alone, batched = starter(text).to_json(), batched.to_json()
        assert batched.pop("cats", {}) == pytest.approx(alone.pop("cats", {}), abs=1e-5)
        assert batched == alone


@seeded(60)
@given(
    size=SIZES,
    lengths=st.lists(st.integers(0, 9), max_size=4),
    scale=st.sampled_from([0, 1e-30, 1, 50, 1e6, 1e30]),
)
def test_a_chain_finds_the_best_path(size, lengths, scale):
    rng = np.random.default_rng([size, *lengths])
    transitions = rng.normal(size=(size + 1, size + 1)).astype("float32")
    scores = (scale * rng.normal(size=(sum(lengths), size))).astype("float32")
    bounds = np.cumsum([0, *lengths], dtype="int32")
    labels = kernels.Chain(transitions).viterbi(scores, bounds)
    for start, length in zip(bounds, lengths, strict=False):
        best, total, last = transitions[-1, :-1].astype(float), 0.0, -1
        for t in range(start, start + length):
            ending = best + scores[t]
            best = (ending[:, None] + transitions[:-1, :-1]).max(axis=0)
            total += float(transitions[last, labels[t]]) + float(scores[t, labels[t]])
            last = labels[t]
        if length:
            expected = (ending + transitions[:-1, -1]).max()
            found = total + transitions[last, -1]
            assert found == pytest.approx(expected, rel=1e-5, abs=1e-4 + 1e-5 * scale)


@seeded(15)
@given(
    width=SIZES,
    embedding_width=SIZES,
    window=st.integers(1, 4),
    labels=SIZES,
    texts=st.lists(TEXTS, max_size=3),
)
def test_a_recogniser_of_any_shape(
    english, width, embedding_width, window, labels, texts
):
    fix_random_seed(0)
    encoder = {"width": width, "embedding_width": embedding_width, "window": window}
    ner = english.create_pipe("deepnl_ner", config={"model": {"tok2vec": encoder}})
    words, ents = zip(*((f"w{i}", f"B-L{i}") for i in range(labels)), strict=True)
    gold = Doc(english.vocab, words, ents=list(ents))
    examples = [Example(Doc(english.vocab, words), gold)]
    ner.initialize(lambda: examples)
    assert np.isfinite(ner.update(examples, sgd=english.create_optimizer())[ner.name])
    for doc in ner.pipe(map(english.make_doc, [gold.text, *texts])):
        assert all(0 <= ent._.confidence <= 1 for ent in doc.ents)


@seeded(25)
@given(
    method=st.sampled_from(["skipgram", "cbow", "ranking"]),
    dim=SIZES,
    window=st.sampled_from([1, 2, 6, 40]),
    negative=st.sampled_from([1, 5, 6, 13]),
    lines=st.lists(st.lists(st.sampled_from("abcdefg"), max_size=50), max_size=5),
)
def test_vectors_of_any_shape_stay_finite(
    english, method, dim, window, negative, lines
):
    corpus = TokenCorpus(PassageReader().read([list("abcab"), *lines]), english)
    numbers = {"dim": dim, "window": window, "negative": negative, "epochs": 2}
    chosen = Settings(**numbers, min_count=1, sample=0, threads=1)
    table, _ = learn_vectors(corpus, method, chosen, None, lambda *_: None)
    assert table.data.shape == (len(corpus.words) - 1, dim)
    assert np.isfinite(table.data).all()


@seeded(60)
@given(
    table=arrays(
        "float32",
        st.tuples(st.integers(0, 3), SIZES),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    )
)
def test_any_float_is_written_exactly(table):
    lines = bytes(kernels.format_rows([b"key"] * len(table), table)).splitlines()
    written = [line.split()[1:] for line in lines]
    assert np.array_equal(np.array(written, "float32").reshape(table.shape), table)


ANY_TEXT = st.text(
    st.characters(exclude_categories=()) | st.characters(max_codepoint=92)
)
ROUNDED = st.floats(-2e6, 2e6).map(lambda value: round(value, 4))
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | ROUNDED | ANY_TEXT


@seeded(200)
@given(
    value=st.recursive(
        LEAVES,
        lambda inner: (
            st.lists(inner) | st.dictionaries(ANY_TEXT | st.integers(), inner)
        ),
        max_leaves=12,
    )
)
def test_json_is_the_standard_encoders(value):
    value = [value, [i / 1e4 for i in range(-30, 30)], "\0" * 3000, -0.0]
    expected = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    assert json_bytes(value) == expected.encode(errors="backslashreplace")
