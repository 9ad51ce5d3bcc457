from itertools import product

import numpy
import pytest

from spacy_deepnl import kernels
from spacy_deepnl.layers.span_classes import FIRST, LAST, ONLY, legal_span_steps


def integers(*values):
    return numpy.array(values, "int32")


BOUNDS, ANCHORS = integers(0, 1, 3, 5, 12), integers(0, 1, 4, 8)


def surround(x):
    rows = []
    for start, end, anchor in zip(BOUNDS, BOUNDS[1:], ANCHORS, strict=False):
        padded = numpy.pad(x[start:end], [(1, 1), (0, 0)])
        for t in range(start, end):
            near = x[min(t, anchor) : max(t, anchor) + 1]
            far = x[t if t > anchor else start : t + 1 if t < anchor else end]
            window = padded[t - start : t - start + 3]
            rows.append([*window, near.max(axis=0), far.max(axis=0)])
    return numpy.array(rows).reshape(len(x), -1)


def test_surround_and_its_gradient(finite_differences):
    rng = numpy.random.default_rng(0)
    x = rng.permutation(12 * 11).reshape(12, 11).astype("float32") - 60
    y = kernels.surround(x, BOUNDS, ANCHORS)
    numpy.testing.assert_array_equal(y, surround(x))
    weights = rng.normal(size=y.shape)
    expected = finite_differences(lambda: (surround(x) * weights).sum(), x, 0.25)
    found = kernels.backprop_surround(weights.astype("float32"), y, BOUNDS, ANCHORS)
    numpy.testing.assert_allclose(found, expected, atol=1e-4)


def test_gathering_and_scattering():
    rng = numpy.random.default_rng(0)
    table, y = rng.normal(size=(2, 6, 9)).astype("float32")
    rows = rng.integers(6, size=(6, 3), dtype="int32")
    gathered, scattered, expected = y.copy(), table.copy(), table.copy()
    kernels.add_gathered(gathered, table, rows)
    numpy.testing.assert_allclose(gathered, y + table[rows].sum(axis=1), atol=1e-5)
    kernels.add_scattered(scattered, y, rows)
    numpy.add.at(expected, rows, y[:, None])
    numpy.testing.assert_allclose(scattered, expected, atol=1e-5)


def ancestry(heads, word):
    return [word] + ([] if heads[word] == word else ancestry(heads, heads[word]))


@pytest.mark.parametrize("seed", range(10))
def test_relatives_are_on_the_path_to_the_predicate(seed):
    rng = numpy.random.default_rng(seed)
    order, heads = rng.permutation(12), numpy.zeros(12, "int32")
    for rank, word in enumerate(order):
        heads[word] = order[rng.integers(max(rank, 1))]
    labels = rng.integers(1, 4, 12).astype("uint64")
    keys, relatives = kernels.describe_pairs(
        heads, labels, integers(0), integers(0, 12), integers(seed)
    )
    for word in range(12):
        path = ancestry(heads, word)
        steps = next(i for i, up in enumerate(path) if up in ancestry(heads, seed))
        branch, junction = path[max(steps - 1, 0)], path[steps]
        assert relatives[word].tolist() == [word, seed, branch, junction]

    # Nothing depends on where the sentence lies in its batch.
    moved, _ = kernels.describe_pairs(
        numpy.append(integers(0, 0), heads + 2),
        numpy.append(labels[:2], labels),
        integers(2),
        integers(0, 12),
        integers(seed),
    )
    numpy.testing.assert_array_equal(moved, keys)


def test_cycles_and_heads_outside_the_sequence_are_harmless():
    heads = integers(1, 2, 0, 4, 3, 99, -7)
    for predicate in range(7):
        _, relatives = kernels.describe_pairs(
            heads,
            numpy.ones(7, "uint64"),
            integers(0),
            integers(0, 7),
            integers(predicate),
        )
        assert relatives.min() == 0
        assert relatives.max() == 6


def test_a_spans_head_and_its_main_dependent():
    # ran , in the old park
    heads = integers(0, 0, 0, 5, 5, 2)
    found = kernels.find_span_heads(heads, integers(1, 3, 0), integers(6, 5, 1))
    assert found.tolist() == [[2, 5], [3, 3], [0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_likely_spans_against_a_sum_over_all_paths(seed):
    rng, length, least = numpy.random.default_rng(seed), 5, 0.1
    steps = numpy.where(legal_span_steps(2), rng.normal(size=(10, 10)), -numpy.inf)
    scores = rng.normal(size=(length, 9)).astype("float32")
    paths = numpy.array(list(product(range(9), repeat=length)))
    edged = numpy.pad(paths, [(0, 0), (1, 1)], constant_values=9)
    totals = scores[range(length), paths].sum(1) + steps[
        edged[:, :-1], edged[:, 1:]
    ].sum(1)
    weights = numpy.exp(totals) / numpy.exp(totals).sum()
    chances = {}
    for start, end, label in product(range(length), range(1, length + 1), range(2)):
        if start < end:
            parts = (
                [FIRST, *[1] * (end - start - 2), LAST] if end - start > 1 else [ONLY]
            )
            has = (paths[:, start:end] == 1 + 4 * label + numpy.array(parts)).all(
                axis=1
            )
            chances[start, end, label] = weights[has].sum()
    best = [0.0]
    for at in range(1, length + 1):
        ways = [
            best[s] + p for (s, e, _), p in chances.items() if e == at and p >= least
        ]
        best.append(max([best[-1], *ways]))

    spans, found = kernels.likely_spans(
        kernels.Chain(steps), scores, integers(0, 0, length), least
    )
    assert (spans[1:, 0] >= spans[:-1, 1]).all()
    assert found == pytest.approx([chances[tuple(span)] for span in spans], abs=1e-4)
    assert found.sum() == pytest.approx(best[-1], abs=1e-4)


def test_arguments_that_do_not_fit_are_refused():
    x, heads = numpy.zeros((12, 4), "float32"), integers(0, 0)
    with pytest.raises(ValueError, match="outside its sequence"):
        kernels.surround(x, BOUNDS, integers(0, 3, 4, 8))
    with pytest.raises(ValueError, match="bounds"):
        kernels.surround(x[:11], BOUNDS, ANCHORS)
    with pytest.raises(IndexError):
        kernels.add_gathered(x, x, numpy.full((12, 1), 12, "int32"))
    with pytest.raises(ValueError, match="outside the words"):
        kernels.find_span_heads(heads, integers(1), integers(3))
    with pytest.raises(ValueError, match="outside the words"):
        kernels.describe_pairs(
            heads, numpy.ones(2, "uint64"), integers(1), integers(0, 2), integers(0)
        )
