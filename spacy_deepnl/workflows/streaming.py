"""Running a pipeline over any number of texts, of any length, in bounded memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, TypeVar

from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.workflows.progress import progress

T = TypeVar("T")

BATCH_CHARACTERS = 100_000
MAX_KEPT_STRINGS = 200_000

# The last line break, else the last end of a sentence, else the last white space.
_BREAKS = [re.compile(rf"(?s).*{end}") for end in (r"\n", r"(?:[.!?]\s|。)", r"\s")]


def map_docs(
    nlp: Language, records: Iterable[Record], use: Callable[[Doc, Record], T]
) -> Iterator[T]:
    """Yield `use(doc, record)` for each record. `use` must not keep the Doc."""
    # A memory zone frees its words, but the tokenizer caches nothing inside one and
    # is several times slower. So the first words, the frequent ones, are kept.
    vocab: Any = nlp.vocab
    limit = len(vocab.strings) + MAX_KEPT_STRINGS
    with progress("Annotating", "words") as bar:
        for batch in _batches(records, nlp.batch_size):
            is_full = len(vocab.strings) > limit and not vocab.in_memory_zone
            with nlp.memory_zone() if is_full else nullcontext():
                docs = list(_pipe(nlp, [record.text for record in batch]))
                results = list(map(use, docs, batch))
                bar.update(sum(map(len, docs)))
            yield from results


def _batches(records: Iterable[Record], max_records: int) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= BATCH_CHARACTERS or len(batch) >= max_records:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _pipe(nlp: Language, texts: list[str]) -> Iterator[Doc]:
    """A Doc for each text; one over `nlp.max_length` is annotated in pieces."""
    docs = nlp.pipe(text for text in texts if len(text) <= nlp.max_length)
    for text in texts:
        if len(text) <= nlp.max_length:
            yield next(docs)
        else:
            pieces = _split(text, min(nlp.max_length, BATCH_CHARACTERS))
            parts = list(nlp.pipe(pieces, batch_size=1))
            yield Doc.from_docs(parts, ensure_whitespace=False)


def _split(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        half, end = start + size // 2, start + size
        breaks = filter(None, (pattern.match(text, half, end) for pattern in _BREAKS))
        end = next((match.end() for match in breaks), end)
        yield text[start:end]
        start = end
    yield text[start:]
