"""A table of word vectors by name, and its place in a spaCy Vocab."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from spacy.util import OOV_RANK
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import get_current_ops, to_numpy

from spacy_deepnl.files import StrPath
from spacy_deepnl.vectors.files import write_vectors
from spacy_deepnl.vectors.table import find_named_vectors
from spacy_deepnl.vectors.training import Floats


@dataclass(frozen=True)
class KeyedTable:
    """words: By row. others: Further words, each with the row that it shares."""

    words: list[str]
    data: Floats
    others: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, source: Any) -> KeyedTable:
        """source: A Language, spaCy's Vectors, or what `read_vectors` takes."""
        vectors, names, _ = find_named_vectors(source)
        used = [row for row, name in enumerate(names) if name]
        number = {row: i for i, row in enumerate(used)}
        others = {
            word: number[row]
            for key, row in vectors.key2row.items()
            if key in vectors.strings and (word := vectors.strings[key]) != names[row]
        }
        data = np.asarray(to_numpy(vectors.data)[used], "float32")
        return cls([names[row] for row in used], data, others)

    @property
    def rows(self) -> dict[str, int]:
        """Each row's own word comes first."""
        return {word: row for row, word in enumerate(self.words)} | self.others

    def updated(self, words: Sequence[str], data: Floats) -> KeyedTable:
        """With these vectors, in their words' own rows or else in new ones."""
        if not words:
            return self
        rows = {word: row for row, word in enumerate(self.words)}
        new = [word for word in words if word not in rows]
        rows |= {word: row for row, word in enumerate(new, len(self.words))}
        table = np.pad(self.data, [(0, len(new)), (0, 0)])
        table[[rows[word] for word in words]] = data
        return KeyedTable(self.words + new, table, self.others)

    def without_casings(self) -> KeyedTable:
        """Drop the other words that are only a row's own with capitals."""
        others = {w: r for w, r in self.others.items() if w.lower() != self.words[r]}
        return KeyedTable(self.words, self.data, others)

    def write(self, path: StrPath) -> None:
        """A file cannot share rows, so they are repeated."""
        others, data = self.without_casings().others, self.data
        if others:
            data = np.concatenate([data, data[list(others.values())]])
        write_vectors(path, [*self.words, *others], data)

    def install(self, vocab: Vocab, name: str, spellings: Iterable[str]) -> None:
        """Make this the Vocab's table.

        spaCy looks up exact text and does not save any other choice. So a lower-case
        word's row gets further keys: its capitalised forms, and any of `spellings`.
        """
        rows = self.rows
        forms = [*spellings, *map(str.upper, rows), *map(str.capitalize, rows)]
        cased = {
            f: rows[f.lower()] for f in forms if f not in rows and f.lower() in rows
        }
        # The order of a row's keys decides its name; see `row_names`.
        early = {f: row for f, row in cased.items() if f.lower() == self.words[row]}
        keys = early | rows | cased
        vectors = Vectors(data=np.ascontiguousarray(self.data), name=name)
        vocab.vectors = vectors
        for key, row in keys.items():
            vectors.key2row[vocab.strings.add(key)] = row
        vectors.to_ops(get_current_ops())
        for lexeme in vocab:  # those that exist remember their rows in the old table
            lexeme.rank = vectors.key2row.get(lexeme.orth, OOV_RANK)
