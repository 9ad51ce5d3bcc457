import numpy
import pytest

from spacy_deepnl.corpus import cooccurrence
from spacy_deepnl.corpus.arrays import DiskArray


@pytest.mark.parametrize(("size", "window"), [(1, 2), (500, 1), (501, 3)])
def test_counts_match_a_plain_loop_across_blocks(monkeypatch, size, window):
    monkeypatch.setattr(cooccurrence, "BLOCK_PAIRS", 100)
    tokens = numpy.random.default_rng(0).integers(0, 8, size)
    rows = numpy.array([-2, -1, 5, 4, 3, 2, 1, 0], "int32")
    expected = numpy.zeros((6, 2, 4))
    for i, j in numpy.ndindex(size, size):
        word, context = rows[tokens[i]], rows[tokens[j]]
        is_near = 0 < abs(i - j) <= window and tokens[min(i, j) : max(i, j)].all()
        if is_near and word >= 0 and 0 <= context < 4:
            expected[word, int(j > i), context] += 1
    ids = DiskArray("int32")
    ids.extend(tokens)
    counts = cooccurrence.count_contexts(ids, rows, 4, window, threads=2)
    assert counts.toarray().tolist() == expected.reshape(6, 8).tolist()
