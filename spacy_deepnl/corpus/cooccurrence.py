"""Sparse counts of which words occur near which."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from spacy.util import minibatch
from thinc.api import get_array_module

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.devices import pool_for

BLOCK_PAIRS = 1 << 22


def count_contexts(
    ids: DiskArray,
    rows: NDArray[np.int32],
    contexts: int,
    window: int,
    *,
    threads: int = 1,
    report: Callable[[int], Any] = lambda tokens: None,
) -> csr_array:
    """(rows, 2 * contexts): how often each context comes before a word, then after it.

    rows: For each token id, its row, or a negative number to leave it out. The first
        `contexts` rows are the contexts. If it is on a GPU, so are the counts.
    report: Is told the number of tokens counted so far.
    """
    shape = int(rows.max()) + 1, 2 * contexts
    size = max(BLOCK_PAIRS // (2 * window), 4 * window)

    def count(start: int) -> csr_array:
        block = get_array_module(rows).asarray(ids.read(start, start + size + window))
        return _tally(_pair_keys(block, rows, contexts, window, size), shape)

    # Sums of like size are merged, so that no count is copied more than a few times.
    sums: list[csr_array] = []
    with pool_for(rows, threads) as pool:
        for starts in minibatch(range(0, len(ids), size), threads):
            for counts in pool.map(count, starts):
                while sums and sums[-1].nnz <= 2 * counts.nnz:
                    counts += sums.pop()
                sums.append(counts)
            report(min(starts[-1] + size, len(ids)))
    return sum(reversed(sums[:-1]), sums[-1])


def _pair_keys(
    ids: NDArray[np.int32],
    rows: NDArray[np.int32],
    contexts: int,
    window: int,
    size: int,
) -> NDArray[np.int64]:
    """Flat indices for the pairs whose first word is among the first `size`."""
    xp = get_array_module(rows)
    words, records = rows[ids].astype("int64"), xp.cumsum(ids == 0, dtype="int32")
    keys = [xp.empty(0, "int64")]
    for distance in range(1, min(window + 1, len(ids))):
        right = words[distance : size + distance]
        left = words[: len(right)]
        is_pair = records[: len(right)] == records[distance : size + distance]
        is_pair &= (left >= 0) & (right >= 0)
        keys.append((right * (2 * contexts) + left)[is_pair & (left < contexts)])
        after = left * (2 * contexts) + contexts + right
        keys.append(after[is_pair & (right < contexts)])
    return xp.concatenate(keys)


def _tally(keys: NDArray[np.int64], shape: tuple[int, int]) -> csr_array:
    xp = get_array_module(keys)
    keys, counts = xp.unique(keys, return_counts=True)
    bounds = xp.searchsorted(keys, xp.arange(shape[0] + 1) * shape[1])
    columns = (keys % shape[1]).astype("int32")
    sparse = import_module("scipy.sparse" if xp is np else "cupyx.scipy.sparse")
    return sparse.csr_array(
        (counts.astype("float64"), columns, bounds.astype("int32")), shape
    )
