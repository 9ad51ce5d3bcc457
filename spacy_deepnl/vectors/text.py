"""Reading vectors from text: word2vec, GloVe, fastText, and SENNA's two files."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.sources import Lines
from spacy_deepnl.files import InputError, excerpt, read_lines
from spacy_deepnl.kernels import parse_rows

BATCH_ROWS = 1024
SAMPLE_ROWS = 100  # how much of a file decides its width

HEADER = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,6})\s*")
_NUMBER = re.compile(r"(?i)[-+]?(?:\d*\.(\d+)|\d+\.?|nan|inf)(?:e[-+]?\d+)?")

Floats = NDArray[np.float32]
Table = tuple[list[str], Floats]


def read_text(path: Path, encoding: str | None) -> Table:
    """A key and its numbers on each line, with or without word2vec's header."""
    lines = _filled_lines(path, encoding)
    head = list(islice(lines, SAMPLE_ROWS))
    header = HEADER.fullmatch(head[0][1]) if head else None
    if header:
        del head[0]
    width = (
        int(header[2]) if header else mode([_count_numbers(s) for _, s in head] or [0])
    )
    if _is_bare_matrix([line.split() for _, line in head], width if header else None):
        raise InputError(
            "found only numbers, expected a word before them on each line; name the "
            f"word list too, as WORDS,{path.name}, or name SENNA's folder",
            path,
            head[0][0],
        )
    if not (head and width):
        raise InputError(
            "found no vectors, expected a word and its numbers on each line, "
            "separated by spaces; a binary word2vec file's name must end in .bin",
            path,
            head[0][0] if head else None,
        )
    keys: list[str] = []
    data = bytearray()  # grows in place, where joining arrays would double the memory
    for batch in _batches(chain(head, lines)):
        firsts, _, rests = zip(*(s.partition(" ") for _, s in batch), strict=True)
        words, table = list(firsts), np.empty((len(batch), width), np.float32)
        unusual = parse_rows(list(rests), table)
        for i in sorted({*unusual, *(i for i, word in enumerate(words) if not word)}):
            number, line = batch[i]
            words[i], numbers = _split_from_right(line, width, path, number)
            table[i] = _parse_numbers([(number, numbers)], width, path)
        keys += words
        data += table.data
    if header and len(keys) != int(header[1]):
        raise InputError(
            f"found {len(keys):,} vectors, but the header says {int(header[1]):,}; "
            "copy the file again or, if it was cut on purpose, delete the header",
            path,
            1,
        )
    return keys, np.frombuffer(data, np.float32).reshape(-1, width)


def read_pair(words: Path, matrix: Path, encoding: str | None) -> Table:
    """A word on each line of one file, and its numbers on that line of the other."""
    keys = [line.lstrip(" ") for _, line in _filled_lines(words, encoding)]
    lines = _filled_lines(matrix, encoding)
    head = list(islice(lines, SAMPLE_ROWS))
    rows = [line.split() for _, line in head]
    if not any(_NUMBER.fullmatch(row[0]) for row in rows[:1] if row):
        raise InputError(
            f"found {excerpt(head[0][1] if head else '')}, expected a row of numbers; "
            "name the word list first and the matrix second, as WORDS,MATRIX",
            matrix,
            head[0][0] if head else None,
        )
    width = mode(map(len, rows))
    data = bytearray()
    for batch in _batches(chain(head, lines)):
        data += _parse_numbers(batch, width, matrix).data
    table = np.frombuffer(data, np.float32).reshape(-1, width)
    if len(keys) != len(table):
        raise InputError(
            f"found {len(table):,} rows, but {words} has {len(keys):,} words; "
            "give one word for each row, and no header in either file",
            matrix,
        )
    return keys, table


def _filled_lines(path: Path, encoding: str | None) -> Lines:
    for number, line in read_lines(path, encoding):
        if line := line.replace("\t", " ").rstrip(" "):
            yield number, line


def _batches(lines: Lines) -> Iterator[list[tuple[int, str]]]:
    return iter(lambda: list(islice(lines, BATCH_ROWS)), [])


def _is_bare_matrix(rows: list[list[str]], header_width: int | None) -> bool:
    if not (rows and all(row and _NUMBER.fullmatch(row[0]) for row in rows)):
        return False
    if header_width is not None:
        return all(len(row) == header_width for row in rows)
    # The nodes of a graph are named by whole numbers, which its vectors are not.
    ids = {row[0] for row in rows if row[0].isdecimal()}
    return len(ids) < len(rows) or not any("." in "".join(row) for row in rows)


def _count_numbers(line: str) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, reversed(line.split()[1:]))))


def _split_from_right(
    line: str, width: int, path: Path, number: int
) -> tuple[str, str]:
    """Split a row whose key holds spaces, or refuse a ragged one."""
    key, *values = line.rsplit(None, width) or [""]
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


def _parse_numbers(rows: list[tuple[int, str]], width: int, path: Path) -> Floats:
    table = np.empty((len(rows), width), np.float32)
    for i in parse_rows([row for _, row in rows], table):
        number, row = rows[i]
        words = row.split()
        faults = (excerpt(w) for w in words if parse_rows([w], table[:1, :1]))
        raise InputError(
            f"found {next(faults, f'{len(words)} numbers')}, expected {width} finite "
            "numbers such as -0.25; mend or delete the line",
            path,
            number,
        )
    return table
