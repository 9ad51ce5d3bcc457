"""Semantic roles in the columns of the CoNLL-2005 and CoNLL-2012 tasks.

After its fixed columns, a sentence has one of brackets for each of its predicates.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy_deepnl.corpus.brackets import read_brackets, split_cell
from spacy_deepnl.corpus.columns import SAMPLE_SENTENCES, below_header, choose_splitter
from spacy_deepnl.corpus.constituents import to_dependencies
from spacy_deepnl.corpus.frames import PREDICATE, Extent
from spacy_deepnl.corpus.labels import Annotations
from spacy_deepnl.corpus.report import GoldReport
from spacy_deepnl.corpus.sentences import Block, Sentence, spaces_from_comments
from spacy_deepnl.files import InputError, excerpt

_PREDICATE_CELL = re.compile(rf"\({PREDICATE}[*(]")
_COMMENT = re.compile(r"#\s*((begin|end) document|newdoc\b|newpar\b|\w[\w.-]* =( |$))")
_BLANKS = ("-", "_")
_MASK = "[WORD]"
_MANY = 20  # repeats, which no longer look like chance
# The treebanks' spellings, which running text does not have.
_ESCAPES = {
    **dict(
        zip(
            ["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"],
            "()[]{}",
            strict=True,
        )
    ),
    **{f"/{mark}": mark for mark in ".?-"},
}


class _Table(NamedTuple):
    columns: list[tuple[str, ...]]
    lines: list[int]
    comments: list[str]
    starts_document: bool


class _Layout(NamedTuple):
    """Which columns hold what, counted from 0."""

    document: int | None
    word: int
    tag: int | None
    phrases: int | None
    target: int | None  # which names each predicate, at its word
    first_role: int
    after_roles: int  # how many columns follow them


def has_propositions(blocks: list[Block]) -> bool:
    """Whether a word near the start is marked as a predicate."""
    return any(
        _PREDICATE_CELL.search(cell) and split_cell(cell.strip('"'))
        for block in blocks[:SAMPLE_SENTENCES]
        for line in block.lines
        if f"({PREDICATE}" in line
        for cell in line.split()[1:]
    )


def read_propositions(
    blocks: list[Block],
    path: Path,
    text_column: int | None,
    label_column: int | None,
    report: GoldReport,
) -> Iterator[Sentence]:
    """Yield each sentence with its frames, and any tags and tree.

    label_column: The first column of roles.
    """
    tables = list(_split_tables(below_header(blocks), path))
    if not tables:
        return
    layout = _find_layout(tables, path, text_column, label_column)
    document = None
    for table in tables:
        columns, lines, comments, starts_document = table
        stop = len(columns) - layout.after_roles
        if stop < layout.first_role:
            raise InputError(
                f"found {len(columns)} column(s), expected at least "
                f"{layout.first_role + layout.after_roles} as in the other sentences; "
                "complete the line, or delete it if it is a title",
                path,
                lines[0],
            )
        if (marked := len(_marked(table, layout.target))) > stop - layout.first_role:
            raise InputError(
                f"this sentence names {marked} predicate(s), but has "
                f"{stop - layout.first_role} column(s) of roles; give each a column",
                path,
                lines[0],
            )
        if layout.document is not None:
            starts_document |= document != columns[layout.document][0]
            document = columns[layout.document][0]
        words = [_ESCAPES.get(word, word) for word in columns[layout.word]]
        frames = [
            _read_frame(table, column, layout, path, report)
            for column in range(layout.first_role, stop)
        ]
        spaces = spaces_from_comments(words, comments) if comments else None
        syntax = _read_syntax(table, words, layout, path)
        yield Sentence(words, spaces, syntax, starts_document, sorted(frames))


def _split_tables(blocks: list[Block], path: Path) -> Iterator[_Table]:
    split = choose_splitter(blocks)
    starts_document = False
    for block in blocks:
        comments = [line for line in block.lines if _COMMENT.match(line)]
        starts_document |= block.starts_document or any("begin " in c for c in comments)
        numbered = enumerate(block.lines, block.first_line)
        rows = {n: split(line) for n, line in numbered if not _COMMENT.match(line)}
        if not rows:
            continue
        width = _commonest(len(row) for row in reversed(rows.values()))
        for number, row in list(rows.items()):
            # A word may be "#" too, but then its line has the sentence's shape.
            is_comment = row[0][0] == "#" and (len(row) != width or _is_prose(row))
            is_header = (
                number == blocks[0].first_line
                and len(row) > 1
                and _is_prose(row)
                and not all(map(_is_prose, rows.values()))
            )
            if is_comment or is_header:
                del rows[number]
            elif len(row) != width:
                raise InputError(
                    f"found {len(row)} column(s) in {excerpt(' '.join(row))}, expected "
                    f"{width} as in the rest of its sentence; give each word a cell "
                    "for each predicate, and put a blank line between sentences",
                    path,
                    number,
                )
        if rows:
            columns = list(zip(*rows.values(), strict=True))
            yield _Table(columns, list(rows), comments, starts_document)
            starts_document = False


def _is_prose(row: list[str]) -> bool:
    return not any(cell in _BLANKS or split_cell(cell) for cell in row[1:])


def _commonest(values: Iterable[int]) -> int:
    """A majority decides, so that a mistake is reported by its line."""
    return Counter(values).most_common(1)[0][0]


def _find_layout(
    tables: list[_Table], path: Path, word: int | None, first_role: int | None
) -> _Layout:
    sample = tables[:SAMPLE_SENTENCES]
    extents = [
        (found[0], len(table.columns) - 1 - found[-1])
        for table in sample
        if (found := _predicate_columns(table))
    ]
    if not extents:
        raise InputError(
            f"found no predicate marked ({PREDICATE}*), expected the columns of "
            "CoNLL-2005 or CoNLL-2012: a word a line, and for each predicate a column "
            "of brackets such as (ARG0*, * and *)",
            path,
            tables[0].lines[0],
        )
    if first_role is None:
        first_role = _commonest(sorted(first for first, _ in extents))
    after_roles = _commonest(sorted(after for _, after in extents))
    if first_role == 0:
        raise InputError(
            "found the roles in the first column, expected words before them; separate "
            "the columns with tabs or spaces",
            path,
            tables[0].lines[0],
        )
    sample = [table for table in sample if len(table.columns) >= first_role]
    numbering = _find_numbering(sample, first_role)
    if word is None:
        word = 0 if numbering is None else numbering + 1
    if word >= first_role or not sample:
        raise InputError(
            "expected the words in a column before the roles, which start at column "
            f"{first_role + 1}; name the two with --text-column and --label-column",
            path,
            tables[0].lines[0],
        )
    _check_words(sample, word, path)
    return _Layout(
        0 if numbering else None,
        word,
        word + 1 if word + 1 < first_role and _are_tags(sample, word + 1) else None,
        _find_phrases(sample, range(word + 1, first_role)),
        _find_target(sample, range(word + 1, first_role), first_role + after_roles),
        first_role,
        after_roles,
    )


def _predicate_columns(table: _Table) -> list[int]:
    return [
        index
        for index, cells in enumerate(table.columns)
        if _PREDICATE_CELL.search(" ".join(cells))
    ]


def _find_numbering(sample: list[_Table], before: int) -> int | None:
    """The column that counts each sentence's words, from 0 or from 1."""
    longest = max(sample, key=lambda table: len(table.lines), default=None)
    for index, cells in enumerate(longest.columns[: before - 1] if longest else ()):
        if any(cells == tuple(str(i + n) for i in range(len(cells))) for n in (0, 1)):
            return index
    return None


def _check_words(sample: list[_Table], column: int, path: Path) -> None:
    words = Counter(word for table in sample for word in table.columns[column])
    commonest, count = words.most_common(1)[0]
    is_telling = commonest in (_MASK, *_BLANKS) or count >= _MANY
    if is_telling and 2 * count > words.total():
        raise InputError(
            f"found mostly {excerpt(commonest)} in column {column + 1}, not words; "
            "fill them in from the treebank, or give their column with --text-column",
            path,
            sample[0].lines[0],
        )


def _are_tags(sample: list[_Table], column: int) -> bool:
    cells = [cell for table in sample for cell in table.columns[column]]
    others = sum(cell in _BLANKS or bool(split_cell(cell)) for cell in cells)
    return 2 * others < len(cells)


def _find_phrases(sample: list[_Table], candidates: Sequence[int]) -> int | None:
    """Of the columns whose brackets nest, that with the most. Clauses have fewer."""
    counts = {
        column: sum(table.columns[column][0].count("(") > 1 for table in sample)
        for column in candidates
        if any(split_cell(table.columns[column][0]) for table in sample)
    }
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best is not None and 2 * counts[best] > len(sample) else None


def _find_target(sample: list[_Table], candidates: range, fixed: int) -> int | None:
    """The column that nearly always marks as many words as there are role columns."""
    counts = {
        column: sum(len(_marked(t, column)) == len(t.columns) - fixed for t in sample)
        for column in candidates
    }
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best is not None and 2 * counts[best] > len(sample) else None


def _marked(table: _Table, column: int | None) -> list[int]:
    cells = () if column is None else table.columns[column]
    return [word for word, cell in enumerate(cells) if cell not in _BLANKS]


def _read_syntax(
    table: _Table, words: list[str], layout: _Layout, path: Path
) -> Annotations:
    annotations: Annotations = {}
    tags = unknown = [""] * len(words)
    if layout.tag is not None:
        tags = ["" if tag in _BLANKS else tag for tag in table.columns[layout.tag]]
        annotations["TAG"] = tags
    if layout.phrases is not None:
        annotations |= {"HEAD": [0] * len(words), "DEP": unknown}
        cells = table.columns[layout.phrases]
        if cells[0] not in (*_BLANKS, "*"):  # some sentences are left without a tree
            phrases = read_brackets(cells, path, table.lines, layout.phrases)
            heads, annotations["DEP"] = to_dependencies(words, tags, phrases)
            annotations["HEAD"] = [head - i for i, head in enumerate(heads)]
    return annotations


def _read_frame(
    table: _Table, column: int, layout: _Layout, path: Path, report: GoldReport
) -> list[Extent]:
    spans = read_brackets(table.columns[column], path, table.lines, column)
    predicates = [span for span in spans if span[2] == PREDICATE]
    predicate = min(predicates, default=None) or _target(table, column, layout, path)
    frame, reached = [predicate], 0
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= reached and (end <= predicate[0] or start >= predicate[1]):
            frame.append((start, end, f"C-{label}" if label == PREDICATE else label))
            reached = end
        elif (start, end, label) != predicate:
            report.overlapping_spans += 1
    return frame


def _target(table: _Table, column: int, layout: _Layout, path: Path) -> Extent:
    """The predicate of a column that marks none, by the lemma or sense beside it."""
    marked = _marked(table, layout.target)
    if len(marked) == len(table.columns) - layout.after_roles - layout.first_role:
        word = marked[column - layout.first_role]
        return word, word + 1, PREDICATE
    raise InputError(
        f"found no predicate in column {column + 1} of this sentence; mark its word "
        f"with ({PREDICATE}*)",
        path,
        table.lines[0],
    )
