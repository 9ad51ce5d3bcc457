"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy_deepnl.corpus.labels import (
    UNIVERSAL_TAGS,
    Annotations,
    check_universal,
    decode_entities,
    known,
)
from spacy_deepnl.corpus.sentences import Block, Sentence, spaces_from_comments
from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.corpus.trees import find_cycle
from spacy_deepnl.files import InputError, excerpt

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

_WORD_LINE = re.compile(r"\d+(-\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}$")
_RANGE = re.compile(r"\d{1,9}-\d{1,9}")
_HEAD = re.compile(r"\d{1,9}")
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_FEATURES = re.compile(r"_|[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")
_ENTITY = re.compile(r"(?:^|\|)(?:(?:name|NE|NER)=)?([BILUES]-[^|]+|O)(?:\||$)")


def is_conllu(path: Path, blocks: list[Block]) -> bool:
    lines = (line for block in blocks for line in block.lines if line[0] != "#")
    return format_suffix(path) == ".conllu" or bool(_WORD_LINE.match(next(lines, "")))


def read_conllu(
    blocks: list[Block],
    path: Path,
    task: str | None,
    text_column: int | None,
    label_column: int | None,
) -> Iterator[Sentence]:
    """Yield the syntactic words of each sentence, with what the task needs."""
    form = FORM if text_column is None else text_column
    chosen = {} if label_column is None else {task or "tag": label_column}
    if max(form, *chosen.values(), 0) > MISC:
        raise InputError("CoNLL-U has 10 columns; give a number from 1 to 10", path)
    upos, xpos = chosen.get("pos", UPOS), chosen.get("tag", XPOS)
    ner, deprel = chosen.get("ner", MISC), chosen.get("parser", DEPREL)
    # A word with no entity tag is outside any entity, provided that the file has some.
    has_entities = task in ("ner", None) and (ner != MISC or _has_entities(blocks))
    for block in blocks:
        rows, lines, ranges, comments = _split_rows(block, path)
        if not rows:
            continue
        columns = list(zip(*rows, strict=True))
        annotations: Annotations = {}
        if task in ("pos", None):
            annotations["POS"] = tags = known(columns[upos])
            check_universal(tags, path, lines)
        if task in ("tag", "parser", None):
            annotations["TAG"] = known(columns[xpos])
        if has_entities:
            entity_tags = _entity_tags(columns[ner]) if ner == MISC else columns[ner]
            annotations |= decode_entities(entity_tags, path, lines)
        if task is None:
            annotations |= _read_morphology(columns, path, lines)
        if task == "parser":  # it learns tags on the side, but does not insist on them
            annotations["POS"] = [
                t if t in UNIVERSAL_TAGS else "" for t in columns[upos]
            ]
        if task in ("parser", None):
            annotations |= _read_tree(columns[HEAD], columns[deprel], path, lines)
        spaces = _read_spaces(columns, ranges, comments)
        yield Sentence(columns[form], spaces, annotations, block.starts_document)


def _split_rows(
    block: Block, path: Path
) -> tuple[list[list[str]], list[int], list[list[str]], list[str]]:
    """The word rows, their line numbers, the multiword rows and the comments."""
    rows: list[list[str]] = []
    lines, ranges, comments = [], [], []
    for number, line in enumerate(block.lines, block.first_line):
        if line[0] == "#":
            comments.append(line)
            continue
        row = line.split("\t")
        if " " in line:
            row = [cell.strip(" ") or cell for cell in row]
        if len(row) != 10 or not all(row):
            raise InputError(
                f"found {sum(map(bool, row))} fields in {excerpt(line)}, expected 10; "
                "separate them with tabs, and write _ for an empty one",
                path,
                number,
            )
        if row[ID] == str(len(rows) + 1):
            rows.append(row)
            lines.append(number)
        elif _RANGE.fullmatch(row[ID]):
            ranges.append(row)
        elif not _EMPTY_NODE.fullmatch(row[ID]):
            raise InputError(
                f"found the ID {excerpt(row[ID])}, expected {len(rows) + 1}; number "
                "each sentence's words from 1, with a blank line between sentences",
                path,
                number,
            )
    return rows, lines, ranges, comments


def _read_spaces(
    columns: list[tuple[str, ...]], ranges: list[list[str]], comments: list[str]
) -> list[bool]:
    words = columns[FORM]
    spaces = ["SpaceAfter=No" not in misc for misc in columns[MISC]]
    for row in ranges:
        first, last = map(int, row[ID].split("-"))
        if 0 < first < last <= len(words):
            # "do" and "n't" spell their token; "di" and "la" (della) stay apart.
            apart = "".join(words[first - 1 : last]) != row[FORM]
            spaces[first - 1 : last - 1] = [apart] * (last - first)
            spaces[last - 1] = "SpaceAfter=No" not in row[MISC]
    return (all(spaces) and spaces_from_comments(words, comments)) or spaces


def _has_entities(blocks: list[Block]) -> bool:
    lines = (line for block in blocks for line in block.lines if line[0] != "#")
    return any(map(_ENTITY.search, {line.rpartition("\t")[2] for line in lines}))


def _entity_tags(miscs: Sequence[str]) -> list[str]:
    return [match[1] if match else "O" for match in map(_ENTITY.search, miscs)]


def _read_morphology(
    columns: list[tuple[str, ...]], path: Path, lines: list[int]
) -> Annotations:
    for features, line in zip(columns[FEATS], lines, strict=True):
        if not _FEATURES.fullmatch(features):
            raise InputError(
                f"found the features {excerpt(features)}, expected pairs such as "
                "Case=Nom|Number=Sing; correct them, or write _",
                path,
                line,
            )
    # Beside words that have features, "_" says that a word has none.
    features_or_unknown = known(columns[FEATS])
    morphs = columns[FEATS] if any(features_or_unknown) else features_or_unknown
    return {"LEMMA": known(columns[LEMMA]), "MORPH": morphs}


def _read_tree(
    heads: Sequence[str], labels: Sequence[str], path: Path, lines: list[int]
) -> Annotations:
    offsets, deps = [], []
    for i, (head, dep) in enumerate(zip(heads, labels, strict=True)):
        if head != "_" and not (_HEAD.fullmatch(head) and int(head) <= len(lines)):
            raise InputError(
                f"found the head {excerpt(head)}, expected 0 to {len(lines)}; "
                "correct it, or write _",
                path,
                lines[i],
            )
        number = 0 if head == "_" else int(head)
        if number == i + 1:
            raise _cycle_error(number, path, lines)
        offsets.append(number and number - 1 - i)
        deps.append("" if "_" in (head, dep) else dep if number else "ROOT")
    if (word := find_cycle(offsets)) is not None:
        raise _cycle_error(word + 1, path, lines)
    return {"HEAD": offsets, "DEP": deps}


def _cycle_error(number: int, path: Path, lines: list[int]) -> InputError:
    return InputError(
        f"found a cycle: following the heads from word {number} leads back to it; "
        "correct a head, so that every word leads to the root, whose head is 0",
        path,
        lines[number - 1],
    )
