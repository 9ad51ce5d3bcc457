import numpy
import pytest
from numpy.testing import assert_allclose
from thinc.api import Ragged, fix_random_seed

from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.window import Window


@pytest.mark.parametrize("activation", ["relu", "hard_tanh"])
def test_gradients_match_finite_differences(activation, finite_differences):
    fix_random_seed(1)
    X = Ragged(numpy.random.normal(0, 2, (6, 3)).astype("f"), numpy.int32([1, 5]))
    dY = numpy.random.normal(size=(6, 4)).astype("f")
    layer = Window(4, activation=activation).initialize(X=X)

    def loss():
        return (layer.predict(X).data * dY).sum(dtype="d")

    dX = layer.begin_update(X)[1](Ragged(dY, X.lengths))
    assert_allclose(dX.data, finite_differences(loss, X.data, 1e-3), atol=5e-3)
    for name in ("W", "b"):
        expected = finite_differences(loss, layer.get_param(name), 1e-3)
        assert_allclose(layer.get_grad(name), expected, atol=5e-3)


def test_windows_stop_at_the_ends_of_sequences():
    layer = Window(1, 1, window=1, activation="hard_tanh").initialize()
    layer.set_param("W", numpy.float32([[0.1, 0.01, 0.001]]))
    X = Ragged(numpy.float32([[1], [2], [3], [-500]]), numpy.int32([3, 1]))
    assert_allclose(layer.predict(X).data[:, 0], [0.012, 0.123, 0.23, -1], rtol=1e-5)


def test_dropout_keeps_the_mean_and_masks_the_gradient_alike():
    fix_random_seed(0)
    layer, X = ByteDropout(), numpy.ones((301, 101), "f")
    layer.attrs["dropout_rate"] = 0.25
    Y, backprop = layer.begin_update(X)
    assert (Y == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert Y.mean() == pytest.approx(1, abs=0.02)
    assert (backprop(X) == Y).all()
    assert (layer.predict(X) == X).all()
