"""A word's vector in its context: its own, joined to a weighted sum of those around."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc

from spacy_deepnl.kernels import SharedRows, join_contexts, padded_table
from spacy_deepnl.kernels.threads import spread
from spacy_deepnl.models.lexicon import Hashes, Lexicon, Numbers

Floats = NDArray[np.float32]

NO_ROW, BOUNDARY = -1, -2

_COLUMNS: Any = [IDS[name] for name in ("IDX", "ORTH", "LOWER", "IS_SPACE")]
_END_OF_DOC = np.zeros((1, len(_COLUMNS)), "uint64")


def pad_rows(table: Floats) -> Floats:
    """A copy that the kernels can read."""
    padded = padded_table(*table.shape)
    padded[:, : table.shape[1]] = table
    return padded


class Tokens(NamedTuple):
    """The tokens of some Docs, with a blank one after each Doc."""

    starts: Hashes  # in characters
    orths: Hashes
    lowers: Hashes
    is_space: NDArray[np.bool_]
    is_boundary: NDArray[np.bool_]  # the blank tokens, and blank lines

    @classmethod
    def read(cls, docs: Sequence[Doc]) -> Tokens:
        tables = [
            part for doc in docs for part in (doc.to_array(_COLUMNS), _END_OF_DOC)
        ]
        starts, orths, lowers, spaces = np.concatenate(tables).T.copy()
        is_boundary = orths == 0
        (at,) = spaces.nonzero()
        owners = is_boundary.cumsum()[at].tolist()
        is_boundary[at] = [
            docs[owner].vocab.strings[orth].count("\n") > 1
            for owner, orth in zip(owners, orths[at].tolist(), strict=True)
        ]
        return cls(starts, orths, lowers, spaces > 0, is_boundary)


class ContextEncoder:
    """The context is D times the sum of weights[row] * decay[distance] * table[row].

    keys, rows: The hash of each word, and its row in `table` and `weights`.
    decay: By distance, from 0 to the furthest word that counts.
    mixing: D, or None for the identity.
    """

    def __init__(
        self,
        keys: Hashes,
        rows: Numbers,
        table: Floats,
        weights: Floats,
        decay: Floats,
        mixing: Floats | None = None,
    ) -> None:
        if not (len(weights) == len(table) > rows.max() and len(decay)):
            raise ValueError("its word vectors and their weights differ in number")
        self.keys, self.rows, self.dim = keys, rows, int(table.shape[1])
        self.weights, self.decay, self.mixing = weights, decay, mixing
        self.lexicon = Lexicon(keys, rows, NO_ROW)
        self._words = pad_rows(table)
        # D is linear, so each word is multiplied by it once, here.
        self._contexts = self._words if mixing is None else pad_rows(table @ mixing.T)
        self._shared = SharedRows(self._words.view("uint8"), 4 * self.dim)

    def __reduce__(self) -> tuple[Any, ...]:
        return ContextEncoder, tuple(self.to_dict().values())

    @property
    def table(self) -> Floats:
        return self._words[:, : self.dim]

    def to_dict(self) -> dict[str, Any]:
        names = "keys", "rows", "table", "weights", "decay", "mixing"
        return {name: getattr(self, name) for name in names}

    def word_vectors(self, words: list[str]) -> Floats:
        """Zeros for a word that has none."""
        rows = self.lexicon.find_words(words)
        return self.table[rows] * (rows != NO_ROW)[:, None]

    def find_rows(self, tokens: Tokens) -> Numbers:
        """Each token's row, NO_ROW or BOUNDARY. White space never has a row."""
        rows = self.lexicon.find(tokens.orths, tokens.lowers)
        rows[tokens.is_space] = NO_ROW
        rows[tokens.is_boundary] = BOUNDARY
        return rows

    def share_words(self, rows: Numbers) -> tuple[bytes, ...]:
        """Each row's vector, or zeros. Equal rows are one object."""
        return self._shared.take(rows)

    def encode(
        self,
        tokens: Tokens,
        context_share: float,
        threads: int = 1,
        rows: Numbers | None = None,
    ) -> Floats:
        """(tokens, 2 * dim). White space is zero, and no part of any distance.

        rows: Those of `find_rows`, if they are at hand.
        """
        rows = self.find_rows(tokens) if rows is None else rows
        is_kept = tokens.is_boundary | ~tokens.is_space
        text = rows[is_kept]
        positions = np.where(is_kept, is_kept.cumsum(), len(text)) - 1
        return self.encode_rows(text, positions, context_share, threads)

    def encode_rows(
        self,
        text: Numbers,
        positions: NDArray[Any],
        context_share: float,
        threads: int = 1,
    ) -> Floats:
        """text: Rows, NO_ROW and BOUNDARY."""
        positions = positions.astype("int32")
        out = np.empty((len(positions), 2 * self.dim), "float32")
        arrays = self._words, self._contexts, self.weights, self.decay, text

        def work(start: int, stop: int) -> None:
            join_contexts(
                *arrays, positions[start:stop], context_share, out[start:stop]
            )

        spread(threads, work, 0, len(positions))
        return out
