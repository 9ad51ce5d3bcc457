from collections import Counter

import numpy as np
import pytest
from scipy.sparse import random_array


@pytest.mark.parametrize("by_count", [False, True])
@pytest.mark.parametrize("window", [0, 1, 4])
def test_strongest_columns(simd, window, by_count):
    rng = np.random.default_rng(0)
    columns = rng.integers(-2, 12, 300).astype("i")
    places = rng.permutation(np.flatnonzero(columns != -2)).astype("i")
    bounds = np.array([0, 0, 1, 30, len(places)], "i")
    shares = rng.dirichlet(np.ones(12)).astype("f")
    ends, kept, scores = simd.strongest_columns(
        columns, places, bounds, shares, window, 5, by_count
    )
    posts = np.cumsum(columns == -2)
    for row in range(4):
        counts = Counter(
            column
            for place in places[bounds[row] : bounds[row + 1]]
            for at, column in enumerate(columns.tolist())
            if abs(at - place) <= window and posts[at] == posts[place] and column >= 0
            if not window or column != columns[place]
        )
        pmi = {c: np.log(n / counts.total() / shares[c]) for c, n in counts.items()}
        if by_count:
            pmi = {c: x * np.log1p(counts[c]) for c, x in pmi.items() if x > 0}
        own = slice(ends[row], ends[row + 1])
        assert dict(zip(kept[own], scores[own], strict=True)) == pytest.approx(
            dict(Counter(pmi).most_common(5)), abs=1e-5
        )


def test_sparse_products(simd):
    a, b = (
        random_array(shape, density=0.4, dtype="f", format="csr", rng=0)
        for shape in ((4, 20), (20, 17))
    )
    left, right = (
        simd.SparseRows(m.indptr, m.indices, m.data, m.shape[1]) for m in (a, b)
    )
    sums = np.ones(17, "f")
    left.add_product(2, right, 3, sums)
    left.add_log_product(1, right, 2, sums)
    product = (a @ b).toarray()
    assert sums == pytest.approx(1 + 3 * product[2] + 2 * np.log1p(product[1]))
    with pytest.raises(IndexError):
        left.add_product(4, right, 1, sums)
    with pytest.raises(IndexError):
        simd.SparseRows(a.indptr, a.indices, a.data, 3)
    with pytest.raises(ValueError, match="shapes"):
        left.add_product(0, left, 1, sums)


def test_short_products(simd):
    table = np.random.default_rng(0).integers(-999, 999, (70, 10)).astype("int16")
    products = simd.ShortRows(table).multiply(table[0], 0.5)
    assert products == pytest.approx(0.5 * table.astype(int) @ table[0])


@pytest.mark.parametrize("k", [0, 1, 7, 100])
def test_best_indices(simd, k):
    scores = np.random.default_rng(0).integers(9, size=50).astype("f")
    scores[::5] = -np.inf
    expected = np.argsort(-scores, kind="stable")[: min(k, 40)]
    assert simd.best_indices(scores, k) == expected.tolist()


@pytest.mark.parametrize("size", [1, 16, 1003])
def test_total_odds(simd, size):
    scores = np.random.default_rng(0).normal(0, 8, size).astype("f")
    scores[1::7] = -np.inf
    expected = np.exp(scores - scores.max(), dtype="d").sum()
    assert simd.total_odds(scores, scores.max()) == pytest.approx(expected, rel=1e-4)
