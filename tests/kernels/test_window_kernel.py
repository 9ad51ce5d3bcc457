from itertools import pairwise

import numpy
import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

RELU, HARD_TANH = (0, numpy.inf), (-1, 1)


def random_weights(rng, inputs, units, labels, reach, limits):
    def normal(*shape):
        return rng.normal(size=shape).astype("f")

    return {
        "table": normal(20, inputs),
        "gain": normal(inputs),
        "shift": normal(inputs) / 4,
        "epsilon": 1e-8,
        "hidden": normal(2 * reach + 1, inputs, units) / inputs**0.5,
        "hidden_bias": normal(units),
        "low": limits[0],
        "high": limits[1],
        "output": normal(units, labels) / units**0.5,
        "output_bias": normal(labels),
    }


def reference(w, x, bounds):
    x = x - x.mean(axis=1, keepdims=True)
    x = x / numpy.sqrt(x.var(axis=1, keepdims=True) + w["epsilon"])
    x = x * w["gain"] + w["shift"]
    reach = len(w["hidden"]) // 2
    sums = []
    for start, stop in pairwise(bounds):
        padded = numpy.pad(x[start:stop], [(reach, reach), (0, 0)])
        sums.append(
            sum(padded[k : k + stop - start] @ W for k, W in enumerate(w["hidden"]))
        )
    hidden = (numpy.concatenate(sums) + w["hidden_bias"]).clip(w["low"], w["high"])
    return hidden @ w["output"] + w["output_bias"]


def score(backend, weights, rows, extra, slots, bounds):
    """Of texts whose word n is the sum of rows[n] of the table, and extra[n]."""

    def describe(vocab, texts, context):
        numbers = list(map(int, texts))
        return rows[numbers].astype("uint64"), None if extra is None else extra[numbers]

    vocab = Vocab()
    docs = [Doc(vocab, list(map(str, slots[a:b]))) for a, b in pairwise(bounds)]
    kernel, index = backend.WindowKernel(**weights), backend.KeyIndex(range(20))
    cache = backend.WordCache(kernel, index, backend.Speller([]), describe, 0)
    return cache.score(backend.Words(docs), None, 1)[:, : len(weights["output_bias"])]


@pytest.mark.parametrize("limits", [RELU, HARD_TANH])
@pytest.mark.parametrize(
    ("inputs", "units", "labels", "reach"),
    [(2, 1, 1, 1), (7, 33, 17, 1), (96, 192, 49, 2), (65, 301, 130, 5)],
)
def test_scores_match_floating_point(backend, inputs, units, labels, reach, limits):
    rng = numpy.random.default_rng(0)
    weights = random_weights(rng, inputs, units, labels, reach, limits)
    rows = rng.integers(20, size=(99, 3), dtype="i")
    extra = rng.normal(size=(99, inputs)).astype("f")
    slots = rng.integers(99, size=403, dtype="i")
    bounds = numpy.array([0, 1, 3, 50, 403], "i")
    expected = reference(
        weights, (weights["table"][rows].sum(1) + extra)[slots], bounds
    )
    error = score(backend, weights, rows, extra, slots, bounds) - expected
    assert abs(error).max() < 0.01 * max(expected.std(), 1) * reach


def test_a_table_of_bytes_scores_as_its_floats_do(backend):
    rng = numpy.random.default_rng(0)
    weights = random_weights(rng, 37, 33, 5, 1, RELU)
    levels = rng.integers(-127, 128, (20, 37), "int8")
    scales = rng.uniform(0, 0.02, (20, 1)).astype("f")
    rows, slots = rng.integers(20, size=(9, 3), dtype="i"), numpy.arange(9, dtype="i")
    bounds = numpy.array([0, 9], "i")
    expected = reference(weights, (levels * scales)[rows].sum(1), bounds)
    weights |= {"table": levels, "scales": scales}
    error = score(backend, weights, rows, None, slots, bounds) - expected
    assert abs(error).max() < 0.01


def test_the_worst_case_does_not_overflow(backend):
    """Every word points along every unit's weights, and every unit the same way."""
    weights = random_weights(numpy.random.default_rng(0), 64, 256, 2, 2, RELU)
    direction = numpy.tile(numpy.float32([1, -1]), 32)
    weights["table"][:] = direction
    weights["gain"][:], weights["shift"][:] = 1, 0
    weights["hidden"][:] = direction[:, None]
    weights["output"][:] = [1, -1]
    rows, slots = numpy.zeros((1, 1), "i"), numpy.zeros(8, "i")
    bounds = numpy.array([0, 8], "i")
    numpy.testing.assert_allclose(
        score(backend, weights, rows, None, slots, bounds),
        reference(weights, weights["table"][slots], bounds),
        rtol=2e-3,
    )
