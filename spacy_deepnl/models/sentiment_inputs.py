"""The sentiment model's two tables: word vectors and lexicons, and learned features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy
import srsly
from thinc.api import Model, deserialize_attr, get_ops, serialize_attr

from spacy_deepnl.kernels import KeyIndex, spell_pieces
from spacy_deepnl.layers.negation import GATES, Floats
from spacy_deepnl.layers.table import EmbeddingTable, Keys, Rows

# The lengths that inputs are scaled to, which set how fast the model learns from them.
VECTOR_LENGTH, LEXICON_LENGTH = 4.0, 3.0
LATE_STRENGTH = 0.5  # of a feature that the training data lacked at the start


class WordInputs:
    """What is known of a word beforehand: its vector, and the lexicons that list it.

    Words that `spell_pieces` reads alike share a row. Row 0 is zeros, for all others.
    """

    def __init__(self) -> None:
        self._index = KeyIndex()
        self.vectors = numpy.zeros((1, 1), "float16")
        self._mean, self._scale = numpy.zeros(1, "float32"), 1.0
        self._lexicons: list[KeyIndex] = []

    @property
    def width(self) -> int:
        return self.vectors.shape[1] + len(self._lexicons)

    def set_vectors(self, rows: Mapping[str, int], table: Floats, used: Keys) -> None:
        """used: The keys of a sample of running text, to centre and scale by."""
        words = sorted((w for w in rows if " " not in w), key=lambda w: w != w.lower())
        self._index = KeyIndex()
        _, firsts = numpy.unique(
            self._index.add(spell_pieces(words)[0]), return_index=True
        )
        chosen = table[[rows[words[i]] for i in firsts.tolist()]]
        self.vectors = numpy.zeros((len(self._index), table.shape[1]), "float16")
        self.vectors[1:] = chosen.clip(-6e4, 6e4)  # all that float16 can hold
        found = self.find(used)
        sample = self.vectors[found[found > 0]].astype("float32")
        self._mean = sample.sum(axis=0) / numpy.float32(max(len(sample), 1))
        square = float(numpy.square(sample - self._mean).sum()) / max(len(sample), 1)
        self._scale = VECTOR_LENGTH / square**0.5 if square else 1.0

    def set_lexicons(self, lexicons: Iterable[Sequence[str]]) -> None:
        self._lexicons = [KeyIndex(spell_pieces(list(words))[0]) for words in lexicons]

    def find(self, keys: Keys) -> Rows:
        return self._index.find(keys)

    def for_kernel(self, W: Floats) -> tuple[Any, ...]:
        """The arguments with which `EvidenceKernel` computes `lookup(keys) @ W`."""
        dim = self.vectors.shape[1]
        projection = numpy.hstack([self._scale * W[:dim].T, LEXICON_LENGTH * W[dim:].T])
        return (
            self._index,
            self.vectors.view("uint16"),
            self._lexicons,
            numpy.ascontiguousarray(projection),
            -projection[:, :dim] @ self._mean,
        )

    def lookup(self, keys: Keys) -> Floats:
        """(words, width)"""
        dim = self.vectors.shape[1]
        X = numpy.empty((len(keys), self.width), "float32")
        rows = self.find(keys)
        X[:, :dim] = self.vectors.take(rows, 0) - self._mean
        X[:, :dim] *= (rows > 0)[:, None] * numpy.float32(self._scale)
        for column, lexicon in enumerate(self._lexicons, dim):
            X[:, column] = LEXICON_LENGTH * (lexicon.find(keys) > 0)
        return X


@serialize_attr.register(WordInputs)
def _save(_: WordInputs, inputs: WordInputs, name: str, model: Model[Any, Any]) -> Any:
    indices = [index.keys for index in (inputs._index, *inputs._lexicons)]
    return srsly.msgpack_dumps([inputs.vectors, inputs._mean, inputs._scale, *indices])


@deserialize_attr.register(WordInputs)
def _load(_: WordInputs, data: bytes, name: str, model: Model[Any, Any]) -> WordInputs:
    inputs = WordInputs()
    inputs.vectors, inputs._mean, inputs._scale, *indices = srsly.msgpack_loads(data)
    inputs._index, *inputs._lexicons = map(KeyIndex, indices)
    if len(inputs._index) != len(inputs.vectors):
        raise ValueError("its words do not match its vectors")
    return inputs


class FeatureTable(EmbeddingTable):
    """For each word, piece of a word and pair of words: evidence for each class, and
    gates. It stays on the CPU.

    strengths: (rows, 2), fixed factors on a row's evidence and on its gates. A feature
        that is more lopsided between the classes learns faster (Wang and Manning,
        2012), and only frequent ones learn to act on their neighbours.
    """

    def __init__(self, classes: int) -> None:
        super().__init__(classes + GATES, spread=0.0)
        self.ops = get_ops("numpy")
        self.strengths = numpy.zeros((1, 2), "float32")
        self.clear()

    def add_keys(self, keys: Keys) -> Rows:
        rows = self.add(keys, numpy.zeros(len(keys), bool))
        if len(self.strengths) < len(self.index):
            late = numpy.zeros((len(self.weights) - len(self.strengths), 2), "float32")
            late[:, 0] = LATE_STRENGTH
            self.strengths = numpy.concatenate([self.strengths, late])
        return rows

    def factors(self, rows: Rows) -> Floats:
        """(rows, width)"""
        return self.strengths.take(rows, 0).repeat([self.width - GATES, GATES], axis=1)

    def values(self, rows: Rows) -> Floats:
        return self.weights.take(rows, 0) * self.factors(rows)

    def prune(self, size: int) -> None:
        """Keep the features that add most to the scores of the training texts."""
        rows = numpy.arange(len(self.index), dtype="int32")
        effect = numpy.square(self.values(rows)).sum(axis=1) * self.counts[rows]
        effect[0] = numpy.inf
        kept = numpy.sort(numpy.argsort(-effect, kind="stable")[:size])
        self.strengths = self.strengths[kept]
        index = KeyIndex(self.index.keys[kept])
        self._fill(index, self.counts[kept], self.weights[kept])

    def copy(self) -> FeatureTable:
        return FeatureTable(self.width - GATES).from_bytes(self.to_bytes())

    def to_device(self, device_type: str, device_id: int) -> None:
        pass

    def to_bytes(self) -> bytes:
        strengths = self.strengths[: len(self.index)].astype("float16")
        return bytes(srsly.msgpack_dumps([self.width, strengths, super().to_bytes()]))

    def from_bytes(self, data: bytes) -> FeatureTable:
        self.width, strengths, rest = srsly.msgpack_loads(data)
        super().from_bytes(rest)
        self.strengths = strengths.astype("float32")
        if self.strengths.shape != (len(self.index), 2):
            raise ValueError("its features do not match their strengths")
        return self
