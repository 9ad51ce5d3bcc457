"""Word vectors from any file or pipeline that a user names, and back to a file."""

import os
import re
from itertools import chain
from pathlib import Path

import numpy as np
from spacy import util
from spacy.strings import StringStore
from spacy.vectors import Vectors

from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.files import InputError, StrPath, atomic_file, excerpt, uncompressed
from spacy_deepnl.kernels import format_rows
from spacy_deepnl.vectors.binary import format_entries, read_binary
from spacy_deepnl.vectors.keys import escape_key, unescape_key
from spacy_deepnl.vectors.text import Floats, Table, read_pair, read_text

BATCH_NUMBERS = 1 << 16  # whose text stays in the processor's cache

_FORMATTERS = {".txt": format_rows, ".vec": format_rows, ".bin": format_entries}
_SENNA_FILES = ("hash/words.lst", "embeddings/embeddings.txt")


def is_vector_file(path: StrPath) -> bool:
    """Whether the name is one that `write_vectors` takes."""
    return format_suffix(path) in _FORMATTERS


def names_vector_files(source: StrPath) -> bool:
    """Whether `source` stands for vectors alone, as against a whole pipeline."""
    path = Path(source)
    if _find_pair(path):
        return True
    return not path.is_dir() and (path.exists() or is_vector_file(path))


class EmptyVocabError(InputError):
    """The pipeline is sound, but its Vocab has no vectors."""


def read_vectors(source: str, encoding: str | None = None) -> Vectors:
    """The reader `spacy_deepnl.Vectors.v1`.

    source: A file (`.bin` is word2vec's binary format, any other is text), a word list
        and a matrix as "WORDS,MATRIX", SENNA's folder, a saved pipeline's folder, or an
        installed pipeline's name.
    """
    path = Path(source)
    if pair := _find_pair(path):
        return _make_vectors(read_pair(*pair, encoding), pair[1])
    if path.is_dir():
        return _read_pipeline(path, source)
    if not path.exists() and str(source) != "-":
        if str(source).isidentifier() and util.is_package(str(source)):
            return _read_pipeline(util.get_package_path(str(source)), source)
        raise InputError(
            "no such file, folder or installed pipeline; check the path, or install "
            "the pipeline with `python -m spacy download`",
            source,
        )
    read = read_binary if format_suffix(path) == ".bin" else read_text
    keys, data = read(path, encoding)
    return _make_vectors((list(map(unescape_key, keys)), data), path)


def write_vectors(path: StrPath, words: list[str], table: Floats) -> None:
    """Write word2vec text (`.txt`, `.vec`) or binary (`.bin`), perhaps compressed.

    table: (words, width). Both formats keep every bit of its values.
    """
    if not is_vector_file(path):
        raise InputError("expected a name that ends in .txt, .vec or .bin", path)
    table = np.ascontiguousarray(table, np.float32)
    if table.ndim != 2 or len(table) != len(words) or not table.size or "" in words:
        raise InputError(
            f"found {len(words):,} words and a table of shape {table.shape}, expected "
            "a row of numbers for each of one or more words, none of them empty",
            path,
        )
    for row in np.flatnonzero(~np.isfinite(table).all(axis=1))[:1]:
        raise InputError(
            f"the vector of {excerpt(words[row])} holds NaN or infinity, expected "
            "finite numbers; train again with a lower learning rate",
            path,
        )
    keys = [escape_key(word).encode(errors="backslashreplace") for word in words]
    format_batch = _FORMATTERS[format_suffix(path)]
    step = max(1, BATCH_NUMBERS // table.shape[1])
    with atomic_file(path, binary=True) as file:
        file.write(b"%d %d\n" % table.shape)
        for i in range(0, len(keys), step):
            file.write(format_batch(keys[i : i + step], table[i : i + step]))


def _find_pair(path: Path) -> tuple[Path, Path] | None:
    """The word list and the matrix. Reading them reports one that is missing."""
    if path.exists():
        pairs = [(path / _SENNA_FILES[0], path / _SENNA_FILES[1])]
    else:  # either name may have commas of its own
        name = str(path)
        commas = [comma.start() for comma in re.finditer(",", name)]
        pairs = [(Path(name[:i]), Path(name[i + 1 :])) for i in commas]
    found = [pair for pair in pairs if any(map(os.path.isfile, pair))]
    return max(found, key=lambda pair: all(map(os.path.isfile, pair)), default=None)


def _make_vectors(table: Table, path: Path) -> Vectors:
    keys, data = table
    strings = StringStore()
    vectors = Vectors(strings=strings, data=data, name=uncompressed(path).stem)
    for row, key in enumerate(keys):
        # Files run from frequent words to rare, so a repeated key keeps its first row.
        vectors.key2row.setdefault(strings.add(key), row)
    return vectors


def _read_pipeline(folder: Path, source: str) -> Vectors:
    # An installed package keeps the pipeline in a folder of its own.
    places = "vocab", "*/vocab", "starter/pipeline/vocab"
    vocab = next(chain.from_iterable(map(folder.glob, places)), None)
    if vocab is None:
        raise InputError(
            "found a folder with no spaCy pipeline in it; name a pipeline or a file",
            source,
        )
    try:
        name = util.load_meta(vocab.parent / "meta.json").get("vectors", {}).get("name")
        vectors: Vectors = Vectors(name=name).from_disk(vocab)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"the pipeline is damaged ({error}); save or install it again", source
        ) from None
    if not vectors.size:
        raise EmptyVocabError(
            "the pipeline has no vectors; use one that has, such as en_core_web_md",
            source,
        )
    return vectors
