"""The peers for sentiment. Each is trained and tuned on the splits that we are."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import spacy
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.scorer import PRFScore
from spacy.training import Example
from spacy.util import registry
from thinc.api import fix_random_seed

from spacy_deepnl.workflows.loop import fit
from spacy_deepnl.workflows.pipelines import blank_pipeline

from .sentiment_data import POLAR, Record, Splits

# From texts to "positive" or "negative" for each.
Classifier = Callable[[list[str]], list[str]]

TEXTCAT_EPOCHS = 6
BATCH_WORDS = 1000


def measure(classify: Classifier, records: list[Record]) -> dict[str, float]:
    """Macro-F1 and accuracy, in percent."""
    guesses = classify([record["text"] for record in records])
    counts = {label: PRFScore() for label in POLAR}
    for label, count in counts.items():
        count.score_set(
            {i for i, guess in enumerate(guesses) if guess == label},
            {i for i, record in enumerate(records) if record["label"] == label},
        )
    return {
        "macro-F1": 50 * sum(count.fscore for count in counts.values()),
        "accuracy": 100 * sum(counts.values(), PRFScore()).recall,
    }


def from_pipeline(path: str | Path) -> Classifier:
    nlp = spacy.load(path, exclude=["tagger", "pos", "ner", "parser", "idioms"])
    return lambda texts: [max(POLAR, key=d.cats.__getitem__) for d in nlp.pipe(texts)]


def vader_scores() -> Callable[[str], dict[str, float]]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer().polarity_scores


def vader(dev: list[Record]) -> Classifier:
    """Texts that it finds neutral get whichever class is better on the dev data."""
    score = vader_scores()

    def classifier(cut: float) -> Classifier:
        return lambda texts: [POLAR[score(text)["compound"] < cut] for text in texts]

    return max(map(classifier, (0, 1e-9)), key=lambda c: measure(c, dev)["macro-F1"])


def fasttext(splits: Splits, lang: str, scratch: Path) -> Classifier:
    """The best of 12 settings on the dev data, on spaCy's tokens in lower case."""
    import fasttext

    nlp, lines = blank_pipeline(lang), dict[str, str]()

    def line(text: str) -> str:
        if text not in lines:
            lines[text] = " ".join(t.lower_ for t in nlp(text) if not t.is_space)
        return lines[text]

    def train(epoch: int, lr: float, ngrams: int) -> Classifier:
        settings: Any = {"epoch": epoch, "lr": lr, "wordNgrams": ngrams}
        model = fasttext.train_supervised(
            str(path), dim=10, bucket=500_000, thread=1, verbose=0, **settings
        )
        return lambda texts: [
            labels[0].removeprefix("__label__")
            for labels in model.predict(list(map(line, texts)))[0]
        ]

    path = scratch / "train.txt"
    rows = (f"__label__{r['label']} {line(r['text'])}\n" for r in splits.train)
    path.write_text("".join(rows), "utf-8")
    models = (train(*settings) for settings in product((5, 25), (0.1, 0.3, 1), (1, 2)))
    return max(models, key=lambda model: measure(model, splits.dev)["macro-F1"])


def untrained_textcat() -> Language:
    """The default, whose speed does not depend on its weights."""
    nlp = blank_pipeline("en")
    pipe: Any = nlp.add_pipe("textcat")
    for label in POLAR:
        pipe.add_label(label)
    nlp.initialize()
    return nlp


def textcat(splits: Splits, lang: str, *, bag_of_words: bool) -> Language:
    """The component's default, an ensemble with a CNN, or else that of spaCy's
    efficiency config. The best of its epochs on the dev data."""
    fix_random_seed(0)
    nlp = blank_pipeline(lang)
    settings: dict[str, Any] = {}
    if bag_of_words:
        config = init_config(lang="en", pipeline=["textcat"], optimize="efficiency")
        settings["model"] = config["components"]["textcat"]["model"]
    nlp.add_pipe("textcat", config=settings)
    train, dev = (
        [
            Example.from_dict(
                nlp.make_doc(record["text"]),
                {"cats": {label: float(label == record["label"]) for label in POLAR}},
            )
            for record in part
        ]
        for part in (splits.train, splits.dev)
    )
    section = nlp.config.interpolate()["training"]
    section["batcher"]["size"] = BATCH_WORDS
    section["optimizer"]["use_averages"] = True
    section.update(
        # The bag of words learns slowly, and costs little.
        max_epochs=TEXTCAT_EPOCHS * (4 if bag_of_words else 1),
        eval_frequency=sum(map(len, train)) // BATCH_WORDS,
        max_steps=0,
        patience=0,
    )
    nlp.initialize(lambda: train)
    fit(nlp, train, dev, registry.resolve(section, schema=ConfigSchemaTraining))
    return nlp
