"""Reading word vectors: word2vec, GloVe, fastText, or a spaCy pipeline's table."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray
from spacy import util
from spacy.strings import StringStore
from spacy.vectors import Vectors

from spacy_deepnl.files import (
    InputError,
    excerpt,
    open_bytes,
    read_lines,
    uncompressed,
)

BATCH_ROWS = 4096
BLOCK_BYTES = 1 << 20

_HEADER = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,6})\s*")
_NUMBER = re.compile(r"(?i)[-+]?(?:\d*\.(\d+)|\d+\.?|nan|inf)(?:e[-+]?\d+)?")

_Table = tuple[list[str], NDArray[np.float32]]


def read_vectors(source: str, encoding: str = "utf-8") -> Vectors:
    """The reader `spacy_deepnl.Vectors.v1`.

    source: A file (`.bin` is word2vec's binary format, any other is text), a saved
        pipeline's folder, or an installed pipeline's name.
    """
    path = Path(source)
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
    is_binary = uncompressed(path).suffix.lower() == ".bin"
    keys, data = (_read_binary if is_binary else _read_text)(path, encoding)
    strings = StringStore()
    vectors = Vectors(strings=strings, data=data, name=uncompressed(path).stem)
    for row, key in enumerate(keys):
        # Files run from frequent words to rare, so a repeated key keeps its first row.
        vectors.key2row.setdefault(strings.add(key), row)
    return vectors


def _read_pipeline(folder: Path, source: str) -> Vectors:
    # An installed package keeps the pipeline in a folder of its own.
    vocab = next(chain(folder.glob("vocab"), folder.glob("*/vocab")), None)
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
        raise InputError(
            "the pipeline has no vectors; use one that has, such as en_core_web_md",
            source,
        )
    return vectors


def _read_text(path: Path, encoding: str) -> _Table:
    lines = read_lines(path, encoding)
    lines = ((n, s.replace("\t", " ").rstrip(" ")) for n, s in lines if s.strip())
    head = list(islice(lines, 100))
    header = _HEADER.fullmatch(head[0][1]) if head else None
    if header:
        del head[0]
    width = (
        int(header[2]) if header else mode([_count_numbers(s) for _, s in head] or [0])
    )
    if not (head and width):
        raise InputError(
            "found no vectors, expected a word and its numbers on each line, "
            "separated by spaces; a binary word2vec file's name must end in .bin",
            path,
            head[0][0] if head else None,
        )
    rows = chain(head, lines)
    keys: list[str] = []
    data = bytearray()  # grows in place, where joining arrays would double the memory
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers = []
        for number, line in batch:
            key, _, rest = line.partition(" ")
            if not key or rest.count(" ") != width - 1 or not rest:
                key, rest = _split_from_right(line, width, path, number)
            keys.append(key)
            numbers.append(rest)
        data += _parse_numbers(numbers, [n for n, _ in batch], width, path).tobytes()
    if header and len(keys) != int(header[1]):
        raise InputError(
            f"found {len(keys):,} vectors, but the header says {int(header[1]):,}; "
            "copy the file again or, if it was cut on purpose, delete the header",
            path,
            1,
        )
    return keys, np.frombuffer(data, np.float32).reshape(-1, width)


def _count_numbers(line: str) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, reversed(line.split()[1:]))))


def _split_from_right(
    line: str, width: int, path: Path, number: int
) -> tuple[str, str]:
    """Split a row whose key holds spaces, or refuse a ragged one."""
    key, *values = line.rsplit(None, width)
    *others, last_word = key.split() or [""]
    # "Web 2.0" is a key; a last word as precise as the row's numbers is one too many.
    precision = min(3, max(map(_decimals, values), default=0))
    if len(values) < width or (others and _decimals(last_word) >= max(precision, 0)):
        raise InputError(
            f"found {_count_numbers(line)} numbers in {excerpt(line, 40)}, expected "
            f"{width}; mend or delete the line",
            path,
            number,
        )
    return key.strip(" "), " ".join(values)


def _decimals(word: str) -> int:
    """The digits after the point, or -1 if this is not a number."""
    match = _NUMBER.fullmatch(word)
    return len(match[1] or "") if match else -1


def _parse_numbers(
    rows: list[str], lines: list[int], width: int, path: Path
) -> NDArray[np.float32]:
    try:
        array = np.loadtxt(rows, dtype=np.float32, comments=None, ndmin=2)
        if array.shape == (len(rows), width) and np.isfinite(array).all():
            return array
    except ValueError:
        pass
    for row, line in zip(rows, lines, strict=True):  # again, to find the faulty one
        if len(rows) > 1:
            _parse_numbers([row], [line], width, path)
    words = rows[0].split()
    fault = next((w for w in words if _decimals(w) < 0 or w.isalpha()), rows[0])
    raise InputError(
        f"found {excerpt(fault)}, expected {width} finite numbers such as -0.25; "
        "mend or delete the line",
        path,
        lines[0],
    )


def _read_binary(path: Path, encoding: str) -> _Table:
    with open_bytes(path) as stream:
        header = _HEADER.fullmatch(stream.readline(64).decode("latin-1"))
        count, width = map(int, header.groups()) if header else (0, 0)
        if not (count and width):
            raise InputError(
                "found no word2vec header (the number of words, then the width); "
                "from fastText use the .vec file, and give a text file another suffix",
                path,
                1,
            )
        blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
        keys: list[str] = []
        data = bytearray()
        for key, vector in _split_entries(blocks, 4 * width):
            try:
                keys.append(key.decode(encoding))
            except (UnicodeError, LookupError):
                raise InputError(
                    f"the word {excerpt(key)} is not {encoding} text; "
                    "name the file's encoding with --encoding",
                    path,
                    len(keys) + 2,
                ) from None
            data += vector
    if len(keys) != count:
        raise InputError(
            f"found {len(keys):,} vectors, but the header says {count:,}; "
            "copy the file again, or give a text file another suffix than .bin",
            path,
            1,
        )
    table = np.frombuffer(data, "<f4").reshape(-1, width)
    for row in np.flatnonzero(~np.isfinite(table).all(axis=1))[:1]:
        raise InputError(
            f"the vector of {excerpt(keys[row])} holds NaN or infinity, expected "
            "finite numbers; train or export the vectors again",
            path,
            int(row) + 2,
        )
    return keys, table


def _split_entries(blocks: Iterator[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each entry is a key, a space, `size` bytes and, from some tools, a newline."""
    buffer = b""
    for block in blocks:
        buffer += block
        start = 0
        while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - size:
            end = space + 1 + size
            yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : end]
            start = end
        buffer = buffer[start:]
