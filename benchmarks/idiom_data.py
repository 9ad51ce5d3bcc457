"""The rated compounds, and the sentences in which people marked idioms."""

import csv
import gzip
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_deepnl.corpus.sentences import read_blocks
from spacy_deepnl.files import read_lines
from spacy_deepnl.idioms import english


class Rating(NamedTuple):
    literalness: float | None
    is_idiom: bool


class Use(NamedTuple):
    """A MAGPIE sentence. `words` has the characters of each marked word."""

    text: str
    words: list[tuple[int, int]]
    idiom: str
    is_figurative: bool

    @property
    def split(self) -> str:
        """By idiom: a tenth each for dev and test."""
        return {0: "dev", 1: "test"}.get(crc32(self.idiom.encode()) % 10, "train")


class Sentence(NamedTuple):
    words: list[str]
    expressions: list[list[int]]  # the positions of each one's words


def nctti(data: Path) -> dict[str, Rating]:
    with (data / "idioms/nctti/data_en.tsv").open(encoding="utf-8") as file:
        return {
            row["compound"].lower(): Rating(
                float(row["CompType"]) if row["CompType"] else None,
                row["CompScale"] == "NC",
            )
            for row in csv.DictReader(file, delimiter="\t")
        }


def own_ratings() -> dict[str, Rating]:
    lines = Path(__file__).with_name("idiom_ratings.txt").read_text().splitlines()
    rows = (line.split(": ") for line in lines if not line.startswith("#"))
    return {
        phrase: Rating(float(rating), int(rating) <= 1)
        for rating, phrases in rows
        for phrase in phrases.split(", ")
    }


def check_disjoint(tuning: Iterable[str], test: Iterable[str]) -> None:
    """Discovery counts a phrase's inflections as one, so those overlap too."""

    def spellings(phrase: str) -> set[str]:
        words = phrase.replace("-", " ").split()
        forms = ([word, *english.verb_forms(word)] for word in words)
        return set(map("".join, product(*forms)))

    tested = set().union(*map(spellings, test))
    if shared := [phrase for phrase in tuning if spellings(phrase) & tested]:
        raise ValueError(f"The tuning set has the test's {shared}; remove them")


def wiktionary(data: Path) -> list[str]:
    return [
        line for _, line in read_lines(data / "idioms/wiktionary_idioms/idioms.txt")
    ]


def magpie(data: Path) -> Iterator[Use]:
    with gzip.open(
        data / "idioms/magpie/magpie.tsv.gz", "rt", encoding="utf-8"
    ) as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            text = row["sentence"]
            marks = zip(
                re.finditer(r"\S+", text), row["annotation"].split(), strict=False
            )
            words = [word.span() for word, mark in marks if mark == "1"]
            if words:
                yield Use(text, words, row["idiom"], row["usage"] == "figurative")


def magpie_docs(nlp: Language, uses: Iterable[Use]) -> Iterator[Doc]:
    """Several to a Doc, between blank lines, since a DocBin is slow with many span
    groups. Other idioms in the sentences are not marked."""
    shuffled = list(uses)
    random.Random(0).shuffle(shuffled)
    for batch in minibatch(shuffled, 16):
        doc, offset = nlp.make_doc("\n\n".join(use.text for use in batch)), 0
        doc.spans["idioms"] = []
        doc.spans["idioms"].attrs["partial"] = True
        for text, words, idiom, is_figurative in batch:
            start, end = offset + words[0][0], offset + words[-1][1]
            label = "IDIOM" if is_figurative else "LITERAL"
            span = doc.char_span(start, end, label, alignment_mode="expand")
            assert span is not None
            span.id_ = idiom
            doc.spans["idioms"].append(span)
            offset += len(text) + 2
        yield doc


def streusle(data: Path, split: str, category: str = "") -> list[Sentence]:
    """Its strong expressions, or those of one category."""
    sentences = []
    for rows in _tables(data / f"idioms/streusle/streusle.ud_{split}.conllulex.gz"):
        groups = defaultdict(list)
        for i, row in enumerate(rows):
            if row[10] != "_":
                groups[row[10].partition(":")[0]].append(i)
        chosen = [g for g in groups.values() if category in ("", rows[g[0]][11])]
        sentences.append(Sentence([row[1] for row in rows], chosen))
    return sentences


def dimsum_tweets(data: Path) -> list[Sentence]:
    """The rest of DiMSUM is STREUSLE."""
    sentences = []
    for rows in _tables(data / "idioms/dimsum_train/dimsum16.train.gz"):
        if not rows[0][8].startswith("ewtb"):
            groups: dict[int, list[int]] = {}
            for i, row in enumerate(rows):
                parent = int(row[5] or 0) - 1
                groups[i] = groups[parent] if parent >= 0 else []
                groups[i].append(i)
            chosen = [g for i, g in groups.items() if len(g) > 1 and g[0] == i]
            sentences.append(Sentence([row[1] for row in rows], chosen))
    return sentences


def parseme_idioms(data: Path) -> list[Sentence]:
    sentences = []
    for rows in _tables(data / "idioms/parseme_en/test.cupt.gz"):
        groups, idioms = defaultdict(list), []
        for i, row in enumerate(rows):
            for mark in row[10].split(";"):
                number, _, category = mark.partition(":")
                groups[number].append(i)
                if category == "VID":
                    idioms.append(groups[number])
        sentences.append(Sentence([row[1] for row in rows], idioms))
    return sentences


def _tables(path: Path) -> Iterator[list[list[str]]]:
    for block in read_blocks(read_lines(path)):
        rows = [line.split("\t") for line in block.lines]
        if rows := [row for row in rows if row[0].isdigit()]:
            yield rows
