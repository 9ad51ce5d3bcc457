"""PropBank on the English Web Treebank, test split, with no gold tags or trees. Unless
a row says otherwise, a Doc is one sentence's gold tokens. Arguments are counted as the
CoNLL-2005 scorer does, without V. The labeller reads the default parser of the
suite `parser`, unless a row names another. spaCy has no role labeller to compare with.

Speeds are taken as in the suite `speed`. The peer runs tags, parse and entities.
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import spacy
from spacy.tokens import Doc

import spacy_deepnl

from .. import wikipedia
from ..datasets import PROPBANK, join_sentences
from ..models import kept, our_model
from ..report import Row, Target
from ..run import OURS, Run, in_fresh_process
from ..starter_roles import train_roles
from . import accuracy, parser, speed

TITLES = {
    "f1_gold_predicates": "Argument F1, gold predicates",
    "f1_predicted_predicates": "Argument F1, predicted predicates",
    "predicate_f1": "Predicate F1",
}
TARGETS = {"f1_gold_predicates": Target("≥", 75), "predicate_f1": Target("≥", 90)}
EVERYTHING = ("tagger", "parser", "srl", "ner")
PEER = ("tok2vec", "tagger", "parser", "ner")
LONG_TEXT = 100_000


def scores(
    model: Path, gold: list[Doc], condition: str = "", **options: bool
) -> Iterator[Row]:
    for row in spacy_deepnl.evaluate(model, gold, task="srl", **options):  # type: ignore[arg-type]
        if row["label"] is None:
            target = None if condition else TARGETS.get(row["metric"])
            title = TITLES[row["metric"]] + condition
            yield Row(title, 100 * row["score"], target=target, details=row)


def labeller(run: Run) -> Path:
    """The default labeller, trained with the default EWT parser as its base."""

    def train(scratch: Path) -> Path:
        with redirect_stdout(sys.stderr):
            nlp = train_roles(our_model(run, parser.EWT), run.data)
        nlp.to_disk(scratch / "model")
        return scratch / "model"

    return kept(run, run.work / OURS / "propbank-ud", train, afresh=run.retrain)


def sentences(run: Run) -> Iterator[Row]:
    if OURS in run.sides:
        yield from scores(labeller(run), PROPBANK.read(run.data, "test"))


def from_phrases(run: Run) -> Iterator[Row]:
    """With no base, so that a parser learns from the role file's own phrases."""
    if OURS in run.sides:
        model, gold = our_model(run, PROPBANK), PROPBANK.read(run.data, "test")
        yield from scores(model, gold, ", parser from the file's phrases")


def raw_text(run: Run) -> Iterator[Row]:
    if OURS in run.sides:
        gold = join_sentences(PROPBANK.read(run.data, "test"), accuracy.RAW_SENTENCES)
        condition = ", raw text, ten sentences a Doc"
        yield from scores(labeller(run), gold, condition, raw_text=True)


def without_trees(run: Run) -> Iterator[Row]:
    """As from a file that has only words and roles."""

    def train(scratch: Path) -> Path:
        train, dev = (
            PROPBANK.save(PROPBANK.read(run.data, split), scratch / f"{split}.spacy")
            for split in ("train", "dev")
        )
        with redirect_stdout(sys.stderr):
            spacy_deepnl.train("srl", train, dev=dev, output=scratch / "model")
        return scratch / "model"

    if OURS in run.sides:
        model = kept(run, run.work / OURS / "propbank-words", train, afresh=run.retrain)
        yield from scores(model, PROPBANK.read(run.data, "test"), ", with no parser")


def whole_pipeline(run: Run) -> Path:
    """The starter's tagger and recogniser around the default parser and labeller."""
    starter, nlp = spacy.load("spacy_deepnl"), spacy.load(labeller(run))
    nlp.add_pipe("tagger", source=starter, first=True)
    nlp.add_pipe("ner", source=starter)
    nlp.to_disk(run.work / OURS / "with-roles")
    return run.work / OURS / "with-roles"


@dataclass(frozen=True)
class Speed:
    condition: str
    tokens: int
    mode: speed.Mode = "docs"

    def __call__(self, run: Run) -> Iterator[Row]:
        pipelines = {
            side: speed.Pipeline(whole_pipeline(run), EVERYTHING)
            if side == OURS
            else speed.fastest_peer(run.data, PEER)
            for side in run.sides
        }
        title = f"Tags, parse, entities and roles, {self.condition}"
        yield speed.race(run, title, pipelines, self.tokens, self.mode, 5)


def cost_of_one_text(model: Path, data: Path, length: int) -> tuple[float, float]:
    """Seconds and peak megabytes, on words that are marked as one sentence."""
    nlp = spacy.load(model)
    nlp(speed.WARM_UP)
    tokens = (word for text in wikipedia.paragraphs(data) for word in text.split())
    words = list(islice(filter(str.isalpha, tokens), length))
    starts = [True] + [False] * (length - 1)
    timed, traced = (Doc(nlp.vocab, words, sent_starts=starts) for _ in range(2))  # type: ignore[arg-type]
    start = time.process_time()
    nlp(timed)
    seconds = time.process_time() - start
    tracemalloc.start()
    nlp(traced)
    return seconds, tracemalloc.get_traced_memory()[1] / 2**20


def long_text(run: Run) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    whole, tenth = (
        in_fresh_process(cost_of_one_text, labeller(run), run.data, length)
        for length in (LONG_TEXT, LONG_TEXT // 10)
    )
    for unit, ours, less in zip(("seconds", "peak MB"), whole, tenth, strict=True):
        title = f"Parse and roles of {LONG_TEXT:,} words with no punctuation, {unit}"
        yield Row(title, ours, less, "a tenth of it", Target("≤", 11, of_ratio=True))


CASES = {
    "srl-propbank": sentences,
    "srl-raw": raw_text,
    "srl-phrases": from_phrases,
    "srl-no-trees": without_trees,
    "srl-20k": Speed("20,000 tokens", 20_000),
    "srl-200k": Speed("200,000 tokens", 200_000),
    "srl-sentence": Speed("a short sentence a call", 20_000, "calls"),
    "srl-long": long_text,
}
