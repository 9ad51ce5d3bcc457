"""The model of `deepnl_senses`: a context encoder and an inventory of senses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.tokens import Doc
from thinc.api import Model, deserialize_attr, noop, serialize_attr

from spacy_deepnl.models.contexts import ContextEncoder, Floats, Tokens
from spacy_deepnl.models.inventory import Inventory
from spacy_deepnl.models.lexicon import Hashes


class DocSenses(NamedTuple):
    """A row or an item for each token of a Doc."""

    tokens: Hashes  # its first character and its ORTH
    vectors: Floats
    senses: list[str | None]


@dataclass(frozen=True)
class SenseTables:
    """All that is learned. It stays on the CPU, and is replaced but never changed."""

    encoder: ContextEncoder
    inventory: Inventory

    def predict(
        self, docs: Sequence[Doc], context_share: float, threads: int
    ) -> list[DocSenses]:
        if not docs:
            return []
        tokens = Tokens.read(docs)
        vectors = self.encoder.encode(tokens, context_share, threads)
        senses = self.inventory.choose(tokens, vectors)
        places = np.stack([tokens.starts, tokens.orths], axis=1)
        found, start = [], 0
        for doc in docs:
            part = slice(start, start + len(doc))
            # Views, as in `doc.tensor`: a copy for each Doc would cost as much again.
            found.append(DocSenses(places[part], vectors[part], senses[part]))
            start = part.stop + 1
        return found

    def to_dict(self) -> dict[str, Any]:
        return {name: part.to_dict() for name, part in vars(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "SenseTables":
        inventory = Inventory.from_dict(saved["inventory"])
        return cls(ContextEncoder(**saved["encoder"]), inventory)


@dataclass
class Holder:
    """Thinc chooses how to load an attribute by the type that it has already."""

    tables: SenseTables | None = None


def build_sense_model() -> Model[Any, Any]:
    """It only carries the tables, so that they are saved as any other model is."""
    model: Model[Any, Any] = noop()
    model.attrs["holder"] = Holder()
    return model


@serialize_attr.register(Holder)
def _save(_: Any, holder: Holder, name: str, model: Any) -> bytes:
    return srsly.msgpack_dumps(holder.tables and holder.tables.to_dict())


@deserialize_attr.register(Holder)
def _load(_: Any, data: bytes, name: str, model: Any) -> Holder:
    saved = srsly.msgpack_loads(data)
    return Holder(saved and SenseTables.from_dict(saved))
