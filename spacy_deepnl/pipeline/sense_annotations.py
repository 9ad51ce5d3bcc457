"""What `deepnl_senses` stores on a Doc, and the extensions that read it.

A token that has been merged or split since has no value.
"""

from typing import Any

import numpy as np
from spacy.tokens import Doc, Token

from spacy_deepnl.models.contexts import Floats
from spacy_deepnl.models.senses import DocSenses
from spacy_deepnl.pipeline.blocks import Blocks, extension_keys

_BLOCKS = Blocks("sense_block", DocSenses)
_UNPACKED = "sense_data"  # the first release's places, float32 vectors and senses


def register_sense_extensions() -> None:
    for owner, name, getter in _EXTENSIONS:
        if not owner.has_extension(name):
            owner.set_extension(name, getter=getter)


def store_senses(doc: Doc, senses: DocSenses) -> None:
    data: dict[Any, Any] = doc.user_data
    if data:
        _migrate(doc)
        _BLOCKS.clear(doc)
    data[_BLOCKS.key] = tuple(senses)


def get_senses(doc: Doc) -> list[str | None] | None:
    """Each token's sense; None if the component has not seen the Doc."""
    _migrate(doc)
    if block := _BLOCKS.whole(doc):
        return list(block.senses)
    return (
        list(map(_get_sense, doc)) if any(extension_keys(doc, _BLOCKS.name)) else None
    )


def _get_vectors(doc: Doc) -> Floats | None:
    _migrate(doc)
    if block := _BLOCKS.whole(doc):
        return block.vectors(0, len(doc))
    blocks = list(_BLOCKS.all(doc))
    if len(blocks) == 1:  # as in a Doc that was cut from another
        block, start = _find(doc[0]) if len(doc) else (blocks[0], 0)
        if block and block.orths.startswith(doc.to_array("ORTH").tobytes(), 8 * start):
            return block.vectors(start, start + len(doc))
    vectors = []
    for token in doc:
        if (vector := _get_vector(token)) is None:
            return None
        vectors.append(vector)
    return np.stack(vectors) if vectors else None


def _get_vector(token: Token) -> Floats | None:
    block, row = _find(token)
    return None if block is None else block.vectors(row, row + 1)[0]


def _get_sense(token: Token) -> str | None:
    block, row = _find(token)
    return None if block is None else block.senses[row]


def _find(token: Token) -> tuple[DocSenses | None, int]:
    _migrate(token.doc)
    block, start, stop = _BLOCKS.find(token) or (None, 0, 0)
    return block if stop - start == 1 else None, start


def _migrate(doc: Doc) -> None:
    data: dict[Any, Any] = doc.user_data
    if values := data.pop(("._.", _UNPACKED, 0, None), None):
        data[_BLOCKS.key] = tuple(DocSenses.from_arrays(*values))


_EXTENSIONS: list[tuple[Any, str, Any]] = [
    (Doc, "sense_vectors", _get_vectors),
    (Token, "sense_vector", _get_vector),
    (Token, "sense", _get_sense),
]
