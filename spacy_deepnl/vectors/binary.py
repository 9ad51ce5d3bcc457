"""word2vec's binary format."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spacy_deepnl.files import InputError, decoding_error, excerpt, open_bytes
from spacy_deepnl.vectors.text import HEADER, Floats, Table

BLOCK_BYTES = 1 << 20


def format_entries(keys: list[bytes], table: Floats) -> bytes:
    rows = zip(keys, table.astype("<f4", copy=False), strict=True)
    return b"".join(b"%b %b\n" % (key, row.tobytes()) for key, row in rows)


def read_binary(path: Path, encoding: str | None) -> Table:
    with open_bytes(path) as stream:
        header = HEADER.fullmatch(stream.readline(64).decode("latin-1"))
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
                keys.append(key.decode(encoding or "utf-8"))
            except UnicodeError, LookupError:
                raise decoding_error(encoding, path, len(keys) + 2) from None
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
