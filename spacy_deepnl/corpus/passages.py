"""Unannotated text from any source, streamed in pieces of a bounded size."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Token
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_deepnl.corpus.columns import SAMPLE_SENTENCES, read_columns
from spacy_deepnl.corpus.conllu import is_conllu, read_conllu
from spacy_deepnl.corpus.counts import parse_count
from spacy_deepnl.corpus.docbin import read_docbin
from spacy_deepnl.corpus.records import (
    is_missing,
    make_record,
    read_rows,
    require_field,
    whole_characters,
)
from spacy_deepnl.corpus.sentences import read_blocks
from spacy_deepnl.corpus.sources import (
    IN_MEMORY,
    Lines,
    format_suffix,
    iter_items,
    list_files,
    peek,
)
from spacy_deepnl.corpus.tables import SEPARATORS, column_number
from spacy_deepnl.corpus.times import parse_time
from spacy_deepnl.files import (
    PART_LENGTH,
    InputError,
    StrPath,
    excerpt,
    join_parts,
    read_parts,
)

SNIFFED_LINES = 100
COLUMN_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes")

# Where to cut a long text, best first: where no tokenizer looks across.
_CUTS = [
    re.compile(rf"(?s).*{end}") for end in (r"\w\w\s(?=\w\w)", r"\s", "[。\uff01]")
]


class Passage(NamedTuple):
    """A record, or part of a long one: tokens, or text that has no line feed."""

    content: str | list[str]
    path: StrPath
    is_last: bool = True
    label: str | None = None
    time: float = math.nan
    weight: float = 1.0


@dataclass(frozen=True)
class PassageReader:
    """Labels, times and counts are read only from a column that is named."""

    encoding: str = "utf-8"
    text_column: str | int | None = None
    label_column: str | int | None = None
    time_column: str | int | None = None
    count_column: str | int | None = None

    def read(self, source: Any) -> Iterator[Passage]:
        """source: As for `read_records`; an item may also be a Doc or a token list."""
        for position, item in enumerate(iter_items(source), 1):
            if isinstance(item, os.PathLike):
                for path in list_files(item):
                    passages = self._read_file(path)
                    # An empty file gives a blank record, so that a message can name it.
                    yield next(passages, Passage("", path))
                    yield from passages
            elif isinstance(item, Mapping):
                yield from self._read_row(item, IN_MEMORY, position)
            elif isinstance(item, str) or is_missing(item):
                yield from self._read_row({"text": item}, IN_MEMORY, position, "text")
            else:
                self._refuse_counts(IN_MEMORY)
                yield Passage(_tokens(item, position), IN_MEMORY)

    def _refuse_counts(self, path: StrPath) -> None:
        if self.count_column is not None:
            raise InputError(
                "found text with no fields, expected a table for --count-column; "
                "if it is one, give --text-column too, by name or number",
                path,
            )

    def _read_file(self, path: Path) -> Iterator[Passage]:
        if format_suffix(path) == ".spacy":
            self._refuse_counts(path)
            for position, doc in enumerate(read_docbin(path, Vocab()), 1):
                yield Passage(_tokens(doc, position), path)
            return
        first_line, parts = peek(read_parts(path, self.encoding))
        head = list(islice(parts, SNIFFED_LINES))
        parts = chain(head, parts)
        _check_is_text(first_line, path)
        lines = join_parts(parts, path)
        blocks = list(read_blocks((number, s.rstrip("\n")) for number, s in head))
        if format_suffix(path) not in SEPARATORS and is_conllu(path, blocks):
            self._refuse_counts(path)
            for block in read_blocks(lines):
                for sentence in read_conllu([block], path, "tag", None, None):
                    yield Passage(list(sentence.words), path)
        elif format_suffix(path) in COLUMN_SUFFIXES or first_line.startswith(
            "-DOCSTART-"
        ):
            self._refuse_counts(path)
            number = column_number(self.text_column or 0)
            column = number - 1 if number else None
            for batch in minibatch(read_blocks(lines), SAMPLE_SENTENCES):
                for sentence in read_columns(batch, path, None, column, None):
                    yield Passage(_tokens(sentence.words, 0), path)
        elif rows := read_rows(first_line, lines, path, self.text_column):
            for line, fields in rows:
                yield from self._read_row(fields, path, line)
        elif head:
            self._refuse_counts(path)
            yield from _read_text(parts, path)

    def _read_row(
        self,
        fields: Mapping[str, Any],
        path: StrPath,
        line: int,
        text_column: str | None = None,
    ) -> Iterator[Passage]:
        column = text_column or self.text_column
        label = _field(fields, self.label_column, "--label-column", path, line)
        time = _field(fields, self.time_column, "--time-column", path, line)
        count = _field(fields, self.count_column, "--count-column", path, line)
        ending = (
            None if is_missing(label) else str(label).strip() or None,
            math.nan if time is None else parse_time(time, path, line),
            parse_count(count, path, line) if self.count_column else 1.0,
        )
        value = fields[require_field(fields, column, "--text-column", path, line)]
        if not isinstance(value, str) and isinstance(value, Iterable):
            yield Passage(_tokens(value, line, path), path, True, *ending)
            return
        text = make_record(fields, column, path, line).text.replace("\n", "\r")
        if len(text) > PART_LENGTH:
            starts = range(0, len(text), PART_LENGTH)
            parts = ((line, text[start : start + PART_LENGTH]) for start in starts)
            for passage in _read_text(chain(parts, [(line, "\n")]), path):
                yield Passage(passage.content, path, passage.is_last, *ending)
        else:
            yield Passage(text, path, True, *ending)


def _read_text(parts: Lines, path: StrPath) -> Iterator[Passage]:
    """A record a line, however long that is."""
    uncut: list[str] = []
    for _, part in parts:
        if part.endswith("\n"):
            yield Passage("".join([*uncut, part[:-1]]), path)
            uncut.clear()
        elif cut := next(filter(None, (cut.match(part) for cut in _CUTS)), None):
            yield Passage("".join([*uncut, cut[0]]), path, is_last=False)
            uncut = [part[cut.end() :]]
        else:
            uncut.append(part)


def _field(
    fields: Mapping[str, Any],
    column: str | int | None,
    option: str,
    path: StrPath,
    line: int,
) -> Any:
    return column and fields[require_field(fields, column, option, path, line)]


def _check_is_text(start: str, path: Path) -> None:
    if "\0" in start:
        raise InputError(
            "found NUL bytes, expected text; unpack an archive, or for UTF-16 give "
            "--encoding utf-16-le",
            path,
            1,
        )


def _tokens(item: Any, line: int, path: StrPath = IN_MEMORY) -> list[str]:
    """The tokens that are not white space."""
    try:
        texts = [token.text if isinstance(token, Token) else token for token in item]
        tokens = list(map(str, filter(str.strip, texts)))
    except TypeError:
        raise InputError(
            f"found {excerpt(item)}, expected a text, a list of tokens, a Doc, "
            "a dict or a Path",
            path,
            line,
        ) from None
    is_whole = whole_characters(text := "".join(tokens)) == text
    return tokens if is_whole else list(map(whole_characters, tokens))
