"""A corpus tokenised once, into ids on disk that every trainer and counter reads."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np
from spacy.language import Language

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.encoder import END, Encoder, Ids
from spacy_deepnl.corpus.language import check_language
from spacy_deepnl.corpus.passages import Passage
from spacy_deepnl.corpus.sources import IN_MEMORY
from spacy_deepnl.files import InputError, StrPath

BATCH_LENGTH = 1 << 18  # characters or tokens


class TokenCorpus:
    """Only `words`, `counts` and `label_names` are held in memory.

    ids: Every token's id, with a 0 after each record. A record is never empty.
    words, counts: By id, the text as it is written, and its frequency.
    ends: For each record, the position of its 0 in `ids`.
    labels: For each record, an index into `label_names`, whose first item is None.
    times: For each record, a number or NaN.
    weights: For each record, how many times it counts.
    blank_records: How many were skipped for having no tokens.
    place: The first file read, for messages.
    """

    def __init__(
        self,
        passages: Iterable[Passage],
        nlp: Language,
        *,
        pretokenized: bool = False,
        report: Callable[[int], Any] = lambda tokens: None,
    ) -> None:
        """pretokenized: Split text at white space, and not with `nlp`'s tokenizer."""
        self.ids, self.ends = DiskArray("int32"), DiskArray("int64")
        self.labels, self.times = DiskArray("int32"), DiskArray("float64")
        self.weights = DiskArray("float64")
        self.blank_records = 0
        self.place: StrPath | None = None
        self._label_ids: dict[str | None, int] = {None: 0}
        encoder = Encoder(None if pretokenized else nlp.tokenizer)
        for batch in self._batches(passages):
            if not len(self.ids):
                sample = " ".join(_text(passage.content) for passage in batch)
                check_language(nlp, sample, batch[0].path)
            ids = np.concatenate(list(_encode(batch, encoder)))
            self._append(ids, [passage for passage in batch if passage.is_last])
            report(len(ids))
        self.words, self.label_names = encoder.words, list(self._label_ids)
        self.counts = np.zeros(len(self.words), "int64")
        for block in self.ids.blocks(1 << 20):
            self.counts += np.bincount(block, minlength=len(self.words))
        self.counts[0] = 0
        if not self.counts.any():
            raise InputError(
                "found no text; check the file, or name its column with --text-column",
                self.place or IN_MEMORY,
                1,
            )
        # Its start was checked to save time; this is the verdict on the whole.
        shares = self.counts / self.counts.sum()
        drawn = np.random.default_rng(0).choice(len(shares), 2000, p=shares)
        check_language(nlp, " ".join(self.words[i] for i in drawn), None)

    def _batches(self, passages: Iterable[Passage]) -> Iterator[list[Passage]]:
        batch: list[Passage] = []
        length, is_open = 0, False
        for passage in passages:
            content = passage.content
            self.place = self.place or passage.path
            if is_open or (content.strip() if isinstance(content, str) else content):
                batch.append(passage)
                length += len(content) + 1
                is_open = not passage.is_last
            else:
                self.blank_records += passage.is_last
            if length >= BATCH_LENGTH:
                yield batch
                batch, length = [], 0
        if batch:
            yield batch

    def _append(self, ids: Ids, records: list[Passage]) -> None:
        self.ends.extend(len(self.ids) + np.flatnonzero(ids == 0))
        self.ids.extend(ids)
        known = self._label_ids
        self.labels.extend([known.setdefault(r.label, len(known)) for r in records])
        self.times.extend([record.time for record in records])
        self.weights.extend([record.weight for record in records])


def _text(content: str | list[str]) -> str:
    return content if isinstance(content, str) else " ".join(content)


def _encode(batch: list[Passage], encoder: Encoder) -> Iterator[Ids]:
    for is_text, group in groupby(batch, lambda p: isinstance(p.content, str)):
        pieces: Any = chain.from_iterable(
            (p.content, END if p.is_last else "") for p in group
        )
        if is_text:
            yield encoder.encode_text("".join(pieces))
        else:
            yield encoder.encode_tokens(chain.from_iterable(pieces))
