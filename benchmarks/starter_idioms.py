"""Trains the starter's idiom merger, on openly licensed data only."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

import spacy
from spacy.language import Language

from spacy_deepnl.corpus.phrases import read_phrases
from spacy_deepnl.models.figurative import embeddings_of

from . import idiom_data, idiom_models
from .run import OURS, Run

# Model-labelled: everyday idioms, which an encyclopaedia seldom uses.
WRITTEN = Path(__file__).with_suffix(".txt")
NAME = "idioms"

# Model-labelled too: those of the best discoveries that are idioms of everyday English.
APPROVED = WRITTEN.with_name("starter_discoveries.txt")
USES = WRITTEN.with_name("starter_uses.txt")
REPEATS = 5  # of each of those among MAGPIE's
UNITS = 40_000
LEAST_COUNT = 16  # of a feature, over all epochs

SOURCES = [
    {
        "name": "MAGPIE",
        "author": "Haagsma, Bos and Nissim (2020)",
        "url": "https://github.com/hslh/magpie-corpus",
        "license": "CC BY 4.0",
    },
    {
        "name": "English Wikipedia, 2018",
        "author": "Wikipedia's contributors",
        "url": "https://en.wikipedia.org",
        "license": "CC BY-SA 3.0",
    },
]


def split_of(use: idiom_data.Use) -> str:
    """By sentence, so that the model sees every idiom."""
    return {0: "dev", 1: "test"}.get(crc32(use.text.encode()) % 20, "train")


def add_idioms(starter: Language, data: Path, work: Path) -> None:
    """Models that `work` holds from the harness or an earlier call are reused."""
    run = Run(data.resolve(), work.resolve(), (OURS,), retrain=False, repeats=1)
    run.work.mkdir(parents=True, exist_ok=True)
    uses = list(idiom_data.magpie(data))
    train, dev = ([u for u in uses if split_of(u) == s] for s in ("train", "dev"))
    train += REPEATS * list(_written_uses())
    folder = idiom_models.figurative(run, "starter", train, dev, vectors=True)
    trained: Any = spacy.load(folder).get_pipe(NAME)
    found: Any = spacy.load(idiom_models.discovered(run)).get_pipe(NAME)

    pipe: Any = starter.add_pipe("deepnl_idiom_merger", NAME, config={"merge": False})
    pipe.from_bytes(trained.to_bytes(exclude=["vocab"]), exclude=["vocab"])
    embeddings_of(pipe.model).shrink(LEAST_COUNT)
    pipe.remove_idioms(pipe.idioms)  # MAGPIE's list is not ours to ship
    pipe.add_idioms(WRITTEN)
    wanted = {*pipe.idioms, *read_phrases(APPROVED)}
    pipe.lexicon.add(i for i in found.lexicon.idioms.values() if i.phrase in wanted)
    pipe.lexicon.units = _commonest_units(found)


def _written_uses() -> Iterator[idiom_data.Use]:
    nlp = spacy.blank("en")
    pipe: Any = nlp.add_pipe("deepnl_idiom_merger", config={"merge": False})
    pipe.add_idioms([*read_phrases(WRITTEN), *read_phrases(APPROVED)])
    lines = USES.read_text("utf-8").splitlines()
    for line in (line for line in lines if not line.startswith("#")):
        docs = list(nlp.pipe(f"{text}." for text in line.split(" | ")))
        marks = [{span.id_: span for span in doc.spans["idioms"]} for doc in docs]
        idiom = min(set.intersection(*map(set, marks)))
        for doc, spans in zip(docs, marks, strict=True):
            place = spans[idiom].start_char, spans[idiom].end_char
            yield idiom_data.Use(doc.text, [place], idiom, doc is docs[0])


def _commonest_units(found: Any) -> dict[str, float]:
    findings, units = found.lexicon.findings, found.lexicon.units
    order = (-findings.columns["count"]).argsort(kind="stable").tolist()
    common = [words for i in order if (words := findings.words[i]) in units][:UNITS]
    return {words: units[words] for words in common}
