"""Test splits, with gold tokens and one sentence a Doc unless a row says otherwise.
spaCy is `spacy init config -o efficiency`, trained on the same data for 15 epochs; its
best dev model is tested. Where a Doc holds several sentences, the peer is the better
of two such models: one trained on gold-tokenised sentences, one on ten-sentence Docs
through its tokenizer. Raw text is scored by exact-match F1, so tokenisation errors
count. In noisy text, 8% of the spaces become line breaks and 4% are doubled.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.examples import make_example

from .. import crfsuite, datasets
from ..datasets import CONLL, EWT, NER, Dataset, join_sentences
from ..models import crfsuite_model, our_model, spacy_model
from ..report import AHEAD, Row, Target
from ..run import OURS, PEER, Run
from ..scoring import calibration_error, f_score

RAW_SENTENCES = 10
NOISY_SPACES = 88 * [" "] + 8 * ["\n"] + 4 * ["  "]
# Collobert et al. (2011). DeepNL's published figure is lower, at 89.14.
PUBLISHED_SENNA_F1 = 89.59

Annotate = Callable[[Language, list[Doc]], list[Doc]]


def on_gold_tokens(nlp: Language, gold: list[Doc]) -> list[Doc]:
    examples = (make_example(doc, nlp, gold_tokens=True) for doc in gold)
    return list(nlp.pipe(example.predicted for example in examples))


def on_raw_text(nlp: Language, gold: list[Doc]) -> list[Doc]:
    return list(nlp.pipe(doc.text for doc in gold))


def on_noisy_text(nlp: Language, gold: list[Doc]) -> list[Doc]:
    draw = partial(random.Random(0).choice, NOISY_SPACES)
    return list(nlp.pipe(re.sub(" ", lambda _: draw(), doc.text) for doc in gold))


@dataclass(frozen=True)
class Contest:
    """Our pipeline against the best of some peers, on one corpus."""

    dataset: Dataset
    ours: Language | None
    peers: dict[str, Language]

    def row(
        self,
        condition: str,
        gold: list[Doc],
        target: Target | None = None,
        annotate: Annotate = on_gold_tokens,
    ) -> Row:
        def score(nlp: Language) -> float:
            return f_score(annotate(nlp, gold), gold, self.dataset.task)

        peers = {name: score(nlp) for name, nlp in self.peers.items()}
        best = max(peers, key=peers.__getitem__, default="")
        return Row(
            f"{self.dataset.title} {self.dataset.task.metric_title}{condition}",
            score(self.ours) if self.ours else None,
            peers.get(best),
            best,
            target,
            details={"peers": peers},
        )

    def calibration(self, gold: list[Doc], condition: str = "") -> Iterator[Row]:
        if self.ours and self.dataset.task == NER:
            yield Row(
                f"{self.dataset.title} calibration error{condition}",
                calibration_error(on_gold_tokens(self.ours, gold), gold),
                target=Target("<", 0.05),
                decimals=3,
            )


def load_ours(run: Run, dataset: Dataset) -> Language | None:
    return spacy.load(our_model(run, dataset)) if OURS in run.sides else None


def contest(run: Run, dataset: Dataset, *, long_docs: bool = False) -> Contest:
    sizes = {"spaCy": 1}
    if long_docs:
        sizes["spaCy, ten-sentence Docs"] = RAW_SENTENCES
    peers = {
        name: spacy.load(spacy_model(run, dataset, sentences=size))
        for name, size in sizes.items()
        if PEER in run.sides
    }
    return Contest(dataset, load_ours(run, dataset), peers)


def sentences(run: Run, dataset: Dataset, target: Target = AHEAD) -> Iterator[Row]:
    sides, gold = contest(run, dataset), dataset.read(run.data, "test")
    yield sides.row("", gold, target)
    yield from sides.calibration(gold)


def documents(run: Run, target: Target) -> Iterator[Row]:
    gold = CONLL.read(run.data, "test", documents=True)
    yield contest(run, CONLL, long_docs=True).row(", a Doc a document", gold, target)


def against_crfsuite(run: Run) -> Iterator[Row]:
    peers = {}
    if PEER in run.sides:
        peers["CRFsuite"] = crfsuite.load(crfsuite_model(run, CONLL), CONLL.lang)
    sides = Contest(CONLL, load_ours(run, CONLL), peers)
    yield sides.row("", CONLL.read(run.data, "test"), AHEAD)


def with_resources(run: Run, target: Target) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    sides = Contest(CONLL, spacy.load(our_model(run, CONLL, resources=True)), {})
    condition = ", vectors and gazetteers"
    for unit in ("sentence", "document"):
        gold = CONLL.read(run.data, "test", documents=unit == "document")
        row = sides.row(f"{condition}, a Doc a {unit}", gold, target)
        yield replace(row, peer=PUBLISHED_SENNA_F1, peer_name="SENNA, published")
    yield from sides.calibration(CONLL.read(run.data, "test"), condition)


def raw_text(run: Run, dataset: Dataset) -> Iterator[Row]:
    sides = contest(run, dataset, long_docs=True)
    gold = join_sentences(dataset.read(run.data, "test"), RAW_SENTENCES)
    clean = sides.row(", raw text", gold, AHEAD, on_raw_text)
    noisy = sides.row(", noisy raw text", gold, AHEAD, on_noisy_text)
    yield from (clean, noisy)

    def lost(before: float | None, after: float | None) -> float | None:
        return None if before is None or after is None else before - after

    yield Row(
        f"{dataset.title} points lost to the noise",
        lost(clean.ours, noisy.ours),
        lost(clean.details["peers"].get(noisy.peer_name), noisy.peer),
        noisy.peer_name,
        Target("≤", 1),
    )


CONLL_TARGET = Target("≥", 85.0)
CASES = {
    "ewt": partial(sentences, dataset=EWT, target=Target("≥", 94.9)),
    "conll": partial(sentences, dataset=CONLL, target=CONLL_TARGET),
    "conll-crfsuite": against_crfsuite,
    "conll-documents": partial(documents, target=CONLL_TARGET),
    "conll-resources": partial(with_resources, target=Target("≥", 89.6)),
    **{
        dataset.name: partial(sentences, dataset=dataset)
        for dataset in (
            datasets.ITALIAN,
            datasets.TURKISH,
            datasets.CHINESE,
            datasets.WNUT,
            datasets.CHUNKS,
        )
    },
    "ewt-raw": partial(raw_text, dataset=EWT),
    "conll-raw": partial(raw_text, dataset=CONLL),
}
