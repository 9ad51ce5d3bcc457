"""Lists of phrases."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from spacy_deepnl.corpus.lists import split_list
from spacy_deepnl.corpus.records import find_field, read_rows
from spacy_deepnl.corpus.sources import format_suffix, peek
from spacy_deepnl.corpus.tables import HEADER_SEARCH_LINES, SEPARATORS
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

COLUMNS = ("phrase", "idiom")
NOT_IDIOMS = ("collocation", "regular", "ungrammatical")

_SECOND_FIELD = re.compile(r"\t|\D[,;] *\d+([.,]\d+)?$")
_QUOTED = re.compile(r"""["\u201c]([^"]+)["\u201d],?|'(.+)',?""")

Entries = Iterator[tuple[int, str, float | None]]  # line, phrase, idiomaticity


def read_phrases(
    source: StrPath | Iterable[str],
    encoding: str | None = None,
    *,
    only_idioms: bool = False,
    check: Callable[[str], object] = lambda phrase: None,
) -> dict[str, float | None]:
    """Each phrase and any idiomaticity that it has.

    source: Phrases, a dict of them and their scores, a file with one a line, or a
        table with a column `phrase` or `idiom`.
    encoding: None if the user has no way to name one, so that it must be UTF-8.
    only_idioms: Leave out the rows whose `type` is one of NOT_IDIOMS.
    check: Sees each phrase of a file. Its InputError is given the path and line.
    """
    if not isinstance(source, str | os.PathLike):
        scores = source if isinstance(source, Mapping) else {}
        return {_checked(p): _score(_cell(scores.get(p)), None, None) for p in source}
    path = Path(source)
    if format_suffix(path) == ".json":
        raise InputError(
            "found JSON, expected one phrase a line; save it as .txt, .csv or .jsonl",
            path,
        )
    if format_suffix(path) in (*SEPARATORS, ".jsonl", ".ndjson"):
        entries = _read_table(path, encoding, NOT_IDIOMS if only_idioms else ())
    else:
        entries = _read_list(path, encoding)
    phrases = {}
    for line, phrase, score in entries:
        try:
            check(phrase)
        except InputError as error:
            raise InputError(error.message, path, line) from None
        phrases[phrase] = score
    if not phrases:
        raise InputError("found no phrases, expected one a line; check the file", path)
    return phrases


def _read_list(path: Path, encoding: str | None) -> Entries:
    for line, cells in split_list(read_lines(path, encoding), path, COLUMNS):
        if _SECOND_FIELD.search(text := "\t".join(cells)):
            raise InputError(
                f"found two fields in {excerpt(text)}, expected one phrase a line; for "
                "a table, name the file .csv or .tsv and give it a column 'phrase'",
                path,
                line,
            )
        quoted = _QUOTED.fullmatch(text)
        yield line, _cell(quoted[1] or quoted[2]) if quoted else text, None


def _read_table(path: Path, encoding: str | None, unwanted: Iterable[str]) -> Entries:
    first_line, lines = peek(read_lines(path, encoding))
    head = list(islice(lines, HEADER_SEARCH_LINES))
    cells = {
        cell.strip(' "').lower()
        for _, text in head
        for cell in re.split(r"[,;\t|:{]", text)
    }
    column = next((name for name in COLUMNS if name in cells), None)
    if column is None:
        raise InputError(
            f"found {excerpt(first_line)}, expected a header with a column 'phrase' or "
            "'idiom'; add one, or name the file .txt if it has one phrase a line",
            path,
            1,
        )
    is_wanted = set()
    for line, row in read_rows(first_line, chain(head, lines), path, column) or ():
        phrase, kind, score = (
            _cell(row.get(find_field(row, name)))
            for name in (column, "type", "idiomaticity")
        )
        if phrase:
            is_wanted.add(wanted := kind.lower() not in unwanted)
            if wanted:
                yield line, _unguarded(phrase), _score(score, path, line)
    if is_wanted == {False}:
        raise InputError(
            f"found only the types {', '.join(unwanted)}, expected an idiom; to take "
            "every row, remove the column 'type'",
            path,
        )


def _checked(phrase: object) -> str:
    if not isinstance(phrase, str) or not phrase.strip():
        raise InputError(f"found {excerpt(phrase)}, expected a phrase")
    return " ".join(phrase.split())


def _cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _score(cell: str, path: Path | None, line: int | None) -> float | None:
    try:
        if not cell or 0 <= (score := float(cell.replace(",", "."))) <= 1:
            return score if cell else None
    except ValueError:
        pass
    raise InputError(
        f"found the idiomaticity {excerpt(cell)}, expected a number from 0 to 1; mend "
        "it, or leave it empty",
        path,
        line,
    )
