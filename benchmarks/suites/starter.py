"""The starter on test splits with gold tokens, beside its components at full size, and
beside the same components sourced into other pipelines. It was not trained on news.
"""

from collections.abc import Iterator
from dataclasses import replace

import spacy
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

import spacy_deepnl
from spacy_deepnl.corpus.gold import read_gold

from ..datasets import CONLL, EWT, PROPBANK, UNER
from ..report import Row, Target
from ..run import Run
from .accuracy import Contest, on_gold_tokens
lazy from ..starter_models import FULL_SIZE  # which imports other suites

HOSTS = "blank:en", "en_core_web_sm", "en_core_web_md"


def sourced(host: str, source: Language) -> Language:
    """The host, with the source's components in place of those of the same names."""
    nlp = spacy.load(host, exclude=list(FULL_SIZE))
    for name in FULL_SIZE:
        nlp.add_pipe(name, source=source)
    return nlp


def scores(run: Run, nlp: Language) -> dict[str, float]:
    def examples(gold: list[Doc]) -> list[Example]:
        return list(map(Example, on_gold_tokens(nlp, gold), gold, strict=True))

    treebank = examples(list(read_gold(EWT.file(run.data, "test"), nlp)))
    names = examples(UNER.read(run.data, "test", documents=True))
    roles = spacy_deepnl.evaluate(nlp, PROPBANK.file(run.data, "test"), task="srl")
    return {
        **{
            f"EWT {attr} accuracy": Scorer.score_token_attr(treebank, attr)[
                f"{attr}_acc"
            ]
            for attr in ("tag", "pos", "lemma")
        },
        "EWT LAS": nlp.get_pipe("parser").score(treebank)["dep_las"],  # type: ignore[attr-defined]
        "Universal NER F1": Scorer.score_spans(names, "ents")["ents_f"],
        **{f"PropBank {r['metric']}": r["score"] for r in roles if r["label"] is None},
    }


def shrinking(run: Run) -> Iterator[Row]:
    full = spacy.blank("en")
    for name, model in FULL_SIZE.items():
        full.add_pipe(name, source=spacy.load(model(run)))
    theirs = scores(run, full)
    for measure, score in scores(run, spacy.load("spacy_deepnl")).items():
        whole = 100 * theirs[measure]
        yield Row(measure, 100 * score, whole, "full size", Target("≥", whole - 0.5))


def mixing(run: Run) -> Iterator[Row]:
    own = scores(run, spacy.load("spacy_deepnl"))
    for host in HOSTS:
        mixed = scores(run, sourced(host, spacy.load("spacy_deepnl")))
        change = max(abs(mixed[measure] - own[measure]) for measure in own)
        yield Row(f"Largest change of a score in {host}", 100 * change)


def news(run: Run) -> Iterator[Row]:
    nlp = spacy.load("spacy_deepnl")
    gold = list(
        read_gold(CONLL.file(run.data, "test"), nlp, task="tag", label_column=2)
    )
    yield Contest(replace(CONLL, task=EWT.task), nlp, {}).row("", gold)
    for dataset in (UNER, CONLL):
        gold = dataset.read(run.data, "test", documents=True)
        for doc in gold:
            doc.ents = [entity for entity in doc.ents if entity.label_ != "MISC"]
        sides = Contest(dataset, nlp, {})
        yield sides.row("", gold)
        yield from sides.calibration(gold)


CASES = {"starter-scores": shrinking, "starter-mixing": mixing, "starter-news": news}
