"""The vector trainers' CUDA kernels, against the CPU's and against their statistics."""

import numpy
import pytest
from numpy.testing import assert_allclose

from spacy_deepnl import kernels
from spacy_deepnl.kernels.cuda.ranking import GpuRanking
from spacy_deepnl.kernels.cuda.sampling import GpuSampler, Pairs
from spacy_deepnl.kernels.cuda.word2vec import train_word2vec

# Id 0 ends a record, id 1 has no row, and the rest are in order.
ROWS = numpy.int32([-2, -1, 0, 1, 2, 3])


def table(rng, rows, width, spread=0.2):
    result = kernels.padded_table(rows, width)
    result[:, :width] = rng.normal(0, spread, (rows, width))
    return result


def sampler(keep=(1, 1, 1, 1), noise=(1, 1, 1, 1)):
    return kernels.Sampler(ROWS, numpy.float64(keep), numpy.float64(noise))


def test_pairs_stay_inside_their_record_and_stretch(gpu):
    ids = numpy.int32([2, 1, 3, 0, 4, 0, 5, 2, 3, 4, 5])
    rows, _, lengths = GpuSampler(sampler()).pairs(ids, 1, 2, 0, stretch=9)
    assert lengths.tolist() == [6, 2]
    assert rows.get()[[0, 1, 2, 3, 4, 5, 9, 10], :3].tolist() == [
        *([0, 2, 0], [0, 2, 1]),
        [2, 3, 2],
        *([3, 5, 3], [3, 6, 0], [4, 6, 1]),
        *([9, 11, 2], [9, 11, 3]),
    ]


def test_pairs_follow_their_probabilities(gpu):
    ids = numpy.tile(numpy.int32([2, 3]), 20_000)
    draw = GpuSampler(sampler(keep=(1, 0.25, 1, 1), noise=(0, 0, 1, 3)))
    rows, _, lengths = draw.pairs(ids, 4, 3, 7, stretch=len(ids))
    rows = rows.get()[: int(lengths[0])]
    assert_allclose(numpy.bincount(rows[:, 2]), [20_000, 5000], rtol=0.04)
    reach = (numpy.arange(len(rows)) - rows[:, 0])[4:]
    assert_allclose(numpy.bincount(reach) / len(reach), [0, *[0.25] * 4], atol=0.01)
    noise = numpy.bincount(rows[:, 3:].ravel()) / rows[:, 3:].size
    assert_allclose(noise, [0, 0, 0.25, 0.75], atol=0.01)


def test_windows_are_the_cpus(gpu):
    ids = numpy.random.default_rng(0).integers(6, size=9001, dtype="int32")
    on_cpu = sampler(keep=(1, 0, 1, 1))
    expected, places = on_cpu.windows(ids, 3, 0)
    examples, positions = (a.get() for a in GpuSampler(on_cpu).windows(ids, 3, 0))
    assert sorted(positions) == places.tolist()
    assert (examples[positions.argsort(), :-1] == expected[:, :-1]).all()
    assert (examples[:, -1] != examples[:, -2]).all()


def distinct_pairs(rng, words, negative, stretch):
    """No step has a row twice, and no two stretches share one."""
    pairs = []
    for first in range(0, words, stretch):
        for i in range(stretch):
            noise = first + (i + 1 + rng.permutation(stretch - 1)[:negative]) % stretch
            start, stop = max(i - 9, 0), min(i + 4, stretch)
            pairs.append([first + start, first + stop, first + i, *noise])
    return numpy.int32(pairs)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("width", "negative"), [(3, 1), (100, 5), (300, 13)])
def test_word2vec_takes_the_cpus_steps(gpu, cbow, width, negative):
    rng = numpy.random.default_rng(0)
    tables = table(rng, 320, width), table(rng, 320, width)
    pairs = distinct_pairs(rng, 320, negative, stretch=64)
    on_gpu, caps = [gpu.array(t) for t in tables], (gpu.full(320, 9, "f"),) * 2
    stretches = Pairs(gpu.array(pairs), 64, gpu.full(5, 64, "i"))
    totals = train_word2vec(*on_gpu, stretches, 0.05, cbow, 10, caps)
    expected = kernels.train_word2vec(*tables, pairs, 0.05, cbow, 10)
    assert totals == pytest.approx(expected, rel=1e-3)
    for ours, theirs in zip(on_gpu, tables, strict=True):
        assert_allclose(ours.get(), theirs, atol=1e-4)


def test_a_cap_lowers_a_rows_rate(gpu):
    inputs, outputs = gpu.full((2, 16), 1, "f"), gpu.zeros((2, 16), "f")
    pairs = gpu.array([[0, 2, 0], [0, 2, 1], [2, 4, 0], [2, 4, 1]], "i")
    caps = gpu.zeros(2, "f"), gpu.array([9, 2e-4], "f")
    stretches = Pairs(pairs, 2, gpu.array([2, 2], "i"))
    train_word2vec(inputs, outputs, stretches, 1e-3, False, 0, caps)
    assert (inputs == 1).all()
    assert_allclose(outputs.get()[:, 0], [1e-3, 1e-4], rtol=0.01)


def ranking_arrays(rng, words, width, hidden, window, shares):
    vectors = table(rng, words, width)
    rows = (2 * window + 1) * vectors.shape[1] + 1 + len(shares)
    weights = table(rng, rows, hidden, 0.3)
    squares = numpy.full(words, 0.1, "f"), numpy.full_like(weights, 0.1)
    return vectors, squares[0], weights, squares[1], numpy.float32(shares)


@pytest.mark.parametrize(
    ("width", "hidden", "window", "shares"),
    [(5, 16, 1, [1]), (100, 32, 2, [0.4, 0.6]), (150, 48, 3, [1])],
)
def test_ranking_takes_the_cpus_steps(gpu, width, hidden, window, shares):
    rng = numpy.random.default_rng(0)
    *arrays, shares = ranking_arrays(rng, 400, width, hidden, window, shares)
    # The two differ only where a batch has a word twice.
    batches = [rng.permutation(400)[: n * (2 * window + 2)] for n in (45, 45, 7)]
    examples = numpy.concatenate(batches, dtype="i").reshape(97, -1)
    signs = rng.integers(-1, 2, (97, len(shares))).astype("f")
    network = GpuRanking(*arrays, shares)
    loss = network.train(examples, signs, 0.1, 0.03, 45, 20)
    expected = kernels.train_ranking(
        *arrays, examples, signs, shares, 0.1, 0.03, 45, 20
    )
    assert loss == pytest.approx(expected, rel=1e-4)
    names = "vectors", "vector_squares", "weights", "weight_squares"
    for name, array in zip(names, arrays, strict=True):
        assert_allclose(getattr(network, name).get(), array, rtol=1e-3, atol=1e-4)


def test_a_repeated_word_takes_one_step_on_its_summed_gradient(gpu):
    arrays = ranking_arrays(numpy.random.default_rng(0), 4, 16, 16, 1, [1])
    once, often = GpuRanking(*arrays), GpuRanking(*arrays[:4], arrays[4] / 70)
    for network, copies in ((once, 1), (often, 70)):
        network.train([[0, 1, 2, 3]] * copies, [[1]] * copies, 0.1, 0.1, 100)
    assert abs(once.vectors.get() - arrays[0]).max() > 0.01
    assert_allclose(often.vectors.get(), once.vectors.get(), atol=1e-5)
