"""The output formats of `annotate`.

A format renders each batch of Docs to a part, wherever the pipeline runs. The process
that reads the input then writes the parts, in order.
"""

import codecs
import csv
import pickle
from collections.abc import Iterable, Sequence
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.render.conllu import render_conllu
from spacy_deepnl.render.html import Page
from spacy_deepnl.render.records import RecordMaker
from spacy_deepnl.render.values import json_bytes, to_cell, to_utf8, with_nulls


class Format:
    """Its parts are lists of records, which is what `annotate` returns in Python."""

    def __init__(self, nlp: Language, maker: RecordMaker) -> None:
        self.nlp, self.maker = nlp, maker

    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        """first: The number of the first record, from 1. The part may hold no Doc."""
        return list(self.maker(docs, records))

    def write(self, parts: Iterable[Any], stream: IO[bytes]) -> None:
        for part in parts:
            stream.write(part)


class JsonLines(Format):
    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        given = [Record(text, with_nulls(fields)) for text, fields in records]
        return b"\n".join([*map(json_bytes, self.maker(docs, given)), b""])


class Conllu(Format):
    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        return to_utf8("".join(map(render_conllu, docs, records, count(first))))


class Html(Format):
    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        return to_utf8("".join(map(Page(self.nlp).figure, docs, records, strict=True)))

    def write(self, parts: Iterable[Any], stream: IO[bytes]) -> None:
        page = Page(self.nlp)
        stream.write(to_utf8(page.header))
        super().write(parts, stream)
        stream.write(to_utf8(page.footer))


class Csv(Format):
    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        return [
            {to_cell(name): to_cell(value) for name, value in record.items()}
            for record in self.maker(docs, records)
        ]

    def write(self, parts: Iterable[Any], stream: IO[bytes]) -> None:
        header: dict[str, Any] = {}
        # Rows wait on disk, since the last record may still add a column to the header.
        with TemporaryFile() as waiting:
            batches = 0
            for rows in parts:
                for row in rows:
                    header.update(row)
                pickle.dump(rows, waiting)
                batches += 1
            if header:
                stream.write(codecs.BOM_UTF8)  # or Excel guesses another encoding
                text = codecs.getwriter("utf-8")(stream, "backslashreplace")
                table = csv.DictWriter(text, list(header))
                table.writeheader()
                waiting.seek(0)
                for _ in range(batches):
                    table.writerows(pickle.load(waiting))


class Spacy(Format):
    def render(self, docs: Sequence[Doc], records: Sequence[Record], first: int) -> Any:
        for doc, record in zip(docs, records, strict=True):
            # As JSON, which unlike DocBin's own packing takes any value of any field.
            doc.user_data["record"] = json_bytes(with_nulls(record.fields)).decode()
        return DocBin(store_user_data=True, docs=docs)  # which holds the confidences

    def write(self, parts: Iterable[Any], stream: IO[bytes]) -> None:
        whole = DocBin(store_user_data=True)
        for part in parts:
            part.store_user_data = True  # pickling keeps the data, but not this
            whole.merge(part)
        stream.write(whole.to_bytes())


FORMATS = {
    "conllu": Conllu,
    "jsonl": JsonLines,
    "csv": Csv,
    "html": Html,
    "spacy": Spacy,
}
