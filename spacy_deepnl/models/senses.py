"""The model of `deepnl_senses`: a context encoder and an inventory of senses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.tokens import Doc
from thinc.api import Model, deserialize_attr, noop, serialize_attr

from spacy_deepnl.kernels import pack_contexts, unpack_vectors
from spacy_deepnl.models.contexts import ContextEncoder, Floats, Tokens
from spacy_deepnl.models.inventory import Inventory
from spacy_deepnl.models.lexicon import Hashes


class DocSenses(NamedTuple):
    """A row or an item for each token of a Doc, in plain values.

    Fresh memory costs more time than computing the vectors does. So all uses of a word
    share its half, and the contexts are 16-bit integers.
    """

    starts: bytes  # int32
    orths: bytes  # uint64
    words: Sequence[bytes]  # float32
    contexts: bytes
    senses: Sequence[str | None]
    dim: int
    context_share: float

    def vectors(self, start: int, stop: int) -> Floats:
        halves = self.words, self.contexts
        return unpack_vectors(*halves, start, stop, self.dim, self.context_share)

    @classmethod
    def from_arrays(
        cls, places: Hashes, vectors: Floats, senses: Sequence[str | None]
    ) -> DocSenses:
        """places: (tokens, 2), each token's first character and its ORTH."""
        dim = vectors.shape[1] // 2
        word, context = np.square(vectors).reshape(-1, 2, dim).sum(2).max(0, initial=0)
        share = min(float(context or 1 - word), 1.0)
        return cls(
            places[:, 0].astype("int32").tobytes(),
            places[:, 1].tobytes(),
            [row[:dim].tobytes() for row in vectors],
            pack_contexts(vectors, share),
            senses,
            dim,
            share,
        )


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
        encoder, rows = self.encoder, self.encoder.find_rows(tokens)
        vectors = encoder.encode(tokens, context_share, threads, rows)
        words, senses = (
            encoder.share_words(rows),
            self.inventory.choose(tokens, vectors),
        )
        starts = tokens.starts.astype("int32")
        found, start = [], 0
        for doc in docs:
            part = slice(start, start + len(doc))
            places = starts[part].tobytes(), tokens.orths[part].tobytes()
            halves = words[part], pack_contexts(vectors[part], context_share)
            found.append(
                DocSenses(*places, *halves, senses[part], encoder.dim, context_share)
            )
            start = part.stop + 1
        return found

    def to_dict(self) -> dict[str, Any]:
        return {name: part.to_dict() for name, part in vars(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> SenseTables:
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
