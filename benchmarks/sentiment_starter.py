"""Trains the starter's sentiment component, on openly licensed data only."""

import random
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.language import Language

import spacy_deepnl
from spacy_deepnl.models.sentiment import features_of

from .sentiment_data import POLAR, Record, dynasent, goemotions, vader_valences

NAME = "sentiment"
FEATURES = 80_000  # about 2.4 MB
DEV_TEXTS = 600  # of DynaSent, and twice as many of GoEmotions
PATTERNED_TEXTS = 3000

SOURCES = [
    {
        "name": "GoEmotions",
        "author": "Demszky et al. (2020)",
        "url": "https://github.com/google-research/google-research/tree/master/goemotions",
        "license": "CC BY 4.0",
    },
    {
        "name": "DynaSent",
        "author": "Potts et al. (2021)",
        "url": "https://github.com/cgpotts/dynasent",
        "license": "CC BY 4.0",
    },
    {
        "name": "VADER lexicon",
        "author": "Hutto and Gilbert (2014)",
        "url": "https://github.com/cjhutto/vaderSentiment",
        "license": "MIT",
    },
]

_SUBJECTS = ["", "it is", "this is", "that was", "they are", "it's", "I am", "we were"]
_DEGREES = ["", "", "", "very", "really", "so", "that", "too"]
_NEGATORS = ["not", "not", "never"]


def vader_bands(data: Path) -> dict[str, str]:
    """Each word's valence, rounded away from 0 to one of six bands."""
    return {
        word: f"{POLAR[valence < 0]}_{min(int(abs(valence) + 0.8) or 1, 3)}"
        for word, valence in vader_valences(data).items()
    }


def write_lexicon(lists: Mapping[str, str], path: Path) -> Path:
    """lists: The name of each word's list."""
    rows = (f"{name}\t{word}\n" for word, name in lists.items() if " " not in word)
    path.write_text("".join(rows), "utf-8")
    return path


def patterned_texts(data: Path, texts: list[Record]) -> list[Record]:
    """Short texts such as "it is not so bad", labelled by rule from the lexicon.

    The corpora have few plain negations, which are what people try first. Words are
    drawn as often as the corpora use them.
    """
    valences, rng = vader_valences(data), random.Random(0)
    used = (word for record in texts for word in record["text"].lower().split())
    words = [word for word in used if abs(valences.get(word, 0)) >= 1.5]
    records = []
    for word in rng.sample(words, PATTERNED_TEXTS):
        negator = rng.choice(_NEGATORS) if rng.random() < 0.5 else ""
        parts = rng.choice(_SUBJECTS), negator, rng.choice(_DEGREES), word
        text = " ".join(filter(None, parts))
        if rng.random() < 0.4:
            for verb in ("is", "was", "are", "were"):
                text = text.replace(f"{verb} not", f"{verb}n't")
        label = POLAR[(valences[word] < 0) != bool(negator)]
        records.append({"text": text + rng.choice(["", "."]), "label": label})
    return records


def train_sentiment(data: Path, scratch: Path) -> Language:
    comments = [
        r for split in ("train", "dev", "test") for r in goemotions(data, split)
    ]
    reviews = [r for split in ("dev", "test") for r in dynasent(data, split)]
    for records in (comments, reviews):
        random.Random(0).shuffle(records)
    train = comments[2 * DEV_TEXTS :] + reviews[DEV_TEXTS:]
    return spacy_deepnl.train(
        "sentiment",
        train + patterned_texts(data, train),
        dev=comments[: 2 * DEV_TEXTS] + reviews[:DEV_TEXTS],
        gazetteers=[write_lexicon(vader_bands(data), scratch / "vader.tsv")],
    )


def add_sentiment(starter: Language, data: Path) -> None:
    with TemporaryDirectory() as scratch:
        trained: Any = train_sentiment(data, Path(scratch)).get_pipe(NAME)
    table = features_of(trained.model)
    table.prune(FEATURES)
    table.shrink(0)
    pipe: Any = starter.add_pipe("deepnl_sentiment", NAME)
    pipe.from_bytes(trained.to_bytes(exclude=["vocab"]), exclude=["vocab"])
