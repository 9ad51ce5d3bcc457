"""How many mentions are marked, with the gold pairs confirmed.

Each resolver is built from four fifths of its corpus. Nearly all mentions in the other
fifth are nicknames, and few in unrelated text are. Nobody has labelled either.
"""

import gzip
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import mean

from spacy.language import Language

from spacy_deepnl.corpus.names import NameFinder
from spacy_deepnl.corpus.records import read_records

from . import wikipedia
from .morph_sets import REDDIT, SANGUO, SETS, WEIBO, MorphSet, pdnc, resolver
from .report import Row
from .run import Run

MENTIONS_PER_MORPH = 30
PARAGRAPHS = 30_000


def marking(run: Run) -> Iterator[Row]:
    pipelines = {s: _confirmed(run, s) for s in (*SETS, *pdnc(run))}

    def row(title: str, sets: Sequence[MorphSet], texts: list[str] | None) -> Row:
        marks = [
            mark
            for s in sets
            for mark in _marks(pipelines[s], s.morphs(run), texts or s.unseen(run))
        ]
        measure = f"% marked of {len(marks)} mentions, {title}"
        return Row(measure, 100 * mean(marks), decimals=1)

    for morph_set in SETS:
        yield row(f"{morph_set.name}'s other posts", [morph_set], None)
    yield row("pdnc's other passages", pdnc(run), None)
    paragraphs = list(islice(wikipedia.paragraphs(run.data), PARAGRAPHS))
    yield row("reddit_nba's morphs in Wikipedia", [REDDIT], paragraphs)
    yield row("reddit_nba's morphs in tweets", [REDDIT], _tweets(run))
    posts = [record.text for record in read_records(WEIBO.file(run))]
    yield row("sanguo's morphs in weibo_ced", [SANGUO], posts)
    yield row("pdnc's morphs in Wikipedia", pdnc(run), paragraphs)


def _confirmed(run: Run, morph_set: MorphSet) -> Language:
    nlp = morph_set.pipeline(run, "most")
    for morph, target in morph_set.pairs(run):
        resolver(nlp).confirm(morph, target)
    return nlp


def _tweets(run: Run) -> list[str]:
    path = run.data / "sentiment/sentiment140/train.tsv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t")[-1] for line in lines]


def _marks(nlp: Language, morphs: list[str], texts: Iterable[str]) -> Iterator[bool]:
    """For the first mentions of each morph that have its own letter case."""
    finder, seen = NameFinder(morphs), Counter[str]()
    for text in texts:
        starts = []
        for start, end, morph in finder.find(text):
            if text[start:end] == morph and seen[morph] < MENTIONS_PER_MORPH:
                seen[morph] += 1
                starts.append(start)
        if starts:
            doc = nlp(text)  # its span groups die with it
            marked = {span.start_char for span in doc.spans["morphs"]}
            yield from (start in marked for start in starts)
