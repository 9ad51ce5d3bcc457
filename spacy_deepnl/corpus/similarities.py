"""Similarity files: two words and a score on each line."""

import re
from collections import Counter
from typing import NamedTuple

from spacy_deepnl.corpus.cells import SAMPLE_LINES, Cells, Rows, mostly
from spacy_deepnl.corpus.tables import column_number, same_name
from spacy_deepnl.files import InputError, StrPath, excerpt

is_number = re.compile(
    r"[-+\u2212]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
).fullmatch

_WORD_HEADING = re.compile(r"(?i)(word|term|w)[ _]?[12ab]")
_SCORE_HEADING = re.compile(r"(?i)score|sim|human|mean")
_HEADING = re.compile(r"(?i)(?!(n/?a|nan|null|none|inf|infinity)$|.*\d[.,]\d)[^\W\d].*")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_POS_SUFFIX = re.compile(r".+-[nvj]")  # as in MEN's "sun-n"


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class _Layout(NamedTuple):
    first: int
    second: int
    score: int


def find_layout(cells: Cells) -> _Layout | None:
    """The first two words, and the first number after them."""
    words = [i for i, cell in enumerate(cells) if cell and not is_number(cell)]
    if len(words) < 2:
        return None
    numbers = (i for i in range(words[1], len(cells)) if is_number(cells[i]))
    return next((_Layout(words[0], words[1], i) for i in numbers), None)


def has_pairs(rows: Rows, *, may_be_gold: bool) -> bool:
    """A column file may hold a word, a tag and a number, so a pair needs more proof."""
    found = [(cells, at) for _, cells in rows if (at := find_layout(cells))]
    if not may_be_gold:
        return bool(found)
    if found and any(sum(map(_is_word_heading, c)) == 2 for _, c in rows[:10]):
        return True
    pairs = [
        (cells[at.first], cells[at.second])
        for cells, at in found
        if sum(not is_number(cell) for cell in cells if cell) == 2
    ]
    are_tags = mostly(b.isupper() and not a.isupper() for a, b in pairs) or (
        4 * len({second for _, second in pairs}) <= len(pairs)
    )
    return 2 * len(pairs) >= len(rows) and not are_tags


def read_pairs(rows: Rows, path: StrPath, score_column: str | int | None) -> list[Pair]:
    """score_column: A heading or a number from 1, in place of the one found."""
    layouts = [find_layout(cells) for _, cells in rows[:SAMPLE_LINES]]
    if not any(layouts):
        raise InputError(
            f"found {excerpt(' '.join(rows[0][1]) if rows else '')}, expected two "
            "words and a score on each line, or four words for an analogy",
            path,
            rows[0][0] if rows else None,
        )
    ((layout, _),) = Counter(filter(None, layouts)).most_common(1)
    start = layouts.index(layout)
    while start and _is_data(rows[start - 1][1], layout):
        start -= 1
    header, rows = rows[start - 1][1] if start else [], rows[start:]
    column = _choose_score(header, rows, layout, score_column, path)
    scores = _read_scores(rows, layout._replace(score=column), path)
    _check_for_split_scores(header, rows, column, path)
    words = [[cells[i] for _, cells in rows] for i in layout[:2]]
    if all(_POS_SUFFIX.fullmatch(word) for side in words for word in side):
        words = [[word[:-2] for word in side] for side in words]
    return list(map(Pair, *words, scores, strict=False))


def _is_word_heading(cell: str) -> bool:
    return bool(_WORD_HEADING.fullmatch(cell))


def _is_data(cells: Cells, layout: _Layout) -> bool:
    """Whether a line above the first good row is a row too, perhaps a faulty one."""
    # pandas numbers the columns that have no names.
    if any(map(_is_word_heading, cells)) or all(map(is_number, filter(None, cells))):
        return False
    if len(cells) <= layout.second or not (
        cells[layout.first] and cells[layout.second]
    ):
        return False
    if len(cells) <= layout.score:  # a row with no score, or a short title
        return all(cells[i].islower() for i in layout[:2])
    is_title = len(cells) > layout.score + 1 and not is_number(cells[-1])
    return not (is_title or _HEADING.match(cells[layout.score]))


def _choose_score(
    header: Cells, rows: Rows, layout: _Layout, column: str | int | None, path: StrPath
) -> int:
    if column is None:
        first = rows[0][1]
        headings = enumerate(header if len(header) == len(first) else [])
        named = (i for i, name in headings if _SCORE_HEADING.match(name))
        return next((i for i in named if is_number(first[i])), layout.score)
    if number := column_number(column):
        return number - 1
    for i, name in enumerate(header):
        if same_name(name, column):
            return i
    raise InputError(
        f"found the headings {excerpt(header)}, expected {column!r}; give "
        "--label-column the scores' heading, or their column's number from 1",
        path,
    )


def _read_scores(rows: Rows, layout: _Layout, path: StrPath) -> list[float]:
    for number, cells in rows:
        first, second, score = (cells[i] if i < len(cells) else "" for i in layout)
        if not (first and second and is_number(score)):
            raise InputError(
                f"found {excerpt(' '.join(cells))}, expected two words and, in column "
                f"{layout.score + 1}, a score such as 7.35; mend or delete the line, "
                "and separate the columns by tabs if a word holds a space",
                path,
                number,
            )
    scores = [cells[layout.score] for _, cells in rows]
    commas = [i for i, score in enumerate(scores) if "," in score]
    if 0 < len(commas) < len(scores) and all(
        _THOUSANDS.fullmatch(scores[i]) for i in commas
    ):
        raise InputError(
            f"the comma in {scores[commas[0]]} may mark decimals or thousands; write "
            "decimals with a point, and thousands with no mark",
            path,
            rows[commas[0]][0],
        )
    return [float(s.replace(",", ".").replace("\u2212", "-")) for s in scores]


def _check_for_split_scores(
    header: Cells, rows: Rows, column: int, path: StrPath
) -> None:
    """In "cat,dog,7,35" a separator may have cut the score in two."""
    if len(header) > column + 1 and len(header) >= max(len(c) for _, c in rows):
        return
    for number, cells in rows:
        score = cells[column : column + 3]
        if len(score) == 2 and all(part.lstrip("-").isdecimal() for part in score):
            raise InputError(
                f"found {' and '.join(score)}, which may be one score or two columns; "
                "write decimals with a point, or add a header that names each column",
                path,
                number,
            )
