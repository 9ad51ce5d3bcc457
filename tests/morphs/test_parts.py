"""Names in text, time slots and the autoencoder, each against a plain reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_deepnl.corpus import names
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.layers.autoencoder import ContextAutoencoder, reconstruction_loss
from spacy_deepnl.morphs.times import Stretches
from spacy_deepnl.workflows.pipelines import blank_pipeline

quickly = settings(max_examples=60, derandomize=True, deadline=None)
CHINESE = blank_pipeline("zh")


def recut(records, listed):
    corpus = TokenCorpus(PassageReader().read(records), CHINESE)
    names.keep_whole(corpus, listed, CHINESE)
    ids = corpus.ids.read()
    assert corpus.ends.read().tolist() == np.flatnonzero(ids == 0).tolist()
    assert (
        corpus.counts[1:].tolist()
        == np.bincount(ids, minlength=len(corpus.words))[1:].tolist()
    )
    return "|".join(corpus.words[i] for i in ids)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("the flash , The Flash Gordon", "the flash|,|The Flash Gordon"),
        ("T - Mac or T-Mac/KD", "T-Mac|or|T-Mac|/|KD"),
        ("KDs 2KD The Flashy", "KDs|2KD|The|Flashy"),
        ("刘玄 德曰 玄德玄德", "刘|玄德|曰|玄德|玄德"),
        ("去 M 记 AM 记", "去|M记|AM|记"),
    ],
)
def test_names_become_single_tokens(tokens, expected):
    listed = ["The Flash", "The Flash Gordon", "T-Mac", "KD", "玄德", "M记", "[^\\]"]
    assert recut([tokens.split()], listed) == f"{expected}|\n"


def test_no_name_crosses_records_or_is_lost_between_blocks(monkeypatch):
    monkeypatch.setattr(names, "BLOCK_TOKENS", 3)
    records = [["a", "Big"], ["Z", "b", "Big", "Z"]] * 2
    assert recut(records, ["Big Z"]) == "|".join(["a|Big|\n|Z|b|Big Z|\n"] * 2)


@quickly
@given(
    st.lists(st.text("aB玄德-İ", min_size=1, max_size=3), min_size=1, max_size=8),
    st.lists(st.text("ab玄德- İ", max_size=3), max_size=3),
)
def test_cutting_again_keeps_every_character(tokens, listed):
    cut = recut([tokens], [" ".join(name.split()) for name in listed])
    assert cut.replace("|", "").replace(" ", "") == "".join(tokens) + "\n"


@quickly
@given(
    st.lists(st.integers(0, 40) | st.just(np.nan), min_size=1, max_size=6),
    st.lists(
        st.tuples(
            st.integers(0, 2), st.integers(0, 40) | st.just(np.nan), st.integers(2, 5)
        ),
        min_size=1,
    ),
)
def test_slots_match_comparing_every_pair_of_posts(times, posts):
    rows, moments, slots = np.array(posts, float).T
    uses = Stretches.cover(np.zeros(len(times), int), np.array(times, float), 0, 1, 4)
    reaches = Stretches.cover(rows.astype(int), moments, slots, 3)
    assert uses.meeting(0, reaches).tolist() == [
        any(not abs(t - m) > slot for t in times for r, m, slot in posts if r == row)
        for row in range(3)
    ]


@pytest.mark.parametrize(("context", "depth"), [(0, 1), (3, 1), (3, 3)])
def test_autoencoder_gradients(finite_differences, context, depth):
    np.random.seed(0)
    model = ContextAutoencoder(4, 5, context, depth=depth).initialize()
    inputs = tuple(np.random.randn(6, width).astype("f") for width in (5, context))

    def loss():
        return reconstruction_loss(inputs, model(inputs, True)[0], 0.5)[0]

    outputs, backprop = model.begin_update(inputs)
    assert model.predict(inputs)[0] == pytest.approx(outputs[0])
    backprop(reconstruction_loss(inputs, outputs, 0.5)[1])
    for name in model.param_names:
        expected = finite_differences(loss, model.get_param(name))
        assert model.get_grad(name) == pytest.approx(expected, abs=2e-3)
