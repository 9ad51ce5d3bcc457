"""Annotated Docs from any of the gold formats, or from Python objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl.corpus.columns import read_columns
from spacy_deepnl.corpus.conllu import is_conllu, read_conllu
from spacy_deepnl.corpus.docbin import read_docbin
from spacy_deepnl.corpus.frames import frame_keys
from spacy_deepnl.corpus.jsonl import is_jsonl, read_jsonl
from spacy_deepnl.corpus.labels import GOLD_TASKS, SRL, TASK_ATTRS
from spacy_deepnl.corpus.language import checking_language
from spacy_deepnl.corpus.offsets import read_offsets
from spacy_deepnl.corpus.propositions import has_propositions, read_propositions
from spacy_deepnl.corpus.report import GoldReport
from spacy_deepnl.corpus.sentences import make_docs, read_blocks
from spacy_deepnl.corpus.sources import (
    IN_MEMORY,
    format_suffix,
    iter_items,
    list_files,
    peek,
)
from spacy_deepnl.corpus.tables import column_number
from spacy_deepnl.corpus.trees import find_cycle
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

__all__ = ["GoldReport", "read_gold"]

_TASK_NAMES = ", ".join(GOLD_TASKS)
_WHERE_LABELS_GO = {
    "pos": "Universal POS tags (CoNLL-U's fourth column, or token.pos_)",
    "tag": "fine-grained tags (CoNLL-U's fifth column, or token.tag_)",
    "ner": "entities (tags such as B-PER, a field 'spans', or doc.ents)",
    "parser": "trees (CoNLL-U's seventh and eighth columns, or token.head and .dep_)",
    SRL: "roles (columns of brackets as in CoNLL-2005 and 2012, or doc._.frames)",
}


def read_gold(
    source: Any,
    nlp: Language,
    *,
    task: str | None = None,
    documents: bool = False,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    report: GoldReport | None = None,
    trained: bool = False,
) -> Iterator[Doc]:
    """Yield annotated Docs that share `nlp`'s vocabulary.

    source: A file, a folder, a DataFrame, or an iterable of paths, Docs, Examples or
        record dicts.
    task: One of `GOLD_TASKS`, to read what it needs and insist on finding that. None
        reads everything.
    documents: Join the sentences of each document that the file marks.
    text_column, label_column: A number from 1 or, in records, a field's name.
    report: Receives the counts, and the spans that could not be used.
    trained: As for `check_language`, which each file must pass.
    """
    if task is not None and task not in GOLD_TASKS:
        raise InputError(f"found the task {task!r}, expected one of {_TASK_NAMES}")
    reader = _GoldReader(
        nlp,
        task,
        documents,
        encoding,
        text_column,
        label_column,
        report or GoldReport(),
        trained,
    )
    return reader.read(source)


@dataclass
class _GoldReader:
    nlp: Language
    task: str | None
    documents: bool
    encoding: str
    text_column: str | int | None
    label_column: str | int | None
    report: GoldReport
    trained: bool

    def read(self, source: Any) -> Iterator[Doc]:
        items = enumerate(iter_items(source), 1)
        group = None
        for are_paths, group in groupby(
            items, lambda item: isinstance(item[1], str | os.PathLike)
        ):
            if are_paths:
                for path in (file for _, item in group for file in list_files(item)):
                    yield from self._count(self._read_file(path), path)
            else:
                yield from self._count(self._read_objects(group), IN_MEMORY)
        if group is None:
            yield from self._count([], IN_MEMORY)

    def _read_file(self, path: Path) -> Iterator[Doc]:
        if format_suffix(path) == ".spacy":
            docs = enumerate(read_docbin(path, self.nlp.vocab), 1)
            return (self._checked(doc, number, path) for number, doc in docs)
        first_line, lines = peek(read_lines(path, self.encoding))
        if is_jsonl(path, first_line):
            return self._read_records(read_jsonl(lines, path), path)
        blocks = list(read_blocks(lines))
        columns = _index(self.text_column, path), _index(self.label_column, path)
        is_unguided = self.task != "ner" and self.label_column is None
        if self.task == SRL or (is_unguided and has_propositions(blocks)):
            sentences = read_propositions(blocks, path, *columns, self.report)
            return make_docs(sentences, self.nlp.vocab, self.documents)
        read = read_conllu if is_conllu(path, blocks) else read_columns
        if self.task == "parser" and blocks and read is not read_conllu:
            raise InputError(
                f"found {excerpt(blocks[0].lines[0])}, expected CoNLL-U, which has "
                "ten columns with tabs between; give a treebank in that format",
                path,
                blocks[0].first_line,
            )
        sentences = read(blocks, path, self.task, *columns)
        return make_docs(sentences, self.nlp.vocab, self.documents)

    def _read_objects(self, items: Iterable[tuple[int, Any]]) -> Iterator[Doc]:
        for position, item in items:
            item = item.reference if isinstance(item, Example) else item
            if isinstance(item, Mapping):
                yield from self._read_records([(position, item)], IN_MEMORY)
            elif not isinstance(item, Doc):
                raise InputError(
                    f"found {excerpt(item)}, expected a path, a Doc, an Example or a "
                    "dict such as {'text': 'Rome', 'spans': [[0, 4, 'LOC']]}",
                    IN_MEMORY,
                    position,
                )
            elif item.vocab is self.nlp.vocab:
                yield self._checked(item, position, IN_MEMORY)
            else:
                data = item.to_bytes(exclude=["tensor", "user_data"])
                doc = Doc(self.nlp.vocab).from_bytes(data)
                yield self._checked(doc, position, IN_MEMORY)

    def _checked(self, doc: Doc, number: int, path: StrPath) -> Doc:
        if self.task in ("parser", SRL):
            word = find_cycle(doc.to_array("HEAD").astype("int64").tolist())
            if word is not None:
                raise InputError(
                    f"found a cycle in Doc {number}: following the heads from token "
                    f"{word}, {excerpt(doc[word].text)}, leads back to it; correct one",
                    path,
                )
        return doc

    def _read_records(
        self, rows: Iterable[tuple[int, Mapping[str, Any]]], path: StrPath
    ) -> Iterator[Doc]:
        columns = self.text_column, self.label_column
        return read_offsets(rows, path, self.nlp, self.task, *columns, self.report)

    def _count(self, docs: Iterable[Doc], path: StrPath) -> Iterator[Doc]:
        """Add a file's Docs to the report, and refuse a file that teaches nothing."""
        attrs: list[Any] = [v for k, v in TASK_ATTRS.items() if self.task in (k, None)]
        n_tokens = n_labelled = 0
        for doc in checking_language(self.nlp, docs, path, trained=self.trained):
            if self.task in (SRL, None) and frame_keys(doc):
                labelled = len(doc)
            elif self.task == SRL:
                labelled = 0
            else:
                labels = doc.to_array(attrs)
                labelled = int(
                    np.count_nonzero(labels if self.task else labels.any(axis=1))
                )
            n_tokens += len(doc)
            n_labelled += labelled
            self.report.docs += 1
            self.report.tokens += len(doc)
            self.report.unlabelled_tokens += len(doc) - labelled
            yield doc
        if not n_tokens:
            raise InputError("found no text, expected annotated data; check it", path)
        if self.task and not n_labelled:
            raise InputError(
                f"found no labels for the task {self.task!r}, expected "
                f"{_WHERE_LABELS_GO[self.task]}; choose the task that fits the data "
                f"({_TASK_NAMES}), or point to the labels with --label-column",
                path,
                1,
            )


def _index(column: str | int | None, path: Path) -> int | None:
    if column is None:
        return None
    if number := column_number(column):
        return number - 1
    raise InputError(
        f"found the column {column!r}, but this file's columns have no names; "
        "give a number from 1",
        path,
    )
