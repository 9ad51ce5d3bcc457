"""Uses of a word: texts in which it is marked or named, and files of them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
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
_FIRST_TEXT = re.compile(r"(?i)(?:text|sentence)[ _]?1")
_SEPARATOR = re.compile(r"[,;\t|]")
_STEM = 3  # characters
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

    example: A Token, a Span, a Doc or a text.
    """
    if isinstance(example, Token):
        return [example]
    marked = []
    doc: Doc | Span
    if isinstance(example, str):
        parts = _MARK.split(whole_characters(example))
        doc = tokenize("".join(parts))
        marked = [_marked(doc, parts, i) for i in range(1, len(parts), 2)]
    elif isinstance(example, Doc | Span):
        doc = example
    else:
        raise InputError(
            f"found {excerpt(example)}, expected a text, a Doc, a Span or a Token"
        )
    uses = [token for token in doc if word and token.lower_ == word.lower()]
    # Text from the web has bold words of its own.
    if uses and (strays := [t for t in marked if not is_form_of(t.text, uses[0].text)]):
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


def is_form_of(text: str, word: str) -> bool:
    """Whether they start alike, as "banks" and "bank" or "flies" and "fly" do."""
    length = max(1, min(_STEM, len(word) - 1))
    return text.lower().startswith(word.lower()[:length])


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
        first = None if text_column else _first_text(fields)
        columns: list[Any] = [first, f"{first[:-1]}2"] if first else [text_column]
        texts = [make_record(fields, column, path, line).text for column in columns]
        name = require_field(
            fields, label_column or "label", "--label-column", path, line
        )
        label, word = (_cell(fields, key) for key in (name, find_field(fields, "word")))
        try:
            if not label:
                raise InputError("the label is empty; fill it in, or delete the row")
            tokens = [_only_use(text, word, tokenize) for text in texts]
            if first:
                yield path, RatedPair(tokens[0], tokens[1], _rating(label))
            else:
                yield path, LabelledUse(tokens[0], label)
        except InputError as error:
            raise InputError(error.message, path, line) from None


def is_sense_test(item: Any, encoding: str) -> bool:
    """Whether a record, or a file's first, has two texts or a word to judge."""
    with suppress(InputError):
        for _, _, fields in islice(_read_fields([item], encoding, None), 1):
            text, word, label = (
                _cell(fields, find_field(fields, name))
                for name in ("text", "word", "label")
            )
            is_use = label and text and (word or _MARK.search(text))
            return bool(is_use or _first_text(fields))
    return False


def _first_text(names: Iterable[Any]) -> str | None:
    return next((name for name in names if _FIRST_TEXT.fullmatch(str(name))), None)


def _only_use(text: str, word: str, tokenize: Tokenize) -> Token:
    first, *others = find_uses(text, word, tokenize)
    if others:
        raise InputError(
            f"found {len(others) + 1} uses in {excerpt(text)}; put only the one that "
            "is meant in <b></b>"
        )
    return first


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
                cells = (cell for _, line in head for cell in _SEPARATOR.split(line))
                first = _first_text(cell.strip().strip('"') for cell in cells)
                column = text_column or first or "text"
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
