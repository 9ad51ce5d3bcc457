"""`WordVectors`: neighbours, analogies and clusters in any table of word vectors."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.util import load_model
from spacy.vectors import Vectors
from thinc.api import get_array_module, get_current_ops

from spacy_deepnl.files import InputError, StrPath, excerpt
from spacy_deepnl.vectors.clusters import k_means
from spacy_deepnl.vectors.files import EmptyVocabError, read_vectors
from spacy_deepnl.vectors.search import Array, answer_analogies, nearest, unit_rows

Row = dict[str, Any]
Query = str | Array


def row_names(vectors: Vectors) -> list[str]:
    """Each row's first key or, if the row has it too, that key's lower-casing.

    A row with no key, or none that `vectors.strings` can spell, is named "".
    """
    names, strings, key2row = [""] * vectors.shape[0], vectors.strings, vectors.key2row
    for key, row in key2row.items():
        if not names[row] and key in strings:
            name = strings[key]
            lower = name.lower()
            is_shared = lower != name and key2row.get(get_string_id(lower)) == row
            names[row] = lower if is_shared else name
    return names


def find_named_vectors(
    source: Language | Vectors | StrPath, encoding: str | None = None
) -> tuple[Any, list[str], str | None]:
    """spaCy's Vectors, their `row_names`, and the path that they came from."""
    path, vectors = (
        None,
        source.vocab.vectors if isinstance(source, Language) else source,
    )
    if isinstance(vectors, str | os.PathLike):
        path = os.fspath(vectors)
        vectors = read_vectors(path, encoding)
    if not (isinstance(vectors, Vectors) and vectors.size and vectors.key2row):
        raise InputError(
            "found no vectors, or floret's, which list no words; use a vector "
            "file or a pipeline such as en_core_web_md",
            path,
        )
    if not any(names := row_names(vectors)):
        raise InputError(
            "the vectors' words are not in their `strings`; add them, or give the "
            "pipeline that holds the vectors",
            path,
        )
    return vectors, names, path


def component_vectors(nlp: Language) -> Vectors | None:
    """The word vectors that a `deepnl_senses` holds, enabled or not."""
    for name, pipe in nlp.components:
        if nlp.get_pipe_meta(name).factory == "deepnl_senses":
            return pipe.word_vectors()  # type: ignore[attr-defined]
    return None


def _find_any_vectors(source: Any, encoding: str | None) -> tuple[Any, Any, Any]:
    """As `find_named_vectors`, but a component's serve where a Vocab has none."""
    if isinstance(source, Language) and not source.vocab.vectors.size:
        source = component_vectors(source) or source
    try:
        return find_named_vectors(source, encoding)
    except EmptyVocabError:
        if (vectors := component_vectors(load_model(source))) is None:
            raise
        return vectors, row_names(vectors), os.fspath(source)


class WordVectors:
    """Queries on word vectors. Every similarity is a cosine.

    source: A Language, spaCy's Vectors, or anything that `--vectors` takes.
    """

    def __init__(
        self, source: Language | Vectors | StrPath, *, encoding: str | None = None
    ) -> None:
        vectors, self._names, self._path = _find_any_vectors(source, encoding)
        # A row without a name can be no answer, so it is left out from the start.
        kept = [row for row, name in enumerate(self._names) if name]
        self._rows: dict[int, int] = dict(vectors.key2row)
        data, ops = vectors.data, get_current_ops()
        if ops.name == "cupy":
            data = ops.asarray(data)
        self._xp = get_array_module(data)
        if len(kept) < len(self._names):
            new = {row: i for i, row in enumerate(kept)}
            self._rows = {k: new[row] for k, row in self._rows.items() if row in new}
            self._names = list(filter(None, self._names))
            data = data[self._xp.asarray(kept)]
        self._units = unit_rows(data)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, word: str) -> bool:
        return self._find(word) is not None

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self._units.shape[1]} dimensions>"

    @property
    def words(self) -> list[str]:
        """Each row's name, in the table's order."""
        return list(self._names)

    @property
    def words_by_key(self) -> list[str]:
        """In the order of the keys, which in en_core_web_lg, unlike that of the rows,
        is by frequency."""
        return [self._names[row] for row in dict.fromkeys(self._rows.values())]

    def unit_vectors(self, words: Iterable[str]) -> Array:
        """A row of length 1 for each word."""
        return self._units[self._xp.asarray(list(map(self._row, words)), "int64")]

    def similarity(self, a: Query, b: Query) -> float:
        """The cosine of two words or vectors."""
        return float((self._vector(a) @ self._vector(b)).clip(-1, 1))

    def neighbours(self, query: Query, k: int = 10) -> list[Row]:
        """The `k` words nearest to a word or a vector, as `word` and `similarity`."""
        own = [query] if isinstance(query, str) else []
        return self._nearest(self._vector(query), k, own)

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[Row]:
        """`a` is to `b` as `c` is to these: the words nearest to b - a + c."""
        query = self._vector(b) - self._vector(a) + self._vector(c)
        return self._nearest(query, k, [a, b, c])

    def check_analogies(self, questions: Iterable[Iterable[str]]) -> list[bool | None]:
        """For words (a, b, c, d), whether d is the best answer; None if one is unknown.

        Case is ignored in answers, so "Queen" counts for "queen", and "King" is as much
        ruled out as "king".
        """
        found: list[Any] = [tuple(map(self._find, words)) for words in questions]
        known = (rows[:3] for rows in found if None not in rows)
        answers = answer_analogies(self._units, known, self._case_variants)
        return [
            None if None in rows else answers[rows[:3]] in self._case_variants(rows[3])
            for rows in found
        ]

    def clusters(
        self,
        k: int | None = None,
        *,
        limit: int | None = None,
        seed: int = 0,
        iterations: int = 25,
    ) -> list[Row]:
        """Each `word`, its k-means `cluster` and its `similarity` to the centre.

        k: By default 100, or a tenth of the words if that is less.
        limit: Cluster only the first rows, which in most tables are the most frequent.
        iterations: The most to run; they stop sooner once nearly no word moves.
        """
        _check_least(1, k=k, limit=limit, iterations=iterations)
        _check_least(0, seed=seed)
        names = self._names[:limit]
        k = k or max(1, min(100, len(names) // 10))
        if k > len(names):
            raise InputError(
                f"asked for {k:,} clusters of {len(names):,} words; ask for fewer",
                self._path,
            )
        found = k_means(self._units[:limit], k, seed=seed, iterations=iterations)
        return [
            {"word": word, "cluster": cluster, "similarity": cosine}
            for word, cluster, cosine in zip(names, *found, strict=True)
        ]

    def _find(self, word: str) -> int | None:
        try:
            row = self._rows.get(get_string_id(word))
            return self._rows.get(get_string_id(word.lower())) if row is None else row
        except UnicodeEncodeError:  # as from a terminal with another encoding
            return None

    def _row(self, word: str) -> int:
        row = self._find(word)
        if row is None:
            raise InputError(
                f"found no vector for {excerpt(word)}, as written or in lower case; "
                "check the spelling, or try a more common word",
                self._path,
            )
        return row

    def _vector(self, query: Query) -> Array:
        if isinstance(query, str):
            return self._units[self._row(query)]
        width = self._units.shape[1]
        try:
            vector = self._xp.asarray(query, "float32")
            if vector.shape == (width,) and np.isfinite(vector).all() and vector.any():
                return unit_rows(vector[None])[0]
        except TypeError, ValueError:
            pass
        raise InputError(
            f"found {excerpt(query)}, expected a word or a vector of {width} finite "
            "numbers that are not all zero"
        )

    def _nearest(self, query: Array, k: int, own: list[str]) -> list[Row]:
        _check_least(1, k=k)
        found = nearest(self._units, query, k, [self._row(word) for word in own])
        return [{"word": self._names[row], "similarity": score} for row, score in found]

    def _case_variants(self, row: int) -> list[int]:
        return self._rows_by_lower_case[self._names[row].lower()]

    @cached_property
    def _rows_by_lower_case(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self._names):
            rows[name.lower()].append(row)
        return rows


def _check_least(least: int, **settings: int | None) -> None:
    for name, value in settings.items():
        if value is not None and value < least:
            raise InputError(f"found {name} {value}, expected {least} or more")
