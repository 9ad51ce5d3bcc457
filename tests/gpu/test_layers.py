"""Each layer gives on a GPU what it gives on the CPU, where it has its own tests."""

import numpy
import pytest
from numpy.testing import assert_allclose
from thinc.api import Adam, NumpyOps, Ragged, to_numpy, use_ops

from spacy_deepnl.layers.crf import CRF, viterbi
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.norm import LayerNorm
from spacy_deepnl.layers.optimizers import AdaGrad, AveragedAdam
from spacy_deepnl.layers.repeats import mean_of_others
from spacy_deepnl.layers.table import EmbeddingTable
from spacy_deepnl.layers.window import Window


@pytest.fixture
def agree(gpu):
    """Checks that `compute(xp, normal)` gives the same arrays on both devices."""

    def run(compute, name, xp):
        numpy.random.seed(0)
        with use_ops(name):
            return compute(
                xp, lambda *shape: xp.asarray(numpy.random.normal(size=shape), "f")
            )

    def agree(compute):
        expected, found = run(compute, "numpy", numpy), run(compute, "cupy", gpu)
        for ours, theirs in zip(found, expected, strict=True):
            assert_allclose(to_numpy(ours), theirs, rtol=1e-4, atol=1e-4)

    return agree


def randomised(layer, normal):
    layer.initialize()
    for name in layer.param_names:
        layer.set_param(name, normal(*layer.get_param(name).shape))
    return layer


def gradients(layer):
    return [layer.get_grad(name) for name in layer.param_names]


@pytest.mark.parametrize("width", [5, 64, 70])
def test_layer_norm(agree, width):
    def compute(xp, normal):
        layer = randomised(LayerNorm(width), normal)
        Y, backprop = layer.begin_update(normal(9, width))
        return Y, backprop(normal(9, width)), *gradients(layer)

    agree(compute)


def test_window(agree):
    def compute(xp, normal):
        layer, lengths = randomised(Window(7, 35), normal), xp.array([1, 9, 2], "i")
        Y, backprop = layer.begin_update(Ragged(normal(12, 35), lengths))
        return Y.data, backprop(Ragged(normal(12, 7), lengths)).data, *gradients(layer)

    agree(compute)


@pytest.mark.parametrize("lengths", [[40], [2, 0, 1, 3] * 20])
def test_crf_whichever_device_it_chooses(agree, lengths):
    def compute(xp, normal):
        crf = randomised(CRF(5), normal)
        X = Ragged(normal(sum(lengths), 5), xp.array(lengths, "i"))
        permitted = numpy.random.random(X.data.shape) < [1, 0.5, 0.5, 0.5, 0.5]
        loss, backprop = crf.begin_update((X, permitted))
        return loss, backprop(1.0).data, viterbi(crf, X).data, *gradients(crf)

    agree(compute)


def test_mean_of_others(agree):
    groups = numpy.int32([0, 1, 0, 3, 0, 3])
    agree(lambda xp, normal: [mean_of_others(NumpyOps(), normal(6, 40), groups)])


@pytest.mark.parametrize("make", [Adam, AdaGrad, AveragedAdam])
@pytest.mark.parametrize("clip", [0.0, 1.0, 100.0])
def test_a_growing_table_and_its_averages(agree, make, clip):
    def compute(xp, normal):
        table, optimizer = EmbeddingTable(33), make(0.1, grad_clip=clip)
        for step in range(6):
            keys = numpy.random.randint(5 + 4 * step, size=(7, 3), dtype="uint64")
            table.backprop(table.add(keys, numpy.ones(7, bool)), normal(7, 33))
            table.finish_update(optimizer)
        rows = table.find(numpy.arange(30, dtype="uint64").reshape(15, 2))
        with table.use_params(optimizer.averages):
            averages = table.sum_rows(rows)
        return table.sum_rows(rows), averages

    agree(compute)


def test_dropout_keeps_the_mean_and_masks_the_gradient_alike(gpu):
    numpy.random.seed(0)
    layer, X = ByteDropout(), gpu.ones((301, 101), "f")
    layer.attrs["dropout_rate"] = 0.25
    Y, backprop = layer.begin_update(X)
    assert (Y.get() == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert Y.get().mean() == pytest.approx(1, abs=0.02)
    assert (backprop(X) == Y).all()
    assert (layer.begin_update(X)[0] != Y).any()
