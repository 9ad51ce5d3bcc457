import numpy
import pytest
from numpy.testing import assert_allclose
from thinc.api import SGD, Adam, RAdam

from spacy_deepnl.layers.optimizers import AdaGrad, AveragedAdam
from spacy_deepnl.layers.table import EmbeddingTable


def add(table, *keys):
    return table.add(numpy.uint64([keys]).T.copy(), numpy.ones(len(keys), bool))


def step(table, rows, gradient, optimizer):
    table.backprop(rows, gradient.astype("f"))
    table.finish_update(optimizer)


@pytest.mark.parametrize("make", [SGD, Adam, RAdam, AdaGrad, AveragedAdam])
def test_rows_in_every_batch_move_as_a_dense_parameter_would(make):
    rng = numpy.random.default_rng(0)
    table, sparse, dense = EmbeddingTable(4), make(0.1), make(0.1)
    rows = add(table, 7, 8, 9)
    weights = table.sum_rows(rows)
    for gradient in rng.normal(size=(8, 3, 4)):
        step(table, rows, gradient, sparse)
        weights, _ = dense((0, "W"), weights, gradient.astype("f"))
    assert_allclose(table.sum_rows(rows), weights, atol=1e-6)


def test_other_rows_rest_and_their_averages_catch_up():
    rng = numpy.random.default_rng(0)
    table, optimizer = EmbeddingTable(2), Adam(0.1, use_averages=True)
    every = add(table, 1, 2, 3, 4)
    expected = table.sum_rows(every)
    for t in range(1, 30):
        before, chosen = table.sum_rows(every), rng.integers(4)
        add(table, 100 + t)  # the table grows meanwhile
        step(table, every[chosen : chosen + 1], rng.normal(size=(1, 2)), optimizer)
        after = table.sum_rows(every)
        assert (after != before).any(axis=1).tolist() == [i == chosen for i in range(4)]
        table.ops.update_averages(expected, after, t)
    with table.use_params(optimizer.averages):
        assert_allclose(table.sum_rows(every), expected, atol=1e-5)
    assert (table.sum_rows(every) == after).all()


def test_unknown_keys_stay_zero():
    table = EmbeddingTable(2)
    add(table, 5)
    rows = table.find(numpy.uint64([[5], [6]]))
    step(table, rows, numpy.ones((2, 2)), Adam())
    assert table.sum_rows(rows)[1].tolist() == [0, 0]


def test_adagrad_follows_its_formula():
    optimizer, weights = AdaGrad(0.5, eps=0.0), numpy.float32([1.0])
    for gradient in (3.0, 4.0):
        weights, _ = optimizer((0, "W"), weights, numpy.float32([gradient]))
    assert weights[0] == pytest.approx(1 - 0.5 * 3 / 3 - 0.5 * 4 / 5)


def test_averaged_adam_follows_its_formula():
    optimizer, weights = AveragedAdam(0.5, recency=1.0), numpy.float32([1.0])
    history = [1.0]
    for gradient in (3.0, -4.0, 1.0):
        weights, _ = optimizer((0, "W"), weights, numpy.float32([gradient]))
        history.append(weights[0])
    assert optimizer.averages[0, "W"][0] == pytest.approx(numpy.mean(history))


def test_a_shrunk_table_is_small_and_loads_as_it_was():
    table = EmbeddingTable(256)
    before = table.sum_rows(add(table, 1, 1, 2, 3, 3))
    size = len(table.to_bytes())
    table.shrink(2)
    loaded = EmbeddingTable(256).from_bytes(table.to_bytes())
    keys = numpy.uint64([[1], [1], [2], [3], [3]])
    after = loaded.sum_rows(loaded.find(keys))
    assert (after == table.sum_rows(table.find(keys))).all()
    assert_allclose(after, before * (keys != 2), atol=0.002)
    assert len(loaded.to_bytes()) < size / 3
