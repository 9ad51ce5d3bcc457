import numpy
from numpy.testing import assert_allclose

from spacy_deepnl.layers.muon import AveragedMuon
from spacy_deepnl.layers.optimizers import AveragedAdam


def step(optimizer, name, gradient):
    return optimizer((0, name), numpy.zeros_like(gradient), gradient.copy())[0]


def test_a_matrix_moves_about_as_far_in_every_direction():
    rng = numpy.random.default_rng(0)
    U, _, V = numpy.linalg.svd(rng.normal(size=(9, 4)), full_matrices=False)
    gradient = (U * [20, 5, 2, 1] @ V).astype("float32")
    change = step(AveragedMuon(0.1, matrix_rate=1 / 3), "W", gradient)
    assert_allclose(U.T @ change @ V.T, -0.1 * numpy.eye(4), atol=0.035)


def test_other_parameters_take_adams_step():
    gradient = numpy.arange(6, dtype="float32").reshape(2, 3)
    muon, adam = (step(f(0.1), "rows", gradient) for f in (AveragedMuon, AveragedAdam))
    assert_allclose(muon, adam)
