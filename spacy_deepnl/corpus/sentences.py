"""What the one-token-a-line formats share: blocks of lines in, Docs out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_deepnl.corpus.cells import SAMPLE_LINES, mostly, split_line
from spacy_deepnl.corpus.frames import Extent, Frames, store_extents
from spacy_deepnl.corpus.labels import Annotations
from spacy_deepnl.corpus.sources import Lines

MAX_DOCUMENT_TOKENS = 1000

_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")


class Block(NamedTuple):
    """Consecutive lines that hold a sentence and any comments above it."""

    first_line: int
    lines: list[str]
    starts_document: bool


class Sentence(NamedTuple):
    words: Sequence[str]
    spaces: Sequence[bool] | None  # None when the file does not say
    annotations: Annotations
    starts_document: bool
    frames: Frames | None = None


def read_blocks(lines: Lines) -> Iterator[Block]:
    """Split at blank lines and -DOCSTART-, noting where documents begin."""
    block: list[str] = []
    first_line, starts_document = 0, False
    for number, line in chain(_with_tabs(lines), [(0, "")]):
        line = line.rstrip(" \t")
        if line and not line.startswith("-DOCSTART-"):
            if not block:
                first_line = number
            block.append(line)
            continue
        if block:
            comments = takewhile(lambda line: line[0] == "#", block)
            starts_document |= any(map(_NEW_DOCUMENT.match, comments))
            yield Block(first_line, block, starts_document)
            block, starts_document = [], False
        starts_document |= bool(line)


def _with_tabs(lines: Lines) -> Lines:
    """The same lines, with tabs in place of any separator that a spreadsheet used."""
    head = list(islice(lines, SAMPLE_LINES))
    sample = [line.strip() for _, line in head if line.strip() and line[0] != "#"]
    lines = chain(head, lines)
    for mark in ";,|":
        tight = (line.replace(f"{mark} ", mark) for line in sample)
        if mostly(mark in line and len(line.split()) == 1 for line in tight):
            return (
                (n, line if line[:2] == "# " else "\t".join(split_line(line, mark)))
                for n, line in lines
            )
    return lines


def align_words(words: Iterable[str], text: str) -> tuple[list[str], list[bool]] | None:
    """Words and spaces that spell `text`, with a token for any other white space.

    Returns None if the words do not spell the text.
    """
    tokens: list[str] = []
    spaces: list[bool] = []
    end = 0
    for word in chain(filter(str.strip, words), [""]):
        start = text.find(word, end) if word else len(text)
        gap = text[end:start]
        if start < 0 or gap.strip():
            return None
        if tokens and gap[:1] == " ":
            spaces[-1], gap = True, gap[1:]
        for token in (gap, word):
            if token:
                tokens.append(token)
                spaces.append(False)
        end = start + len(word)
    return tokens, spaces


def spaces_from_comments(
    words: Sequence[str], comments: list[str]
) -> list[bool] | None:
    """The spacing that a `# text =` comment shows, if one matches the words."""
    for match in filter(None, map(_TEXT_COMMENT.match, comments)):
        text = " ".join(match[1].split())
        # Sentences are joined by a space, unless the script does without.
        ending = " " if " " in text or text.isascii() else ""
        aligned = align_words(words, text + ending)
        if aligned and len(aligned[0]) == len(words):
            return aligned[1]
    return None


def make_docs(
    sentences: Iterable[Sentence], vocab: Vocab, documents: bool
) -> Iterator[Doc]:
    """One Doc a sentence or, if `documents` and the file marks them, a document."""
    if documents:
        sentences = list(sentences)
        documents = any(sentence.starts_document for sentence in sentences)
    group: list[Sentence] = []
    n_tokens = 0
    for sentence in sentences:
        is_full = not documents or n_tokens >= MAX_DOCUMENT_TOKENS
        if group and (is_full or sentence.starts_document):
            yield _join(group, vocab)
            group, n_tokens = [], 0
        group.append(sentence)
        n_tokens += len(sentence.words)
    if group:
        yield _join(group, vocab)


def annotate(doc: Doc, annotations: Mapping[str, Sequence[Any]]) -> Doc:
    """Write annotations in one `from_array`, far faster than `Doc`'s own keywords."""
    if not (annotations and len(doc)):
        return doc
    array: Any = np.empty((len(annotations), len(doc)), dtype=np.uint64)
    for row, values in enumerate(annotations.values()):
        if isinstance(values[0], str):
            array[row] = list(map(doc.vocab.strings.add, values))
        else:
            array[row] = np.array(values)  # negative numbers wrap, as spaCy expects
    return doc.from_array(list(annotations), array.T)


def _join(sentences: list[Sentence], vocab: Vocab) -> Doc:
    words: list[str] = []
    spaces: list[bool] = []
    columns: dict[str, list[Any]] = {attr: [] for attr in sentences[0].annotations}
    starts: list[int] = []
    extents: list[Extent] = []
    for sentence in sentences:
        for start, end, label in chain.from_iterable(sentence.frames or ()):
            extents.append((len(words) + start, len(words) + end, label))
        words += sentence.words
        spaces += sentence.spaces or [True] * len(sentence.words)
        starts += [1] + [-1] * (len(sentence.words) - 1)
        for attr, values in sentence.annotations.items():
            columns[attr] += values
    doc = Doc(vocab, words=words, spaces=spaces)
    doc.has_unknown_spaces = all(sentence.spaces is None for sentence in sentences)
    if sentences[0].frames is not None:
        store_extents(doc, extents)
    if "MORPH" in columns:  # spaCy looks features up in their sorted spelling
        add = vocab.morphology.add
        columns["MORPH"] = [m and vocab.strings[add(m)] for m in columns["MORPH"]]
    if "HEAD" in columns:  # writing heads resets the sentence starts
        annotate(doc, columns)
        columns = {}
    return annotate(doc, {**columns, "SENT_START": starts})
