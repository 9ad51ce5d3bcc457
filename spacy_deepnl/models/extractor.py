"""Running a model's features together, to give each word its embedding keys."""

from collections.abc import Mapping
from typing import Any

import numpy
import srsly
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.vocab import Vocab
from thinc.api import Model, deserialize_attr, serialize_attr

from spacy_deepnl.kernels import Speller, Spelling, Words
from spacy_deepnl.models.features import (
    ContextFeature,
    Feature,
    Keys,
    SpellingFeature,
    TextFeature,
)
from spacy_deepnl.models.vectors import Floats, VectorFeature


class Extractor:
    """Keys are salted with the feature's name, so all features share one table."""

    def __init__(self, features: Mapping[str, Feature]) -> None:
        # Sorted, since a config's sections may be reordered when it is saved.
        self.features = dict(sorted(features.items()))
        # What `initialize` will hand to the features, by name.
        self.data: Mapping[str, Any] = {}
        self.vectors: list[VectorFeature] = []
        self._contextual: list[tuple[str, ContextFeature]] = []
        self._textual: list[tuple[int, numpy.uint64, TextFeature]] = []
        columns: list[tuple[int, int, int]] = []
        for name, feature in self.features.items():
            if isinstance(feature, SpellingFeature):
                columns += [(feature.kind, n, _salt(name, n)) for n in feature.sizes]
            elif isinstance(feature, TextFeature):
                self._textual.append((len(columns), numpy.uint64(_salt(name)), feature))
                columns.append((int(Spelling.NOTHING), 0, 0))
            elif isinstance(feature, ContextFeature):
                self._contextual.append((name, feature))
            elif isinstance(feature, VectorFeature):
                self.vectors.append(feature)
            else:
                raise ValueError(
                    f"The feature {name!r} is a {type(feature).__name__}; its function "
                    "must return a TextFeature or a DocFeature"
                )
        if not self.features:
            raise ValueError("The model has no features; list at least one")
        self.speller = Speller(columns or [(int(Spelling.NOTHING), 0, 0)])

    @property
    def is_only_spelling(self) -> bool:
        return not (self._textual or self._contextual or self.vectors)

    def initialize(self, vocab: Vocab) -> None:
        data, self.data = self.data, {}
        if unknown := data.keys() - self.features.keys():
            raise ValueError(
                f"Got data for {sorted(unknown)}, but the model's features are "
                f"{list(self.features)}; add it under [...model.tok2vec.features]"
            )
        for name, feature in self.features.items():
            try:
                feature.initialize(vocab, data.get(name))
            except ValueError as error:
                raise ValueError(f"The feature {name!r}: {error}") from None

    def context_keys(self, words: Words) -> Keys | None:
        """(words, columns) for the features that depend on context, if any do."""
        if not self._contextual:
            return None
        blocks = []
        for name, feature in self._contextual:
            keys = feature.keys(words)
            salts = [_salt(name, column) for column in range(keys.shape[1])]
            blocks.append(keys ^ numpy.array(salts, "uint64"))
        return numpy.hstack(blocks)

    def keys(self, texts: list[str], context_keys: Keys | None) -> Keys:
        """(texts, columns) for all features but the vectors."""
        keys = self.speller(texts)
        for column, salt, feature in self._textual:
            keys[:, column] = feature.keys(texts) ^ salt
        return keys if context_keys is None else numpy.hstack([keys, context_keys])

    def lookup_vectors(self, vocab: Vocab, texts: list[str]) -> Floats:
        return numpy.hstack([feature.lookup(vocab, texts) for feature in self.vectors])


def _salt(name: str, column: int = 0) -> int:
    return hash_string(f"{name}/{column}")


@serialize_attr.register(Extractor)
def _save(_: Extractor, extractor: Extractor, name: str, model: Model[Any, Any]) -> Any:
    return srsly.msgpack_dumps({k: v.to_dict() for k, v in extractor.features.items()})


@deserialize_attr.register(Extractor)
def _load(extractor: Extractor, data: bytes, name: str, model: Model[Any, Any]) -> Any:
    saved = srsly.msgpack_loads(data)
    if saved.keys() != extractor.features.keys():
        raise ValueError(
            f"it was trained with the features {list(saved)}, "
            f"but the config lists {list(extractor.features)}"
        )
    for key, feature in extractor.features.items():
        feature.from_dict(saved[key])
    return extractor
