from itertools import pairwise

import numpy
import pytest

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


def score(simd, weights, rows, extra, slots, bounds):
    kernel = simd.WindowKernel(**weights, size_in_bytes=0, least_capacity=len(rows))
    kernel.fill(0, rows, extra)
    scores = numpy.empty((len(slots), kernel.score_width), "f")
    middle, offset = len(slots) // 2, max(len(slots) // 2 - kernel.reach, 0)
    kernel.score(slots, 0, bounds, scores, 0, middle)
    kernel.score(slots[offset:], offset, bounds, scores, middle, len(slots))
    return scores[:, : len(weights["output_bias"])]


@pytest.mark.parametrize("limits", [RELU, HARD_TANH])
@pytest.mark.parametrize(
    ("inputs", "units", "labels", "reach"),
    [(2, 1, 1, 1), (7, 33, 17, 1), (96, 192, 49, 2), (65, 301, 130, 5)],
)
def test_scores_match_floating_point(simd, inputs, units, labels, reach, limits):
    rng = numpy.random.default_rng(0)
    weights = random_weights(rng, inputs, units, labels, reach, limits)
    rows = rng.integers(20, size=(39, 3), dtype="i")
    extra = rng.normal(size=(39, inputs)).astype("f")
    slots = rng.integers(39, size=103, dtype="i")
    bounds = numpy.array([0, 1, 3, 50, 103], "i")
    expected = reference(
        weights, (weights["table"][rows].sum(1) + extra)[slots], bounds
    )
    error = score(simd, weights, rows, extra, slots, bounds) - expected
    assert abs(error).max() < 0.01 * max(expected.std(), 1) * reach


def test_the_worst_case_does_not_overflow(simd):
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
        score(simd, weights, rows, None, slots, bounds),
        reference(weights, weights["table"][slots], bounds),
        rtol=2e-3,
    )


def test_indices_outside_the_tables_are_refused(simd):
    weights = random_weights(numpy.random.default_rng(0), 4, 4, 2, 1, RELU)
    kernel = simd.WindowKernel(**weights, size_in_bytes=0, least_capacity=4)
    scores = numpy.empty((1, kernel.score_width), "f")
    with pytest.raises(IndexError, match="Row 20"):
        kernel.fill(0, numpy.int32([[20]]), None)
    with pytest.raises(IndexError, match="do not fit"):
        kernel.fill(4, numpy.int32([[0]]), None)
    with pytest.raises(IndexError, match="Row 4"):
        kernel.score(numpy.int32([4]), 0, numpy.int32([0, 1]), scores, 0, 1)
