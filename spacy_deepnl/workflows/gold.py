"""Gold data parsed once, and then offered by document or by sentence."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.frames import frame_crossings, share_frames
from spacy_deepnl.corpus.gold import GoldReport, read_gold
from spacy_deepnl.corpus.labels import INSIDE
from spacy_deepnl.corpus.sources import format_suffix, iter_items, list_files
from spacy_deepnl.workflows.labels import relabel
from spacy_deepnl.workflows.progress import progress
from spacy_deepnl.workflows.tasks import Task

logger = logging.getLogger(__name__)

_LABEL_ATTRS: list[Any] = ["TAG", "POS", "ENT_IOB", "ENT_TYPE", "HEAD", "DEP"]


def read_reporting(source: Any, nlp: Language, **options: Any) -> Iterator[Doc]:
    """`read_gold`, with a progress bar and a warning of spans that cannot be used."""
    report = GoldReport()
    docs = read_gold(source, nlp, report=report, **options)
    yield from progress("Reading", "docs", docs)
    for warning in report.warnings():
        logger.warning(warning)


class Gold:
    """All of `source`, read at once with the options of `read_gold`."""

    def __init__(self, source: Any, nlp: Language, **options: Any) -> None:
        items = list(iter_items(source))
        docs = read_reporting(items, nlp, documents=True, **options)
        self.documents = [doc for doc in docs if len(doc)]
        self._keep_whole = any(map(_is_ready_made, items))

    def relabel(self, renames: Mapping[str, str], tasks: Iterable[Task]) -> None:
        for task in tasks if renames else ():
            self.documents = [relabel(doc, renames, task) for doc in self.documents]

    def units(self, documents: Iterable[Doc], *, whole: bool) -> list[Doc]:
        """Some of the documents, as they are or as their sentences."""
        if whole or self._keep_whole:
            return list(documents)
        return [sentence for doc in documents for sentence in split_sentences(doc)]


def split_sentences(doc: Doc) -> list[Doc]:
    """Each sentence with its annotations; far faster than `Span.as_doc`.

    Sentences that an entity, an arc or a frame crosses stay together.
    """
    is_start, iob = doc.to_array(["SENT_START", "ENT_IOB"])[1:].T
    is_crossed = (iob == INSIDE) | _is_crossed(doc) | frame_crossings(doc)
    starts = np.flatnonzero((is_start == 1) & ~is_crossed) + 1
    if not len(starts):
        return [doc]
    words, spaces = doc.to_array(["ORTH", "SPACY"]).T.tolist()
    labels: Any = doc.to_array(_LABEL_ATTRS)
    sentences = []
    for start, end in pairwise([0, *starts, len(doc)]):
        sentence = Doc(doc.vocab, words=words[start:end], spaces=spaces[start:end])
        sentence.has_unknown_spaces = doc.has_unknown_spaces
        sentences.append(sentence.from_array(_LABEL_ATTRS, labels[start:end]))
    share_frames(doc, sentences)
    return sentences


def _is_crossed(doc: Doc) -> Any:
    """For each token but the first, whether an arc passes over the gap before it."""
    tokens = np.arange(len(doc))
    heads = tokens + doc.to_array("HEAD").astype("int64")
    opened, closed = (
        np.bincount(end(tokens, heads), minlength=len(doc))
        for end in (np.minimum, np.maximum)
    )
    return (opened - closed).cumsum()[:-1] > 0


def _is_ready_made(item: Any) -> bool:
    """Whether the user chose the extent of each Doc, which we then respect."""
    if not isinstance(item, str | os.PathLike):
        return True
    return any(format_suffix(file) == ".spacy" for file in list_files(item))
