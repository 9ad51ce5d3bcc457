"""Lists of phrases."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from spacy_deepnl.corpus.records import find_field, read_rows
from spacy_deepnl.corpus.sources import format_suffix, peek
from spacy_deepnl.corpus.tables import SEPARATORS
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

COLUMN = "phrase"
IDIOM = "non-compositional"


def read_phrases(
    source: StrPath | Iterable[str],
    encoding: str = "utf-8",
    *,
    only_idioms: bool = False,
) -> dict[str, float | None]:
    """Each phrase and any idiomaticity that it has.

    source: Phrases, a dict of them and their scores, a file with one a line, or a
        table with a column `phrase`.
    only_idioms: Leave out the rows that have another `type` than non-compositional.
    """
    if not isinstance(source, str | os.PathLike):
        scores = source if isinstance(source, Mapping) else {}
        return {_checked(p): _score(_cell(scores.get(p)), None, None) for p in source}
    path = Path(source)
    first_line, lines = peek(read_lines(path, encoding))
    phrases: dict[str, float | None] = {}
    if format_suffix(path) in (*SEPARATORS, ".jsonl"):
        for line, row in read_rows(first_line, lines, path, COLUMN) or ():
            phrase, kind, score = (
                _cell(row.get(find_field(row, name)))
                for name in (COLUMN, "type", "idiomaticity")
            )
            if phrase and not (only_idioms and kind and kind.lower() != IDIOM):
                phrases[_unguarded(phrase)] = _score(score, path, line)
    else:
        for line, text in lines:
            if "\t" in text.strip():
                raise InputError(
                    f"found a tab in {excerpt(text)}, expected one phrase a line; for "
                    f"a table, name the file .tsv and give it a column {COLUMN!r}",
                    path,
                    line,
                )
            if text.strip():
                phrases[" ".join(text.split())] = None
    if not phrases:
        raise InputError("found no phrases, expected one a line; check the file", path)
    return phrases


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
