import numpy
import pytest

# Id 0 ends a record, id 1 has no row, and ids 2 to 5 are the rows 0 to 3.
ROWS = numpy.array([-2, -1, 0, 1, 2, 3], "int32")


def ids(*values):
    return numpy.array(values, "int32")


def test_pairs_stay_inside_their_records(simd):
    sampler = simd.Sampler(ROWS, numpy.ones(4), numpy.ones(4))
    pairs = sampler.pairs(ids(2, 1, 3, 4, 0, 5, 0, 0, 3, 2), 1, 2, 0)
    assert pairs[:, :3].tolist() == [
        [0, 2, 0],
        [0, 3, 1],
        [1, 3, 2],
        [3, 5, 1],
        [3, 5, 0],
    ]
    assert (pairs[:, 3:] != pairs[:, 2:3]).all()


def test_draws_follow_their_probabilities(simd):
    keep, noise = numpy.array([0.25, 1, 1, 1]), numpy.array([0, 1, 2, 7.0])
    pairs = simd.Sampler(ROWS, keep, noise).pairs(
        numpy.full(80_000, 2, "int32"), 4, 3, 1
    )
    assert len(pairs) == pytest.approx(20_000, rel=0.03)
    shares = numpy.bincount(pairs[:, 3:].ravel()) / pairs[:, 3:].size
    assert shares == pytest.approx(noise / 10, abs=0.01)
    reaches = numpy.bincount((pairs[:, 1] - pairs[:, 0]) // 2)[1:] / len(pairs)
    assert reaches == pytest.approx([0.25] * 4, abs=0.015)


def test_windows_keep_every_neighbour_and_are_padded(simd):
    sampler = simd.Sampler(ROWS, numpy.array([1, 0, 1, 1]), numpy.array([0, 1, 0, 0]))
    examples, positions = sampler.windows(ids(2, 1, 3, 4, 0, 5), 2, 0)
    unknown, outside = 4, 5
    assert positions.tolist() == [0, 3, 5]
    assert examples.tolist() == [
        [outside, outside, unknown, 1, 0, 1],
        [unknown, 1, outside, outside, 2, 1],
        [outside, outside, outside, outside, 3, 1],
    ]


def test_no_ids_give_no_examples_and_strange_ones_are_refused(simd):
    sampler = simd.Sampler(ROWS, numpy.ones(4), numpy.ones(4))
    assert sampler.pairs(ids(), 2, 5, 0).shape == (0, 8)
    assert sampler.windows(ids(), 2, 0)[0].shape == (0, 6)
    for strange in (-1, 6):
        with pytest.raises(IndexError):
            sampler.pairs(ids(2, strange), 2, 5, 0)
