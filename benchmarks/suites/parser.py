"""Test splits, with no gold tags. Unless a row says otherwise, a Doc is one sentence's
gold tokens, with no sentence starts set. Scores are spaCy's, without punctuation. The
peer is `spacy init config -o efficiency`, trained on the same data for 15 epochs. On
raw text it is the better of that and one trained on ten-sentence Docs, and 8% of the
spaces become line breaks and 4% are doubled.

Speeds are taken as in the suite `speed`, and training times as in `training`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.pipeline.dep_parser import parser_score
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from .. import datasets
from ..datasets import PARSER, Dataset, join_sentences
from ..models import our_model
from ..report import AHEAD, Row, Target
from ..run import OURS, Run
from . import accuracy, speed
from .accuracy import Annotate
from .training import training_time

EWT, ITALIAN, TURKISH = (
    replace(dataset, name=f"{dataset.name}-parse", task=PARSER)
    for dataset in (datasets.EWT, datasets.ITALIAN, datasets.TURKISH)
)
TITLES = {"dep_las": "LAS", "dep_uas": "UAS", "sents_f": "sentence F1"}


def sentence_f_score(predicted: list[Doc], gold: list[Doc]) -> float:
    """By offsets that leave white space out. spaCy's scorer compares the sentences'
    texts, and so takes every one with an inserted line break for a miss."""

    def spans(docs: list[Doc]) -> set[tuple[int, tuple[int, int]]]:
        found = set()
        for number, doc in enumerate(docs):
            sizes = (len("".join(sentence.text.split())) for sentence in doc.sents)
            found |= {(number, span) for span in pairwise(accumulate(sizes, initial=0))}
        return found

    score = PRFScore()
    score.score_set(spans(predicted), spans(gold))
    return score.fscore


def compare(
    sides: accuracy.Contest,
    gold: list[Doc],
    targets: dict[str, Target | None],
    condition: str = "",
    annotate: Annotate = accuracy.on_gold_tokens,
) -> Iterator[Row]:
    def score(nlp: Language) -> dict[str, float]:
        predicted = annotate(nlp, gold)
        scores = parser_score(list(map(Example, predicted, gold, strict=True)))
        scores["sents_f"] = sentence_f_score(predicted, gold)
        return {key: 100 * scores[key] for key in targets}

    ours = score(sides.ours) if sides.ours else {}
    peers = {name: score(nlp) for name, nlp in sides.peers.items()}
    for key, target in targets.items():
        figures = {name: scores[key] for name, scores in peers.items()}
        best = max(figures, key=figures.__getitem__, default="")
        measure = f"{sides.dataset.title} {TITLES[key]}{condition}"
        details = {"peers": figures}
        yield Row(measure, ours.get(key), figures.get(best), best, target, 2, details)


def sentences(run: Run, dataset: Dataset, target: Target = AHEAD) -> Iterator[Row]:
    sides, gold = accuracy.contest(run, dataset), dataset.read(run.data, "test")
    return compare(sides, gold, {"dep_las": target, "dep_uas": None})


def raw_text(run: Run, long_docs: bool = True) -> Iterator[Row]:
    return compare(
        accuracy.contest(run, EWT, long_docs=long_docs),
        join_sentences(EWT.read(run.data, "test"), accuracy.RAW_SENTENCES),
        {"dep_las": AHEAD, "sents_f": AHEAD},
        ", raw text with line breaks",
        accuracy.on_noisy_text,
    )


@cache
def whole_pipeline(run_work: Path, parser: Path) -> Path:
    """The starter's tagger and recogniser around a parser."""
    starter, nlp = spacy.load("spacy_deepnl"), spacy.blank("en")
    nlp.add_pipe("tagger", source=starter)
    nlp.add_pipe("parser", source=spacy.load(parser))
    nlp.add_pipe("ner", source=starter)
    nlp.to_disk(run_work / OURS / "tags-parse-entities")
    return run_work / OURS / "tags-parse-entities"


@dataclass(frozen=True)
class Speed:
    title: str
    components: tuple[str, ...]
    tokens: int
    factor: int | None
    mode: speed.Mode = "docs"

    def __call__(self, run: Run) -> Iterator[Row]:
        peer = ("tok2vec", *self.components)
        pipelines = {
            side: speed.Pipeline(
                whole_pipeline(run.work, our_model(run, EWT)), self.components
            )
            if side == OURS
            else speed.fastest_peer(run.data, peer)
            for side in run.sides
        }
        yield speed.race(
            run, self.title, pipelines, self.tokens, self.mode, self.factor
        )


PARSE, ALL = ("parser",), ("tagger", "parser", "ner")
CASES = {
    "parse-ewt": partial(sentences, dataset=EWT, target=Target("≥", 83.0)),
    "parse-italian": partial(sentences, dataset=ITALIAN),
    "parse-turkish": partial(sentences, dataset=TURKISH),
    "parse-raw": raw_text,
    "parse-20k": Speed("Parsing, 20,000 tokens", PARSE, 20_000, 12),
    "parse-200k": Speed("Parsing, 200,000 tokens", PARSE, 200_000, 12),
    "parse-sentence": Speed(
        "Parsing, a short sentence a call", PARSE, 20_000, 12, "calls"
    ),
    "parse-all": Speed("Tags, parse and entities, 200,000 tokens", ALL, 200_000, 20),
    "parse-training": partial(training_time, dataset=EWT, share=0.2),
}
