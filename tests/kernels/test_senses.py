import numpy as np
import pytest


def padded(simd, table):
    result = simd.padded_table(*table.shape)
    result[:, : table.shape[1]] = table
    return result


def at_length(vector, length):
    return vector * length / (np.linalg.norm(vector) or 1)


@pytest.mark.parametrize("dim", [1, 7, 16, 50, 200])
@pytest.mark.parametrize("reach", [0, 3, 40])
def test_contexts_match_numpy(simd, dim, reach):
    rng = np.random.default_rng(dim)
    words, contexts = rng.normal(size=(2, 9, dim)).astype("f")
    weights, decay = rng.random(9, "f"), rng.random(reach + 1, "f")
    rows = rng.integers(-2, 9, 80, "i")
    positions = rng.permutation(80).astype("i")
    out = np.full((80, 2 * dim), np.nan, "f")
    tables = padded(simd, words), padded(simd, contexts)
    simd.join_contexts(*tables, weights, decay, rows, positions, 0.36, out)

    paragraph = (rows == -2).cumsum()
    expected = np.zeros_like(out)
    for i, at in enumerate(positions):
        distance = abs(np.arange(80) - at)
        near = (paragraph == paragraph[at]) & (distance <= reach) & (rows >= 0)
        total = weights[rows[near]] * decay[distance[near]] @ contexts[rows[near]]
        if rows[at] != -2:
            expected[i, dim:] = at_length(total, 0.6)
        if rows[at] >= 0:
            expected[i, :dim] = at_length(words[rows[at]], 0.8)
    np.testing.assert_allclose(out, expected, atol=1e-5)


@pytest.mark.parametrize(("row", "position"), [(2, 0), (-3, 0), (0, 1), (0, -1)])
def test_contexts_stay_inside_their_arrays(simd, row, position):
    table, ones = simd.padded_table(2, 4), np.ones(2, "f")
    text = np.array([row], "i"), np.array([position], "i")
    with pytest.raises(IndexError):
        simd.join_contexts(table, table, ones, ones, *text, 1, np.empty((1, 8), "f"))


@pytest.mark.parametrize("dim", [3, 50])
def test_best_senses_match_numpy(simd, dim):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 2 * dim)).astype("f")
    vectors[:20] = 0
    directions, biases = rng.normal(size=(8, dim)), rng.normal(size=8).astype("f")
    bounds, words = np.array([0, 0, 1, 3, 8], "i"), rng.integers(4, size=200, dtype="i")
    found = simd.best_senses(vectors, words, bounds, padded(simd, directions), biases)

    for vector, word, sense in zip(vectors, words, found, strict=True):
        scores = directions @ at_length(vector[dim:], 1) + biases
        own = range(*bounds[word : word + 2])
        assert sense == max(own, key=scores.__getitem__, default=-1)
    with pytest.raises(IndexError):
        simd.best_senses(vectors, words, 2 * bounds, padded(simd, directions), biases)


@pytest.mark.parametrize(("dim", "share"), [(1, 1), (7, 0.001), (200, 0.3)])
def test_packed_vectors_come_back(simd, dim, share):
    words, contexts = np.random.default_rng(0).normal(size=(2, 9, dim)).astype("f")
    words[2] = contexts[3] = 0
    vectors = np.array(
        [
            [*at_length(word, (1 - share) ** 0.5), *at_length(context, share**0.5)]
            for word, context in zip(words, contexts, strict=True)
        ],
        "f",
    )
    stored = list(map(bytes, words)), simd.pack_contexts(vectors, share)
    found = simd.unpack_vectors(*stored, 1, 8, dim, share)
    np.testing.assert_allclose(found, vectors[1:8], atol=2e-5)
    for wrong in ((1, 10, dim), (-1, 2, dim), (0, 1, dim + 1)):
        with pytest.raises(ValueError, match="do not fit"):
            simd.unpack_vectors(*stored, *wrong, share)


def test_rows_are_shared_until_there_are_too_many(simd):
    table, rows = np.arange(12, dtype="B").reshape(3, 4), np.array([2, -2, 2, 0], "i")
    shared = simd.SharedRows(table, 3, 6)
    first = shared.take(rows)
    assert list(map(list, first)) == [[8, 9, 10], [0, 0, 0], [8, 9, 10], [0, 1, 2]]
    assert first[0] is first[2] is shared.take(rows)[0]
    shared.take(np.array([1], "i"))
    assert shared.take(rows) == first
    assert shared.take(rows)[0] is not first[0]
    with pytest.raises(IndexError):
        shared.take(rows + 1)


class Network:
    """Two paragraphs, with three examples in the first and one in the second."""

    dim, width = 3, 16
    text = np.array([0, 1, 2, 1, 3, 4], "i")
    paragraphs = np.array([[4, 3], [6, 4]], "i")
    windows = np.array([[5, 1], [0, 2], [1, 1], [3, 5]], "i")
    targets = np.array([[0, 2, 3], [1, 4, 4], [2, 0, 1], [4, 0, 2]], "i")

    def __init__(self):
        rng = np.random.default_rng(0)
        shapes = (6, 3), (3, 3), (5, 10)
        self.weights = [rng.normal(0, 0.7, shape) for shape in shapes]

    def loss(self):
        vectors, mixing, outputs = self.weights
        total = 0
        for e, words in enumerate([self.text[:4]] * 3 + [self.text[4:]]):
            paragraph = mixing @ vectors[words].mean(axis=0)
            h = np.concatenate([*vectors[self.windows[e]], paragraph, [1]])
            total += np.logaddexp(0, outputs[self.targets[e]] @ h * [-1, 1, 1]).sum()
        return total

    def step(self, simd, rate, frozen=0):
        """The kernel's loss, and the change of each array of weights."""
        columns = [0, 1, 2, 16, 17, 18, 32, 33, 34, 48]
        vectors, mixing = (padded(simd, table) for table in self.weights[:2])
        outputs = simd.padded_table(5, 49)
        outputs[:, columns] = self.weights[2]
        examples = self.text, self.paragraphs, self.windows, self.targets
        loss = simd.train_paragraphs(vectors, mixing, outputs, *examples, rate, frozen)
        after = vectors[:, :3], mixing[:, :3], outputs[:, columns]
        return loss, [
            a - b.astype("f") for a, b in zip(after, self.weights, strict=True)
        ]


def test_the_paragraph_networks_gradient_by_finite_differences(simd):
    network, rate = Network(), 2e-4
    loss, changes = network.step(simd, rate)
    assert loss == pytest.approx(network.loss(), rel=1e-3)
    for weights, change in zip(network.weights, changes, strict=True):
        gradient = np.zeros_like(weights)
        for at in np.ndindex(weights.shape):
            for sign in (1, -1):
                weights[at] += sign * 1e-5
                gradient[at] += sign * network.loss() / 2e-5
                weights[at] -= sign * 1e-5
        assert abs(gradient).max() > 0.3
        np.testing.assert_allclose(-change / rate, gradient, atol=5e-3)


def test_frozen_rows_do_not_change(simd):
    _, (vectors, *_) = Network().step(simd, 0.1, frozen=3)
    assert vectors.any(axis=1).tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize("ends", [[[4, 3], [7, 4]], [[4, 5], [6, 4]], [[0, 3], [6, 4]]])
def test_paragraphs_must_fit_the_text(simd, ends):
    network = Network()
    network.paragraphs = np.array(ends, "i")
    with pytest.raises(IndexError):
        network.step(simd, 0.1)
