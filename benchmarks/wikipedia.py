"""Unlabelled English text, in its own order, for the speed and memory suites."""

import lzma
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# Only sizes the samples; the rates come from counted tokens.
TOKENS_PER_WORD = 1.17
SENTENCE_BREAK = re.compile(r"(?<=[a-z]{2}[.!?]) (?=[A-Z])")
SHORT_SENTENCE_WORDS = range(5, 16)


def paragraphs(data: Path) -> Iterator[str]:
    for part in (1, 2):
        path = data / "corpus" / "enwiki-2018" / f"enwiki-2018-part{part}.txt.xz"
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            yield from map(str.strip, lines)


def short_sentences(data: Path) -> Iterator[str]:
    """Sentences of 5 to 15 words, none of them twice."""
    seen = set()
    for paragraph in paragraphs(data):
        for sentence in SENTENCE_BREAK.split(paragraph):
            if len(sentence.split()) in SHORT_SENTENCE_WORDS and sentence not in seen:
                seen.add(sentence)
                yield sentence


def take(texts: Iterable[str], tokens: float) -> list[str]:
    """The next texts, about so many tokens in all."""
    taken = []
    for text in texts:
        taken.append(text)
        tokens -= TOKENS_PER_WORD * len(text.split())
        if tokens <= 0:
            return taken
    raise ValueError("The corpus ran out of text; use fewer --repeats.")
