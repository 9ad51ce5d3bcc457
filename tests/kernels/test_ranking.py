import numpy
import pytest

SHARES = numpy.array([0.7, 0.3], "float32")


def network(backend, words, dim, slots, hidden=16):
    rng = numpy.random.default_rng(dim)
    vectors = backend.padded_table(words, dim)
    vectors[:, :dim] = rng.normal(size=(words, dim))
    weights = backend.padded_table(slots * vectors.shape[1] + 1 + len(SHARES), hidden)
    weights[:] = rng.normal(0, (slots * dim) ** -0.5, weights.shape)
    weights[-len(SHARES) :] = rng.normal(0, 0.6, (len(SHARES), hidden))
    return vectors, weights


def loss(vectors, weights, examples, signs):
    layer, bias, output = numpy.split(weights, [-1 - len(SHARES), -len(SHARES)])

    def f(rows):
        return (vectors[rows].reshape(len(rows), -1) @ layer + bias).clip(
            -1, 1
        ) @ output.T

    gap = f(examples[:, :-1]) - f(numpy.delete(examples, -2, axis=1))
    return (SHARES * (signs != 0) * numpy.maximum(0, 1 - signs * gap)).sum()


def draw(count, slots):
    """No word comes twice."""
    rng = numpy.random.default_rng(count)
    examples = rng.permutation(count * (slots + 1)).reshape(count, -1).astype("int32")
    return examples, rng.integers(-1, 2, (count, len(SHARES))).astype("float32")


@pytest.mark.parametrize(
    ("dim", "slots", "hidden"), [(1, 3, 16), (37, 5, 48), (100, 5, 32)]
)
def test_the_loss_matches_numpy(backend, dim, slots, hidden):
    examples, signs = draw(131, slots)
    vectors, weights = network(backend, examples.size, dim, slots, hidden)
    expected = loss(vectors, weights, examples, signs)
    squares = numpy.ones(len(vectors), "float32"), numpy.ones_like(weights)
    found = backend.train_ranking(
        vectors, squares[0], weights, squares[1], examples, signs, SHARES, 0.1, 0, 100
    )
    assert found == pytest.approx(expected, rel=1e-4)
    assert loss(vectors, weights, examples, signs) < 0.9 * expected


@pytest.mark.parametrize("count", [7, 53])
def test_a_step_is_adagrad_on_the_true_gradient(backend, count, finite_differences):
    examples, signs = draw(count, 3)
    vectors, weights = network(backend, examples.size, 2, 3)
    old = vectors.astype("float64"), weights.astype("float64")
    d_vectors, d_weights = (
        finite_differences(lambda: loss(*old, examples, signs), array, step=1e-6)
        for array in (old[0][:, :16], old[1])
    )
    squares = numpy.full(len(vectors), 0.5, "float32"), numpy.full_like(weights, 2)
    backend.train_ranking(
        vectors,
        squares[0],
        weights,
        squares[1],
        examples,
        signs,
        SHARES,
        0.3,
        0.2,
        100,
        4,
    )
    d_vectors[:4] = 0  # frozen
    sums = 0.5 + (d_vectors**2).mean(axis=1), 2 + d_weights**2
    close = numpy.testing.assert_allclose
    close(squares[0], sums[0], rtol=1e-3)
    close(squares[1], sums[1], rtol=1e-3)
    close(vectors, old[0] - 0.3 * d_vectors / sums[0][:, None] ** 0.5, atol=1e-4)
    close(weights, old[1] - 0.2 * d_weights / sums[1] ** 0.5, atol=1e-4)


def test_arrays_that_do_not_fit_are_refused(simd):
    examples, signs = draw(4, 3)
    vectors, weights = network(simd, examples.size, 2, 3)
    arrays = vectors, numpy.ones(16, "float32"), weights, numpy.ones_like(weights)
    with pytest.raises(IndexError):
        simd.train_ranking(*arrays, examples + 1, signs, SHARES, 0.1, 0.1, 10)
    with pytest.raises(ValueError, match="do not fit"):
        simd.train_ranking(*arrays, examples, signs[:2], SHARES, 0.1, 0.1, 10)
