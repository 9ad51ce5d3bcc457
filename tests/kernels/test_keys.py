import pickle

import numpy
import pytest

from spacy_deepnl.kernels.keys import KeyIndex, combine, count


def test_an_index_numbers_keys_as_a_dict_would():
    rng = numpy.random.default_rng(0)
    pool = numpy.append(rng.integers(2**64, size=3000, dtype="uint64"), numpy.uint64(0))
    index, expected = KeyIndex(), {0: 0}
    for keys in rng.choice(pool, (4, 1500)):
        assert index.find(keys).tolist() == [expected.get(k, 0) for k in keys.tolist()]
        new = []
        for position, key in enumerate(keys.tolist()):
            if key not in expected:
                expected[key] = len(expected)
                new.append(position)
        rows, firsts = index.add(keys)
        assert rows.tolist() == [expected[key] for key in keys.tolist()]
        assert firsts == new
    assert pickle.loads(pickle.dumps(index)).keys.tolist() == list(expected)


def test_count_matches_bincount_and_checks_its_rows():
    rows = numpy.random.default_rng(0).integers(9, size=100, dtype="int32")
    counts = numpy.zeros(9, "int64")
    count(rows, counts)
    assert counts.tolist() == numpy.bincount(rows).tolist()
    with pytest.raises(IndexError):
        count(rows, counts[:8])


def test_combined_keys_are_equal_only_for_equal_parts():
    parts = numpy.random.default_rng(0).integers(6, size=(2000, 3), dtype="uint64")
    keys = combine(parts[:, 0].copy(), parts[:, 1:].copy())
    assert len(set(keys)) == len(numpy.unique(parts, axis=0))
    assert len(set(keys)) == len(numpy.unique(numpy.c_[parts, keys], axis=0))
