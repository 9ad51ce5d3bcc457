import numpy
import pytest
from scipy.special import expit

RATE = 0.1


def tables(backend, words, dim, scale=1.0):
    rng = numpy.random.default_rng(dim)
    pair = [backend.padded_table(words, dim) for _ in range(2)]
    for table in pair:
        table[:, :dim] = rng.normal(0, scale * dim**-0.25, (words, dim))
    return pair


def make_pairs(size, window, negative):
    """Each word is new to its window, and its noise words are no other's."""
    at = numpy.arange(size)
    noise = size + numpy.arange(size * negative).reshape(size, negative)
    bounds = numpy.maximum(at - window, 0), numpy.minimum(at + window + 1, size)
    return numpy.column_stack([*bounds, at, noise]).astype("int32")


def context_of(pairs, i):
    return [pairs[j, 2] for j in range(*pairs[i, :2]) if j != i]


def loss(inputs, outputs, context, targets, cbow):
    x = inputs[context].mean(axis=0, keepdims=True) if cbow else inputs[context]
    signs = numpy.where(numpy.arange(len(targets)) == 0, 1, -1)
    return -numpy.log(expit(x @ outputs[targets].T * signs)).sum()


def reference(inputs, outputs, pairs, cbow):
    for i, (_, _, *targets) in enumerate(pairs):
        context = context_of(pairs, i)
        mean = inputs[context].mean(axis=0, keepdims=True)
        for first in range(0, len(targets), 6):
            x, group = mean if cbow else inputs[context], targets[first : first + 6]
            labels = numpy.arange(first, first + len(group)) == 0
            errors = RATE * (labels - expit(x @ outputs[group].T))
            inputs[context] += errors @ outputs[group]
            numpy.add.at(outputs, group, errors.T @ x)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(
    ("dim", "window", "negative"), [(1, 1, 1), (16, 2, 5), (50, 5, 6), (100, 3, 15)]
)
def test_it_matches_numpy(backend, cbow, dim, window, negative):
    pairs = make_pairs(14, window, negative)
    pairs[3, -1] = pairs[3, -2] if negative > 6 else pairs[3, -1]
    found = tables(backend, pairs.max() + 1, dim)
    expected = [table.astype("float64") for table in found]
    backend.train_word2vec(*found, pairs, RATE, cbow)
    reference(*expected, pairs, cbow)
    numpy.testing.assert_allclose(found, expected, atol=2e-4)
    assert not found[0][:, dim:].any()


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("period", [1, 3, 1000])
def test_a_threads_own_copies_of_rows_lose_no_update(simd, cbow, period):
    pairs = make_pairs(200, 2, 5)
    pairs[:, 3] = 250 + numpy.arange(200) % 12  # rows with and without a copy
    found, expected = (tables(simd, pairs.max() + 1, 20) for _ in range(2))
    simd.train_word2vec(*found, pairs, RATE, cbow, 2, period)
    simd.train_word2vec(*expected, pairs, RATE, cbow, 2)
    numpy.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("cbow", [False, True])
def test_a_step_descends_the_loss_that_it_reports(backend, cbow, finite_differences):
    pairs = make_pairs(4, 2, 3)
    inputs, outputs = tables(backend, 16, 5)
    before = inputs.astype("float64"), outputs.astype("float64")

    def total(words=range(4)):
        contexts = [(context_of(pairs, i), pairs[i, 2:]) for i in words]
        return sum(loss(*before, *context, cbow) for context in contexts)

    def as_word2vec():
        """Its CBOW gives each word of the context the whole of the mean's gradient."""
        return sum(
            total([i]) * (len(context_of(pairs, i)) if cbow else 1) for i in range(4)
        )

    rate = 1e-3
    reported = backend.train_word2vec(inputs, outputs, pairs, rate, cbow)
    assert reported == (pytest.approx(total([0]), rel=1e-2), 1 if cbow else 2)
    for table, old, function in zip(
        (inputs, outputs), before, (as_word2vec, total), strict=True
    ):
        expected = finite_differences(function, old)
        numpy.testing.assert_allclose((old - table) / rate, expected, atol=0.03)


@pytest.mark.parametrize("cbow", [False, True])
def test_frozen_rows_stay_and_huge_scores_do_no_harm(backend, cbow):
    inputs, outputs = tables(backend, 24, 20, scale=1e4)
    before = inputs.copy()
    found = backend.train_word2vec(inputs, outputs, make_pairs(4, 2, 5), RATE, cbow, 2)
    assert (inputs != before).any(axis=1)[:4].tolist() == [False, False, True, True]
    assert numpy.isfinite([*found, inputs.sum(), outputs.sum()]).all()


@pytest.mark.parametrize(
    ("column", "value"), [(0, -1), (0, 3), (1, 5), (2, 24), (4, -1)]
)
def test_rows_outside_the_arrays_are_refused(simd, column, value):
    pairs = make_pairs(4, 2, 5)
    pairs[2, column] = value
    with pytest.raises(IndexError):
        simd.train_word2vec(*tables(simd, 24, 4), pairs, RATE, False)
