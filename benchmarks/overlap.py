"""Keeping the texts of a test out of a training corpus."""

from collections.abc import Iterable, Iterator

RUN = 8  # words

# Only a to z count, since a test's tokenizer and spelling of numbers are its own.
_LETTERS = bytes(c if bytes([c]).isalpha() else 32 for c in range(256)).lower()


def without_overlap(lines: Iterable[bytes], tests: Iterable[str]) -> Iterator[bytes]:
    """The lines that share no run of words with any of the tests' texts."""
    held_out = {run for text in tests for run in _runs(text.encode())}
    return (line for line in lines if held_out.isdisjoint(_runs(line)))


def _runs(text: bytes) -> Iterator[tuple[bytes, ...]]:
    words = text.translate(_LETTERS).split()
    return zip(*(words[start:] for start in range(RUN)), strict=False)
