"""The output formats of `annotate`.

Each is a context manager over a binary stream that gives a function to write one Doc.
"""

import codecs
import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from tempfile import TemporaryFile
from typing import IO

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.render.conllu import render_conllu
from spacy_deepnl.render.html import Page
from spacy_deepnl.render.records import RecordMaker
from spacy_deepnl.render.values import to_cell, to_json, with_nulls

Write = Callable[[Doc, Record], object]


def _utf8(stream: IO[bytes]) -> codecs.StreamWriter:
    # Half a surrogate pair, which JSON allows, is written as JSON's own escape.
    return codecs.getwriter("utf-8")(stream, "backslashreplace")


@contextmanager
def _jsonl(stream: IO[bytes], nlp: Language) -> Iterator[Write]:
    text, make = _utf8(stream), RecordMaker()
    yield lambda doc, record: text.write(to_json(with_nulls(make(doc, record))) + "\n")


@contextmanager
def _conllu(stream: IO[bytes], nlp: Language) -> Iterator[Write]:
    text, numbers = _utf8(stream), count(1)
    yield lambda doc, record: text.write(render_conllu(doc, record, next(numbers)))


@contextmanager
def _html(stream: IO[bytes], nlp: Language) -> Iterator[Write]:
    text, page = _utf8(stream), Page(nlp)
    text.write(page.header)
    yield lambda doc, record: text.write(page.figure(doc, record))
    text.write(page.footer)


@contextmanager
def _csv(stream: IO[bytes], nlp: Language) -> Iterator[Write]:
    make = RecordMaker()
    header: dict[str, None] = {}
    # Rows wait on disk, since the last record may still add a column to the header.
    with TemporaryFile("w+", encoding="ascii") as rows:

        def write(doc: Doc, record: Record) -> None:
            row = {
                to_cell(key): to_cell(value) for key, value in make(doc, record).items()
            }
            header.update(dict.fromkeys(row))
            print(json.dumps(row), file=rows)

        yield write
        if header:
            stream.write(codecs.BOM_UTF8)  # or Excel guesses another encoding
            table = csv.DictWriter(_utf8(stream), list(header))
            table.writeheader()
            rows.seek(0)
            table.writerows(map(json.loads, rows))


@contextmanager
def _spacy(stream: IO[bytes], nlp: Language) -> Iterator[Write]:
    doc_bin = DocBin(store_user_data=True)  # which holds the confidences

    def write(doc: Doc, record: Record) -> None:
        # As JSON, which unlike DocBin's own packing takes any value of any field.
        fields = to_json(with_nulls(record.fields))
        doc.user_data["record"] = fields.encode(errors="backslashreplace").decode()
        doc_bin.add(doc)

    yield write
    stream.write(doc_bin.to_bytes())


WRITERS = {
    "conllu": _conllu,
    "jsonl": _jsonl,
    "csv": _csv,
    "html": _html,
    "spacy": _spacy,
}
