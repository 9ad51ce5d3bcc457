from itertools import pairwise, product

import numpy
import pytest
from numpy.testing import assert_allclose

SIZES = [1, 2, 5, 16, 17, 49, 65, 130]
logsumexp = numpy.logaddexp.reduce


def random_problem(size, lengths, spread=3.0, seed=0):
    """Label 0 is always possible, so that some path is legal."""
    rng = numpy.random.default_rng(seed)
    transitions = rng.normal(size=(size + 1, size + 1)).astype("f")
    transitions[1:size, 1:size][rng.random((size - 1, size - 1)) < 0.3] = -numpy.inf
    scores = rng.normal(0, spread, (sum(lengths), size)).astype("f")
    scores[:, 1:][rng.random((len(scores), size - 1)) < 0.2] = -numpy.inf
    return transitions, scores, numpy.cumsum([0, *lengths], dtype="i")


def path_score(transitions, scores, path):
    steps = pairwise([-1, *path, -1])
    emitted = scores[range(len(path)), path].sum(dtype="d")
    return emitted + sum(float(transitions[step]) for step in steps)


def forward(transitions, scores, add=logsumexp):
    rows = [transitions[-1, :-1].astype("d") + scores[0]]
    for row in scores[1:]:
        rows.append(add(rows[-1][:, None] + transitions[:-1, :-1], axis=0) + row)
    return numpy.array(rows), add(rows[-1] + transitions[:-1, -1])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("spread", [0.1, 3, 1000])
def test_viterbi_finds_a_best_path(simd, size, spread):
    transitions, scores, bounds = random_problem(size, [1, 0, 2, 30], spread)
    labels = simd.Chain(transitions).viterbi(scores, bounds)
    for start, stop in pairwise(numpy.unique(bounds)):
        part = scores[start:stop]
        assert path_score(transitions, part, labels[start:stop]) == pytest.approx(
            forward(transitions, part, numpy.max)[1], abs=1e-3
        )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("spread", [0.1, 10])
def test_partition_and_marginals_match_log_space(simd, size, spread):
    transitions, scores, bounds = random_problem(size, [1, 0, 2, 200], spread)
    total, marginals, _ = simd.Chain(transitions).expectations(scores, bounds)
    expected = 0
    for start, stop in pairwise(numpy.unique(bounds)):
        part = scores[start:stop]
        alpha, log_z = forward(transitions, part)
        beta = forward(transitions.T, part[::-1])[0][::-1]
        once = numpy.where(numpy.isinf(part), 0, part)
        assert_allclose(
            marginals[start:stop], numpy.exp(alpha + beta - once - log_z), atol=1e-5
        )
        expected += log_z
    assert total == pytest.approx(expected, abs=1e-3)


def test_counts_and_span_probabilities_match_enumeration(simd):
    transitions, scores, bounds = random_problem(3, [5], spread=1)
    paths = numpy.array(list(product(range(3), repeat=5)))
    chances = numpy.exp([path_score(transitions, scores, path) for path in paths])
    chances /= chances.sum()
    counts = numpy.zeros((4, 4))
    for path, chance in zip(paths, chances, strict=True):
        for step in pairwise([-1, *path, -1]):
            counts[step] += chance

    chain = simd.Chain(transitions)
    assert_allclose(chain.expectations(scores, bounds)[2], counts, atol=1e-5)
    labels = chain.viterbi(scores, bounds)
    assert labels.tolist() == paths[chances.argmax()].tolist()
    spans = [(a, b) for a in range(5) for b in range(a + 1, 6)]
    assert_allclose(
        chain.path_probabilities(scores, bounds, labels, numpy.array(spans, "i")),
        [chances[(paths[:, a:b] == labels[a:b]).all(1)].sum() for a, b in spans],
        atol=1e-5,
    )


def test_extreme_scores_give_probabilities(simd):
    transitions, scores, bounds = random_problem(17, [300], spread=1e6)
    total, marginals, counts = simd.Chain(transitions).expectations(scores, bounds)
    assert numpy.isfinite(total)
    assert_allclose(marginals.sum(axis=1), 1, atol=1e-5)
    assert counts.sum() == pytest.approx(301, abs=1e-2)


def test_not_a_number_still_gives_labels_in_range(simd):
    transitions, scores, bounds = random_problem(5, [9])
    labels = simd.Chain(transitions).viterbi(scores * numpy.nan, bounds)
    assert set(labels) <= set(range(5))


def test_an_empty_batch(simd):
    transitions, scores, bounds = random_problem(3, [])
    chain = simd.Chain(transitions)
    assert chain.viterbi(scores, bounds).shape == (0,)
    assert chain.expectations(scores, bounds)[0] == 0


@pytest.mark.parametrize("bounds", [[], [0, 3], [0, 9], [1, 4], [0, 6, 4]])
def test_bounds_that_do_not_fit_are_refused(simd, bounds):
    transitions, scores, _ = random_problem(3, [4])
    with pytest.raises(ValueError, match="bounds"):
        simd.Chain(transitions).viterbi(scores, numpy.array(bounds, "i"))


def test_a_span_across_sequences_is_refused(simd):
    transitions, scores, bounds = random_problem(3, [2, 2])
    labels, spans = numpy.zeros(4, "i"), numpy.array([[1, 3]], "i")
    with pytest.raises(ValueError, match="one sequence"):
        simd.Chain(transitions).path_probabilities(scores, bounds, labels, spans)
