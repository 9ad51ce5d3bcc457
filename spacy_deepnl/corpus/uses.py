"""Uses of a word: texts in which it is marked or named, and files of them."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from spacy_deepnl.corpus.records import (
    find_field,
    is_missing,
    make_record,
    read_rows,
    require_field,
    whole_characters,
)
from spacy_deepnl.corpus.similarities import is_number
from spacy_deepnl.corpus.sources import IN_MEMORY, iter_items, list_files, peek
from spacy_deepnl.corpus.tables import HEADER_SEARCH_LINES
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

Tokenize = Callable[[str], Doc]

_MARK = re.compile(r"(?i)<b>\s*(.*?)\s*</b>")
_FIRST_TEXT = re.compile(r"(?i)\btext1\b")
_VERDICTS = {"t": 1.0, "true": 1.0, "yes": 1.0, "f": 0.0, "false": 0.0, "no": 0.0}


class LabelledUse(NamedTuple):
    token: Token
    sense: str


class RatedPair(NamedTuple):
    first: Token
    second: Token
    rating: float  # 1 and 0 stand for the same sense and different ones


def find_uses(example: Any, word: str | None, tokenize: Tokenize) -> list[Token]:
    """The Token itself, the words in <b></b>, or else each use of `word` in any case.

    example: A Token, a Doc or a text.
    """
    if isinstance(example, Token):
        return [example]
    marked = []
    if isinstance(example, str):
        parts = _MARK.split(whole_characters(example))
        doc = tokenize("".join(parts))
        marked = [_marked(doc, parts, i) for i in range(1, len(parts), 2)]
    elif isinstance(example, Doc):
        doc = example
    else:
        raise InputError(f"found {excerpt(example)}, expected a text, a Doc or a Token")
    uses = [token for token in doc if word and token.lower_ == word.lower()]
    # Text from the web has bold words of its own.
    if uses and (strays := [t for t in marked if t.lower_[0] != uses[0].lower_[0]]):
        raise InputError(
            f"{excerpt(strays[0].text)} is in <b></b>, but the word is {word!r}; "
            "remove that mark"
        )
    if marked or uses:
        return marked or uses
    lack = f"the word {word!r} is not a token of" if word else "no word is marked in"
    raise InputError(
        f"{lack} {excerpt(doc.text)}; mark the word that is meant, as in "
        "'the river <b>banks</b>'"
    )


def _marked(doc: Doc, parts: list[str], index: int) -> Token:
    """The longest token in the mark, which the tokenizer may have split."""
    start = sum(map(len, parts[:index]))
    span = parts[index] and doc.char_span(
        start, start + len(parts[index]), alignment_mode="expand"
    )
    if not isinstance(span, Span):
        raise InputError("found <b></b> with nothing inside; put the word between them")
    return max(span, key=len)


def read_sense_test(
    source: Any,
    tokenize: Tokenize,
    *,
    encoding: str,
    text_column: str | int | None,
    label_column: str | int | None,
) -> Iterator[tuple[StrPath, LabelledUse | RatedPair]]:
    """Records with `text` and `label`, or with `text1`, `text2` and `label`."""
    for path, line, fields in _read_fields(source, encoding, text_column):
        if all(
            is_missing(value) or not str(value).strip() for value in fields.values()
        ):
            continue
        is_pair = text_column is None and find_field(fields, "text1") is not None
        columns: list[Any] = ["text1", "text2"] if is_pair else [text_column]
        texts = [make_record(fields, column, path, line).text for column in columns]
        name = require_field(
            fields, label_column or "label", "--label-column", path, line
        )
        label, word = (_cell(fields, key) for key in (name, find_field(fields, "word")))
        try:
            if not label:
                raise InputError("the label is empty; fill it in, or delete the row")
            tokens = [find_uses(text, word, tokenize)[0] for text in texts]
            if is_pair:
                yield path, RatedPair(tokens[0], tokens[1], _rating(label))
            else:
                yield path, LabelledUse(tokens[0], label)
        except InputError as error:
            raise InputError(error.message, path, line) from None


def _read_fields(
    source: Any, encoding: str, text_column: str | int | None
) -> Iterator[tuple[StrPath, int, Mapping[str, Any]]]:
    for position, item in enumerate(iter_items(source), 1):
        if isinstance(item, Mapping):
            yield IN_MEMORY, position, item
        elif isinstance(item, str | os.PathLike):
            for path in list_files(item):
                first_line, lines = peek(read_lines(path, encoding))
                head = list(islice(lines, HEADER_SEARCH_LINES))
                has_pairs = any(_FIRST_TEXT.search(line) for _, line in head)
                column = text_column or ("text1" if has_pairs else "text")
                rows = read_rows(first_line, chain(head, lines), path, column)
                yield from ((path, line, fields) for line, fields in rows or ())
        else:
            raise InputError(
                f"found {excerpt(item)}, expected a path or a dict", IN_MEMORY, position
            )


def _cell(fields: Mapping[str, Any], key: str | None) -> str:
    return "" if key is None or is_missing(fields[key]) else str(fields[key]).strip()


def _rating(label: str) -> float:
    if label.lower() in _VERDICTS:
        return _VERDICTS[label.lower()]
    if not is_number(label):
        raise InputError(
            f"found the label {excerpt(label)}, expected a score such as 7.35, or true "
            "or false for whether the two uses have one sense"
        )
    return float(label.replace(",", ".").replace("\u2212", "-"))
