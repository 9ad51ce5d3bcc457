from itertools import pairwise, product

import numpy
import pytest
import spacy
from numpy.testing import assert_allclose
from spacy.tokens import Doc
from spacy.vocab import Vocab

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
def test_viterbi_finds_a_best_path(backend, size, spread):
    transitions, scores, bounds = random_problem(size, [1, 0, 2, 30], spread)
    labels = backend.Chain(transitions).viterbi(scores, bounds)
    for start, stop in pairwise(numpy.unique(bounds)):
        part = scores[start:stop]
        assert path_score(transitions, part, labels[start:stop]) == pytest.approx(
            forward(transitions, part, numpy.max)[1], abs=1e-3
        )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("spread", [0.1, 10])
def test_partition_and_marginals_match_log_space(backend, size, spread):
    transitions, scores, bounds = random_problem(size, [1, 0, 2, 200], spread)
    total, marginals, _ = backend.Chain(transitions).expectations(scores, bounds)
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


def test_counts_and_the_best_path_match_enumeration(backend):
    transitions, scores, bounds = random_problem(3, [5], spread=1)
    paths = numpy.array(list(product(range(3), repeat=5)))
    chances = numpy.exp([path_score(transitions, scores, path) for path in paths])
    chances /= chances.sum()
    counts = numpy.zeros((4, 4))
    for path, chance in zip(paths, chances, strict=True):
        for step in pairwise([-1, *path, -1]):
            counts[step] += chance

    chain = backend.Chain(transitions)
    assert_allclose(chain.expectations(scores, bounds)[2], counts, atol=1e-5)
    assert chain.viterbi(scores, bounds).tolist() == paths[chances.argmax()].tolist()


def test_extreme_scores_give_probabilities(backend):
    transitions, scores, bounds = random_problem(17, [300], spread=1e6)
    total, marginals, counts = backend.Chain(transitions).expectations(scores, bounds)
    assert numpy.isfinite(total)
    assert_allclose(marginals.sum(axis=1), 1, atol=1e-5)
    assert counts.sum() == pytest.approx(301, abs=1e-2)


def test_not_a_number_still_gives_labels_in_range(backend):
    transitions, scores, bounds = random_problem(5, [9])
    labels = backend.Chain(transitions).viterbi(scores * numpy.nan, bounds)
    assert set(labels) <= set(range(5))


def test_an_empty_batch(backend):
    transitions, scores, bounds = random_problem(3, [])
    chain = backend.Chain(transitions)
    assert chain.viterbi(scores, bounds).shape == (0,)
    assert chain.expectations(scores, bounds)[0] == 0


@pytest.mark.parametrize("bounds", [[], [0, 3], [0, 9], [1, 4], [0, 6, 4]])
def test_bounds_that_do_not_fit_are_refused(backend, bounds):
    transitions, scores, _ = random_problem(3, [4])
    with pytest.raises(ValueError, match="bounds"):
        backend.Chain(transitions).viterbi(scores, numpy.array(bounds, "i"))


def entity_transitions(rng):
    """For one label, whose classes are outside, first, middle, last and only."""
    ner = spacy.blank("en").add_pipe("deepnl_ner")
    ner.add_label("X")
    return numpy.where(ner.legal_transitions(), rng.normal(size=(6, 6)), -numpy.inf)


@pytest.mark.parametrize("seed", range(5))
def test_entity_probabilities_match_enumeration(backend, seed):
    rng = numpy.random.default_rng(seed)
    transitions = entity_transitions(rng)
    scores = rng.normal(size=(5, 5)).astype("f")
    paths = numpy.array(list(product(range(5), repeat=5)))
    chances = numpy.exp([path_score(transitions, scores, path) for path in paths])
    best = paths[chances.argmax()]
    spans = zip(
        *(numpy.isin(best, ends).nonzero()[0] for ends in ([1, 4], [3, 4])), strict=True
    )

    words = backend.Words([Doc(Vocab(), list("abcde"))], for_entities=True)
    chain = backend.Chain(transitions)
    _, found = backend.decode_entities(chain, words, scores, numpy.uint64([77]), 1)
    assert found
    for entity, (a, b) in zip(found, spans, strict=True):
        same = (paths[:, a : b + 1] == best[a : b + 1]).all(axis=1)
        share = pytest.approx(chances[same].sum() / chances.sum(), abs=1e-5)
        assert entity == (0, 2 * a, 2 * b + 1, 77, share)


def test_entity_probabilities_hold_all_along_a_long_sequence(backend):
    rng = numpy.random.default_rng(0)
    chain = backend.Chain(entity_transitions(rng))
    scores = rng.normal(size=(7000, 5)).astype("f")
    exact = chain.expectations(scores, numpy.int32([0, 7000]))[1][:, 4]
    words = backend.Words([Doc(Vocab(), ["a"] * 7000)], for_entities=True)
    _, found = backend.decode_entities(chain, words, scores, numpy.uint64([77]), 1)
    single = {start // 2: p for _, start, end, _, p in found if end == start + 1}
    assert len(single) > 500
    assert_allclose(list(single.values()), exact[list(single)], atol=1e-5)
