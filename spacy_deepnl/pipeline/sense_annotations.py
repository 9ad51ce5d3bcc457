"""What `deepnl_senses` stores on a Doc: one array of vectors, and a list of senses.

Each token's offset and text are stored too, so that a token that has been merged,
split or moved since has no value, and never another token's.
"""

from bisect import bisect_left
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token

# Shaped like an extension of the first token, so that spaCy moves it with the text.
_KEY = ("._.", "sense_data", 0, None)
_PLACES: Any = ["IDX", "ORTH"]


def register_sense_extensions() -> None:
    for owner, name, getter in _EXTENSIONS:
        if not owner.has_extension(name):
            owner.set_extension(name, getter=getter)


def store_senses(doc: Doc, places: Any, vectors: Any, senses: list[str | None]) -> None:
    """places: (tokens, 2), each token's first character and its ORTH."""
    data: dict[Any, Any] = doc.user_data
    data[_KEY] = places, vectors, senses


def get_senses(doc: Doc) -> list[str | None] | None:
    """Each token's sense; None if the component has not seen the Doc."""
    if (stored := _stored(doc)) is None:
        return None
    places, _, senses = stored
    if np.array_equal(places, doc.to_array(_PLACES)):
        return list(senses)
    return [_get_sense(token) for token in doc]


def _get_vectors(doc: Doc) -> Any:
    stored = _stored(doc)
    is_current = stored is not None and np.array_equal(stored[0], doc.to_array(_PLACES))
    return stored[1] if is_current else None


def _get_vector(token: Token) -> Any:
    vector = _get(token, 1)
    return None if vector is None else vector.copy()  # a view would keep its batch


def _get_sense(token: Token) -> str | None:
    return _get(token, 2)


def _get(token: Token, field: int) -> Any:
    if (stored := _stored(token.doc)) is None:
        return None
    places, row, place = stored[0], token.i, [token.idx, token.orth]
    if places[row : row + 1].tolist() != [place]:
        row = bisect_left(places[:, 0], token.idx)
        if places[row : row + 1].tolist() != [place]:
            return None
    return stored[field][row]


def _stored(doc: Doc) -> Any:
    data: dict[Any, Any] = doc.user_data
    return data.get(_KEY)


_EXTENSIONS: list[tuple[Any, str, Any]] = [
    (Doc, "sense_vectors", _get_vectors),
    (Token, "sense_vector", _get_vector),
    (Token, "sense", _get_sense),
]
