"""Hellinger PCA of co-occurrence counts (Lebret and Collobert, 2014)."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from thinc.api import get_array_module, to_numpy

from spacy_deepnl.corpus.cooccurrence import count_contexts
from spacy_deepnl.devices import pool_for
from spacy_deepnl.kernels.cuda.launch import integers, is_on_gpu
from spacy_deepnl.vectors.training import Floats, Trained, Training

WINDOW = 2
CONTEXTS = 10_000
# Rare words' rows are mostly noise, so the axes are those of the most frequent.
FITTED_WORDS = 10_000
ITERATIONS = 3
BLOCK_ENTRIES = 1 << 20


def train_hpca(training: Training) -> Trained:
    settings, ids, terms = training.settings, training.corpus.ids, training.terms
    roots = count_contexts(
        ids,
        terms.rows if settings.gpu is None else integers(terms.rows),
        min(CONTEXTS, len(terms)),
        settings.window or WINDOW,
        threads=settings.thread_count,
        report=lambda done: training.report(done, len(ids)),
    )
    xp = get_array_module(roots.data)
    # Between square roots of distributions, Euclidean distance is Hellinger distance.
    roots.data /= xp.repeat(roots.sum(axis=1), xp.diff(roots.indptr))
    roots.data = xp.sqrt(roots.data.astype("float32"))
    with pool_for(roots.data, settings.thread_count) as pool:
        try:
            table = _principal_components(roots, training.dim, settings.seed, pool)
        finally:
            pool.shutdown(cancel_futures=True)
    return Trained(to_numpy(table), [])


def _principal_components(
    matrix: csr_array, dim: int, seed: int, pool: ThreadPoolExecutor
) -> Floats:
    """By subspace iteration (Halko et al., 2011), never forming the centred matrix."""
    xp, fitted = get_array_module(matrix.data), matrix[:FITTED_WORDS]
    mean = fitted.sum(axis=0, dtype="float64").astype("float32") / fitted.shape[0]
    rows, columns = _row_blocks(fitted), _row_blocks(fitted.T.tocsr())

    def project(blocks: list[csr_array], axes: Floats) -> Floats:
        return xp.concatenate(list(pool.map(lambda block: block @ axes, blocks)))

    shape = matrix.shape[1], min(dim + dim // 4 + 8, *fitted.shape)
    axes = xp.asarray(np.random.default_rng(seed).standard_normal(shape, "float32"))
    for _ in range(ITERATIONS):
        # These scores sum to 0, so the product with the transpose needs no centring.
        scores = project(rows, axes) - mean @ axes
        axes = _orthonormal(project(columns, scores))
    scores = (project(rows, axes) - mean @ axes).astype("float64")
    rotation = xp.linalg.eigh(scores.T @ scores)[1]
    axes = axes @ rotation[:, ::-1][:, :dim].astype("float32")
    # A tiny vocabulary has fewer axes than were asked for.
    axes = xp.pad(axes, [(0, 0), (0, dim - axes.shape[1])])
    return project(_row_blocks(matrix), axes) - mean @ axes


def _orthonormal(vectors: Floats) -> Floats:
    """A basis of the columns, or zeros where they are dependent. Faster than QR."""
    xp, wide = get_array_module(vectors), vectors.astype("float64")
    squares, rotation = xp.linalg.eigh(wide.T @ wide)
    lengths = xp.where(squares > 1e-11 * squares[-1], abs(squares) ** 0.5, xp.inf)
    return (wide @ (rotation / lengths)).astype("float32")


def _row_blocks(matrix: csr_array) -> list[csr_array]:
    """Parts small enough for threads to share, and for Ctrl-C to be felt."""
    if is_on_gpu(matrix.data):
        return [matrix]
    marks = np.arange(BLOCK_ENTRIES, matrix.nnz, BLOCK_ENTRIES)
    cuts = [0, *np.searchsorted(matrix.indptr, marks), matrix.shape[0]]
    return [matrix[start:stop] for start, stop in pairwise(cuts)]
