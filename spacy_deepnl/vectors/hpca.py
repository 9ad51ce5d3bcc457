"""Hellinger PCA of co-occurrence counts (Lebret and Collobert, 2014)."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from spacy_deepnl.corpus.cooccurrence import count_contexts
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
        terms.rows,
        min(CONTEXTS, len(terms)),
        settings.window or WINDOW,
        threads=settings.thread_count,
        report=lambda done: training.report(done, len(ids)),
    )
    # Between square roots of distributions, Euclidean distance is Hellinger distance.
    roots.data /= np.repeat(roots.sum(axis=1), np.diff(roots.indptr))
    roots.data = np.sqrt(roots.data, dtype="float32")
    with ThreadPoolExecutor(settings.thread_count) as pool:
        try:
            table = _principal_components(roots, training.dim, settings.seed, pool)
        finally:
            pool.shutdown(cancel_futures=True)
    return Trained(table, [])


def _principal_components(
    matrix: csr_array, dim: int, seed: int, pool: ThreadPoolExecutor
) -> Floats:
    """By subspace iteration (Halko et al., 2011), never forming the centred matrix."""
    fitted = matrix[:FITTED_WORDS]
    mean = fitted.sum(axis=0, dtype="float64").astype("float32") / fitted.shape[0]
    rows, columns = _row_blocks(fitted), _row_blocks(fitted.T.tocsr())

    def project(blocks: list[csr_array], axes: Floats) -> Floats:
        return np.concatenate(list(pool.map(lambda block: block @ axes, blocks)))

    shape = matrix.shape[1], min(dim + dim // 4 + 8, *fitted.shape)
    axes = np.random.default_rng(seed).standard_normal(shape, "float32")
    for _ in range(ITERATIONS):
        # These scores sum to 0, so the product with the transpose needs no centring.
        scores = project(rows, axes) - mean @ axes
        axes = np.linalg.qr(project(columns, scores))[0]
    scores = (project(rows, axes) - mean @ axes).astype("float64")
    rotation = np.linalg.eigh(scores.T @ scores)[1]
    axes = axes @ rotation[:, ::-1][:, :dim].astype("float32")
    # A tiny vocabulary has fewer axes than were asked for.
    axes = np.pad(axes, [(0, 0), (0, dim - axes.shape[1])])
    return project(_row_blocks(matrix), axes) - mean @ axes


def _row_blocks(matrix: csr_array) -> list[csr_array]:
    """Parts small enough for threads to share, and for Ctrl-C to be felt."""
    marks = np.arange(BLOCK_ENTRIES, matrix.nnz, BLOCK_ENTRIES)
    cuts = [0, *np.searchsorted(matrix.indptr, marks), matrix.shape[0]]
    return [matrix[start:stop] for start, stop in pairwise(cuts)]
