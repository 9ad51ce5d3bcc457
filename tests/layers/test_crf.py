import numpy
import pytest
from numpy.testing import assert_allclose
from thinc.api import Ragged

from spacy_deepnl.layers.crf import CRF, marginals, viterbi


@pytest.fixture
def problem():
    rng = numpy.random.default_rng(0)
    crf = CRF(3).initialize()
    crf.set_param("transitions", rng.normal(size=(4, 4)).astype("f"))
    crf.attrs["legal"] = numpy.ones((4, 4), bool)
    crf.attrs["legal"][[0, 3, 1], [2, 2, 3]] = False
    return crf, Ragged(rng.normal(size=(6, 3)).astype("f"), numpy.int32([4, 0, 2]))


def test_gradients_match_finite_differences(problem, finite_differences):
    crf, scores = problem
    permitted = numpy.eye(3, dtype=bool)[[0, 1, 2, 0, 1, 2]]
    permitted[1] = True

    def loss():
        return crf.predict((scores, permitted))

    d_scores = crf.begin_update((scores, permitted))[1](1.0)
    assert_allclose(d_scores.data, finite_differences(loss, scores.data), atol=1e-3)
    assert_allclose(
        crf.get_grad("transitions"),
        finite_differences(loss, crf.get_param("transitions")),
        atol=1e-3,
    )


def test_wholly_unknown_gold_teaches_nothing(problem):
    crf, scores = problem
    loss, backprop = crf.begin_update((scores, numpy.ones((6, 3), bool)))
    assert loss == 0
    assert not backprop(1.0).data.any()


def test_illegal_starts_steps_and_ends_are_never_taken(problem):
    crf, _ = problem
    wishes = Ragged(30 * numpy.eye(3, dtype="f")[[2, 0, 2, 1]], numpy.int32([4]))
    path = viterbi(crf, wishes).dataXd.tolist()
    assert all(crf.attrs["legal"][[3, *path], [*path, 3]])
    chances = marginals(crf, wishes).data
    assert chances[0, 2] == chances[3, 1] == 0
    assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
