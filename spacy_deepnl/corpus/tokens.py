"""A corpus tokenised once, into ids on disk that every trainer and counter reads."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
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
from spacy_deepnl.kernels import KeyIndex
from spacy_deepnl.workers import ALONE, Workers

BATCH_LENGTH = 1 << 18  # characters or tokens

_Runs = list[str | list[str]]  # a batch's stretches of text and of tokens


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
        workers: Workers = ALONE,
    ) -> None:
        """pretokenized: Split text at white space, and not with `nlp`'s tokenizer."""
        self.ids, self.ends = DiskArray("int32"), DiskArray("int64")
        self.labels, self.times = DiskArray("int32"), DiskArray("float64")
        self.weights = DiskArray("float64")
        self.blank_records = 0
        self.place: StrPath | None = None
        self._label_ids: dict[str | None, int] = {None: 0}
        encoder = Encoder(None if pretokenized else nlp.tokenizer)
        for ids in _encode_all(self._runs(passages, nlp), encoder, workers):
            self.ends.extend(len(self.ids) + np.flatnonzero(ids == 0))
            self.ids.extend(ids)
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

    def _runs(self, passages: Iterable[Passage], nlp: Language) -> Iterator[_Runs]:
        """Note all about each batch's records but their text, and pass that on."""
        known = self._label_ids
        for number, batch in enumerate(self._batches(passages)):
            if not number:
                sample = " ".join(_text(passage.content) for passage in batch)
                check_language(nlp, sample, batch[0].path)
            records = [passage for passage in batch if passage.is_last]
            self.labels.extend([known.setdefault(r.label, len(known)) for r in records])
            self.times.extend([record.time for record in records])
            self.weights.extend([record.weight for record in records])
            yield list(_join(batch))


def _text(content: str | list[str]) -> str:
    return content if isinstance(content, str) else " ".join(content)


def _join(batch: list[Passage]) -> Iterator[str | list[str]]:
    for is_text, group in groupby(batch, lambda p: isinstance(p.content, str)):
        pieces: Any = chain.from_iterable(
            (p.content, END if p.is_last else "") for p in group
        )
        yield "".join(pieces) if is_text else list(chain.from_iterable(pieces))


def _encode_all(
    batches: Iterable[_Runs], encoder: Encoder, workers: Workers
) -> Iterator[Ids]:
    """The ids are the same however many workers there are."""
    if not workers.are_separate:
        return map(partial(_encode, encoder), batches)
    results = workers.map(partial(_encode_apart, copy(encoder)), batches)
    return (encoder.encode_tokens(words)[ids] for words, ids in results)


def _encode(encoder: Encoder, runs: _Runs) -> Ids:
    return np.concatenate(
        [
            encoder.encode_text(run)
            if isinstance(run, str)
            else encoder.encode_tokens(run)
            for run in runs
        ]
    )


def _encode_apart(encoder: Encoder, runs: _Runs) -> tuple[list[str], Ids]:
    """The batch's own words in order of appearance, and its tokens' ids among them."""
    index = KeyIndex()
    ids = index.add(_encode(encoder, runs).astype("uint64"))
    return list(map(encoder.words.__getitem__, index.keys.tolist())), ids
