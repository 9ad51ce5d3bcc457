"""Sparse profiles of every term: its contexts, its times and the names near it."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from spacy_deepnl.kernels import strongest_columns
from spacy_deepnl.morphs.posts import Posts
from spacy_deepnl.morphs.times import Ints
from spacy_deepnl.vectors.terms import BOUNDARY, NO_ROW


class Mentions:
    """Every use of a term, in the corpus's order, with the other tokens left out.

    rows: By place, a term's row, or BOUNDARY at the end of a post.
    """

    def __init__(self, posts: Posts) -> None:
        terms = posts.lexicon.terms
        blocks = (terms.rows[block] for block in posts.corpus.ids.blocks())
        self.rows = np.concatenate([block[block != NO_ROW] for block in blocks])
        self.height = len(terms)
        self._is_end = self.rows == BOUNDARY
        places = np.flatnonzero(~self._is_end).astype("int32")
        by_row = tally(self.rows[places], places, (len(terms), len(self.rows)))
        self._places, self._bounds = by_row.indices, by_row.indptr

    def by_place(self, by_post: NDArray[np.generic]) -> NDArray[np.generic]:
        return by_post[np.cumsum(self._is_end, dtype="int32") - self._is_end]

    def strongest(
        self, columns: Ints, width: int, window: int, k: int, *, by_count: bool = True
    ) -> csr_array:
        """(terms, width): the PMI of each term's `k` most telling columns.

        columns: By place, or -1 for none. With no `window`, only a term's own count.
        by_count: Weigh PMI by log(1 + count), since by itself it favours accidents.
        """
        columns = np.where(self._is_end, BOUNDARY, columns).astype("int32")
        counts = np.bincount(columns[columns >= 0], minlength=width)
        shares = (counts / max(int(counts.sum()), 1)).astype("float32")
        bounds, kept, scores = strongest_columns(
            columns, self._places, self._bounds, shares, window, k, by_count
        )
        table = csr_array((scores, kept, bounds), (self.height, width))
        table.sort_indices()  # or a row could show the order in which words came
        return table


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """How often each pair occurs, of those that have no negative number."""
    is_pair = (rows >= 0) & (columns >= 0)
    ones = np.ones(is_pair.sum(), "float32")
    return csr_array((ones, (rows[is_pair], columns[is_pair])), shape)


def normalised(matrix: csr_array, doubt: float = 0) -> csr_array:
    """Rows of length 1; or shorter, where their length is not far above `doubt`."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    lengths = np.sqrt(np.bincount(rows, matrix.data**2) + doubt**2 + 1e-12)
    values = (matrix.data / lengths[rows]).astype("float32")
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
