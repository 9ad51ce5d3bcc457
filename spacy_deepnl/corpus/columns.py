"""Column files: one token a line, its labels beside it, as in the CoNLL tasks."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from string import digits
from typing import NamedTuple

from spacy_deepnl.corpus.labels import (
    UNIVERSAL_TAGS,
    Annotations,
    check_universal,
    decode_entities,
    known,
    split_entity_tag,
)
from spacy_deepnl.corpus.sentences import Block, Sentence, spaces_from_comments
from spacy_deepnl.files import InputError, excerpt

SAMPLE_SENTENCES = 500  # how much of a file decides what its columns hold

_METADATA = re.compile(r"#\s*(newdoc\b|newpar\b|\w[\w.-]* =( |$))")
_HEADER = re.compile(
    r"(?i)(?=.*\b(word|token|form)s?\b)"
    r"(?=.*\b(\w*(tag|label|pos|role)s?|ner|chunk|entity)\b)[\w\s\"]+"
)
_HEADING_LINES = 10  # for a title and the header below it
_QUOTED = re.compile(r'".+"[\t ]+".+"')
_CHARACTER_AND_POSITION = re.compile(r"[^\x00-\x7f][0-9]+")
_BLANKS = ("_", "-", " ")
_NOUN_CHUNKS = {"B-NP", "I-NP", "B-NC", "I-NC"}


class _Table(NamedTuple):
    """A sentence, split into columns."""

    columns: list[tuple[str, ...]]
    lines: range
    comments: list[str]
    starts_document: bool


def read_columns(
    blocks: list[Block],
    path: Path,
    task: str | None,
    text_column: int | None,
    label_column: int | None,
) -> Iterator[Sentence]:
    """Yield each sentence, finding the columns that are not given (counted from 0)."""
    tables = list(_split_tables(blocks, path))
    if not tables:
        return
    head = tables[:SAMPLE_SENTENCES]
    sample = [
        list(chain.from_iterable(parts))
        for parts in zip(*(table.columns for table in head), strict=True)
    ]
    first_line = tables[0].lines[0]
    if max(text_column or 0, label_column or 0) >= len(sample):
        raise InputError(
            f"found {len(sample)} columns; give --text-column and --label-column "
            f"a number from 1 to {len(sample)}",
            path,
            first_line,
        )
    if text_column is None:
        text_column = _find_words(head, sample)
        if _mostly(_is_entity_tag, sample[text_column]):
            raise InputError(
                f"found entity tags in column {text_column + 1}, expected words; give "
                "the two columns' numbers with --text-column and --label-column",
                path,
                first_line,
            )
    candidates = range(text_column + 1, len(sample)) or range(text_column)
    if label_column is None:
        chosen = _find_labels({i: sample[i] for i in candidates}, task)
    elif task is None:
        chosen = _find_labels({label_column: sample[label_column]}, task)
    else:
        chosen = {task: label_column}
    if not chosen:
        wanted = "entity tags such as B-PER" if task == "ner" else "part-of-speech tags"
        raise InputError(
            f"found {excerpt(' '.join(column[0] for column in sample))}, expected a "
            f"column of {wanted}; choose the task that fits the file (pos, tag or "
            "ner), or give the column's number with --label-column",
            path,
            first_line,
        )
    unprefixed = "ner" in chosen and _is_unprefixed(sample[chosen["ner"]])
    by_character = _has_positions(sample[text_column])

    for columns, lines, comments, starts_document in tables:
        annotations: Annotations = {}
        if "pos" in chosen:
            annotations["POS"] = tags = known(columns[chosen["pos"]])
            check_universal(tags, path, lines)
        if "tag" in chosen:
            annotations["TAG"] = known(columns[chosen["tag"]])
        if "ner" in chosen:
            entity_tags: Sequence[str] = columns[chosen["ner"]]
            if unprefixed:
                entity_tags = [_add_prefix(tag) for tag in entity_tags]
            annotations |= decode_entities(entity_tags, path, lines)
        words: Sequence[str] = columns[text_column]
        spaces = spaces_from_comments(words, comments) if comments else None
        if by_character:
            words = [word[0] + word[1:].rstrip(digits) for word in words]
            spaces = [False] * len(words)
        yield Sentence(words, spaces, annotations, starts_document)


def _split_tables(blocks: list[Block], path: Path) -> Iterator[_Table]:
    blocks = below_header(blocks)
    sample, split = _sample_lines(blocks), choose_splitter(blocks)
    tabbed = split is _split_at_tabs
    widths = Counter(len(split(line)) for line in sample)
    width = max(2, max(widths, key=widths.__getitem__, default=0))

    def is_comment(line: str) -> bool:
        """A token may be "#" or a hashtag, but then its line has the file's shape."""
        if line[0] != "#":
            return False
        return bool(_METADATA.match(line)) or len(split(line)) != width

    for first_line, lines, starts_document in blocks:
        start = next((i for i, s in enumerate(lines) if not is_comment(s)), len(lines))
        rows = list(map(split, lines[start:]))
        numbers = range(first_line + start, first_line + len(lines))
        if set(map(len, rows)) - {width}:
            i = next(i for i, row in enumerate(rows) if len(row) != width)
            raise InputError(
                f"found {len(rows[i])} column(s) in {excerpt(lines[start + i])}, "
                f"expected {width}; write one token a line with its labels, "
                f"separated by {'tabs' if tabbed else 'spaces or tabs'}",
                path,
                numbers[i],
            )
        if rows:
            columns = list(zip(*rows, strict=True))
            yield _Table(columns, numbers, lines[:start], starts_document)


def has_header(blocks: list[Block]) -> bool:
    return below_header(blocks) is not blocks


def below_header(blocks: list[Block]) -> list[Block]:
    """Without a line such as "word label", or any title above that."""
    places = ((i, j) for i, block in enumerate(blocks) for j in range(len(block.lines)))
    for i, j in islice(places, _HEADING_LINES):
        first_line, lines, starts_document = blocks[i]
        if _HEADER.fullmatch(lines[j]):
            rest = Block(first_line + j + 1, lines[j + 1 :], starts_document)
            return [rest, *blocks[i + 1 :]]
    return blocks


def choose_splitter(blocks: list[Block]) -> Callable[[str], list[str]]:
    """The function that cuts this file's lines into cells."""
    sample = _sample_lines(blocks)
    if _mostly(_QUOTED.fullmatch, sample):
        return _split_quoted
    tabbed = _mostly(lambda line: "\t" in line, sample)
    return _split_at_tabs if tabbed else _split_at_spaces


def _sample_lines(blocks: list[Block]) -> list[str]:
    sample = [line for block in blocks[:SAMPLE_SENTENCES] for line in block.lines]
    return [line for line in sample if line[0] != "#"] or sample


def _split_at_tabs(line: str) -> list[str]:
    cells = line.split("\t")
    if " " in line or "" in cells:  # a token may itself be a space
        return [cell.strip(" ") or " " for cell in cells if cell]
    return cells


def _split_at_spaces(line: str) -> list[str]:
    # A bare `split()` would lose tokens such as the ideographic space.
    cells = line.replace("\t", " ").split(" ")
    return [cell for cell in cells if cell] if "" in cells else cells


def _split_quoted(line: str) -> list[str]:
    cells = next(csv.reader([line.replace("\t", " ")], delimiter=" "))
    return [cell for cell in cells if cell]


def _mostly(test: Callable[[str], object], values: list[str]) -> bool:
    """A majority decides, so that a mistyped value is reported by its line."""
    counts = Counter(values)
    return 2 * sum(n for value, n in counts.items() if test(value)) > len(values)


def _find_words(tables: list[_Table], sample: list[list[str]]) -> int:
    """The first column, unless that holds entity tags or numbers the tokens."""
    if len(sample) == 2:
        return int(
            _mostly(_is_entity_tag, sample[0]) > _mostly(_is_entity_tag, sample[1])
        )
    firsts = [table.columns[0][0] for table in tables]
    restarts = _mostly(("0", "1").__contains__, firsts)
    return int(restarts and _mostly(str.isdecimal, sample[0]))


def _is_entity_tag(value: str) -> bool:
    return value not in _BLANKS and split_entity_tag(value) is not None


def _find_labels(sample: dict[int, list[str]], task: str | None) -> dict[str, int]:
    """The column for each task that the file can serve, or for the one given."""
    entities, tags, universal = [], [], []
    for index, values in sample.items():
        values = [value for value in values if value not in _BLANKS]
        if _mostly(_is_entity_tag, values) or _is_unprefixed(values):
            entities.append(index)
        elif _mostly(UNIVERSAL_TAGS.__contains__, values):
            universal.append(index)
        # What follows the entities is notes, such as the annotator's name.
        elif values and not entities and not _mostly(str.isdecimal, values):
            tags.append(index)
    # Of lemmas and tags, the tags have fewer distinct values.
    tags.sort(key=lambda index: len(set(sample[index])))
    # Chunks stand in for entities only when the file has no others.
    entities.sort(key=lambda index: not _NOUN_CHUNKS.isdisjoint(sample[index]))
    options = {"pos": universal, "tag": tags + universal, "ner": entities}
    if task == "pos":
        options["pos"] = universal + tags  # so that the message names a tag that is not
    return {k: found[0] for k, found in options.items() if found and task in (k, None)}


def _is_unprefixed(tags: list[str]) -> bool:
    """Whether entities are spelt PERSON, or B and I, rather than B-PERSON."""
    others = [tag for tag in tags if tag != "O" and tag not in _BLANKS]
    prefixed = any(tag[1:2] in ("-", "_") for tag in others)
    return bool(others) and not prefixed and _mostly("O".__eq__, tags)


def _add_prefix(tag: str) -> str:
    if split_entity_tag(tag):
        return tag
    return f"{tag}-ENTITY" if tag in ("B", "I", "E", "S") else f"I-{tag}"


def _has_positions(words: list[str]) -> bool:
    """Whether tokens are a character and its place in a word, as in Weibo NER."""
    return _mostly(_CHARACTER_AND_POSITION.fullmatch, words)
