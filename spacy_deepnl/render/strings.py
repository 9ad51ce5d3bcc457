"""From whole arrays of spaCy's hashes to their strings."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.strings import StringStore

from spacy_deepnl.kernels import KeyIndex

MAX_STRINGS = 100_000


class _Decoder(threading.local):
    """A hash stands for the same string in every Vocab and every memory zone."""

    def __init__(self, room: int = MAX_STRINGS) -> None:
        self._index = KeyIndex()
        self._strings = np.full(room, "", object)

    def __call__(self, keys: NDArray[np.uint64], store: StringStore) -> Any:
        """Lists of strings, nested as `keys` is."""
        flat = keys.ravel()
        if len(self._index) + len(flat) > len(self._strings):
            _Decoder.__init__(self, MAX_STRINGS + len(flat))
        known = len(self._index)
        rows = self._index.add(flat)
        if len(self._index) > known:
            new = dict.fromkeys(flat[rows >= known].tolist())
            try:
                self._strings[known : len(self._index)] = [store[key] for key in new]
            except BaseException:  # the index now has keys that have no strings
                _Decoder.__init__(self)
                raise
        return self._strings[rows].reshape(keys.shape).tolist()


decode = _Decoder()
