"""Running a pipeline over any number of texts, of any length, in bounded memory."""

import logging
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import nullcontext
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.tokens.underscore import Underscore

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.render.writers import Format
from spacy_deepnl.workers import ALONE, Workers
from spacy_deepnl.workflows.progress import progress

logger = logging.getLogger(__name__)

_Batch = tuple[int, list[Record]]  # with the number of its first record

BATCH_CHARACTERS = 100_000
MAX_KEPT_STRINGS = 200_000

# The last line break, else the last end of a sentence, else the last white space.
_BREAKS = [re.compile(rf"(?s).*{end}") for end in (r"\n", r"(?:[.!?]\s|。)", r"\s")]


def render_parts(
    output: Format, records: Iterable[Record], workers: Workers = ALONE
) -> Generator[Any]:
    """Run the format's pipeline, and yield what it renders of each batch, in order."""
    reported: set[str] = set()
    batches = _batches(records, output.nlp.batch_size)
    with progress("Annotating", "words") as bar:
        for part, words, moved in workers.map(_Annotator(output), batches):
            for name in sorted(moved.keys() - reported):
                logger.warning("The input's field %r is kept as %r.", name, moved[name])
                reported.add(name)
            bar.update(words)
            yield part


class _Annotator:
    def __init__(self, output: Format) -> None:
        self._output = output
        # A memory zone frees its words, so each batch makes their lexemes again. The
        # first words, the frequent ones, are therefore kept.
        self._limit = len(output.nlp.vocab.strings) + MAX_KEPT_STRINGS
        self._extensions = Underscore.get_state()

    def __call__(self, batch: _Batch) -> tuple[Any, int, dict[str, str]]:
        first, records = batch
        nlp: Any = self._output.nlp
        is_full = len(nlp.vocab.strings) > self._limit and not nlp.vocab.in_memory_zone
        with nlp.memory_zone() if is_full else nullcontext():
            docs = list(_pipe(nlp, [record.text for record in records]))
            part = self._output.render(docs, records, first)
            return part, sum(map(len, docs)), self._output.maker.moved

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A new process lacks the extensions that the user's own code registered."""
        vars(self).update(state)
        for own, given in zip(Underscore.get_state(), self._extensions, strict=True):
            own.update(given)


def _batches(records: Iterable[Record], max_records: int) -> Iterator[_Batch]:
    batch: list[Record] = []
    first, size = 1, 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= BATCH_CHARACTERS or len(batch) >= max_records:
            yield first, batch
            batch, first, size = [], first + len(batch), 0
    if batch:
        yield first, batch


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
