import pickle

import numpy

from spacy_deepnl.kernels import KeyIndex


def test_an_index_numbers_keys_as_a_dict_would():
    rng = numpy.random.default_rng(0)
    pool = numpy.append(rng.integers(2**64, size=3000, dtype="uint64"), numpy.uint64(0))
    index, expected = KeyIndex(), {0: 0}
    for keys in rng.choice(pool, (4, 1500)):
        assert index.find(keys).tolist() == [expected.get(k, 0) for k in keys.tolist()]
        rows = [expected.setdefault(key, len(expected)) for key in keys.tolist()]
        assert index.add(keys).tolist() == rows
    assert pickle.loads(pickle.dumps(index)).keys.tolist() == list(expected)
