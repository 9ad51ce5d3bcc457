"""The training and dev data of a config, with labels mapped and a slice held out."""

import logging
import random
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.gold import Gold, split_sentences
from spacy_deepnl.workflows.labels import check_label_map, labels_in
from spacy_deepnl.workflows.tasks import get_task

logger = logging.getLogger(__name__)

CORPORA = "spacy_deepnl.Corpora.v1"

HELD_OUT_SHARE = 0.1
# A smaller corpus needs every example, and a tenth of it would measure only noise.
MIN_SENTENCES_TO_HOLD_OUT = 50

_READER_OPTIONS = ("task", "encoding", "text_column", "label_column")


@registry.readers(CORPORA)
def create_corpora(
    train: dict[str, Any],
    dev: dict[str, Any],
    labels: list[Any],
    seed: int,
) -> dict[str, Callable[[Language], Iterable[Example]]]:
    """All of `[corpora]`, since one part may be cut from the other.

    train, dev: The settings of `spacy_deepnl.Corpus.v1`. Without a dev path, a slice
        of the training data is held out.
    labels: Pairs of an old label and a new one. A section would not do, since a
        config's keys cannot hold tags such as ":".
    """
    corpora = _Corpora({"train": train, "dev": dev}, dict(labels), seed)
    return {part: partial(corpora.examples, part) for part in ("train", "dev")}


class _Corpora:
    def __init__(
        self, settings: dict[str, dict[str, Any]], renames: dict[str, str], seed: int
    ) -> None:
        self.settings = settings
        self.renames = renames
        self.seed = seed
        self.task = get_task(settings["train"]["task"])
        self._examples: dict[str, list[Example]] = {}

    def examples(self, part: str, nlp: Language) -> list[Example]:
        # spaCy copies an Example before it annotates it, so one list serves always.
        if not self._examples:
            self._examples = self._make_examples(nlp)
        return self._examples[part]

    def _make_examples(self, nlp: Language) -> dict[str, list[Example]]:
        if self.settings["train"]["path"] is None:
            raise InputError("found no training data; give --paths.train")
        gold = self._read("train", nlp)
        if self.settings["dev"]["path"] is None:
            dev_gold = gold
            train, dev = _hold_out(gold.documents, self.seed)
        else:
            dev_gold = self._read("dev", nlp)
            train, dev = gold.documents, dev_gold.documents
        learned, tested = labels_in(train, self.task), labels_in(dev, self.task)
        if not learned:
            raise InputError(
                f"the training data has no labels to learn for {self.task.name!r}; "
                "check the data, --label-column and --labels"
            )
        if not learned & tested:
            logger.warning(
                "The dev data has none of the training data's labels, so its scores "
                "cannot tell when to stop. Give --dev data labelled in the same way."
            )
        return {
            "train": self._pair("train", gold, train, nlp),
            "dev": self._pair("dev", dev_gold, dev, nlp),
        }

    def _read(self, part: str, nlp: Language) -> Gold:
        settings = self.settings[part]
        options = {key: settings[key] for key in _READER_OPTIONS if key in settings}
        gold = Gold(settings["path"], nlp, **options)
        if self.renames and part == "train":
            check_label_map(self.renames, gold.documents, [self.task])
        gold.relabel(self.renames, [self.task])
        return gold

    def _pair(
        self, part: str, gold: Gold, documents: list[Doc], nlp: Language
    ) -> list[Example]:
        settings = self.settings[part]
        return [
            make_example(doc, nlp, gold_tokens=settings["gold_tokens"])
            for doc in gold.units(documents, whole=settings["documents"])
        ]


def _hold_out(documents: list[Doc], seed: int) -> tuple[list[Doc], list[Doc]]:
    """Training and dev documents. Whole ones, since a text repeats its names."""
    pool, unit = documents, "documents"
    if len(pool) < 1 / HELD_OUT_SHARE:
        pool, unit = [s for doc in pool for s in split_sentences(doc)], "sentences"
    n_sentences = sum(int((doc.to_array("SENT_START") == 1).sum()) for doc in pool)
    if max(n_sentences, len(pool)) < MIN_SENTENCES_TO_HOLD_OUT:
        logger.warning(
            "Too little data to hold any out: the scores are on the training data, "
            "and say nothing about new text. Give --dev for real ones."
        )
        return documents, documents
    n_held = round(HELD_OUT_SHARE * len(pool))
    logger.info("Holding out %d of %d %s as dev data.", n_held, len(pool), unit)
    pool = random.Random(seed).sample(pool, len(pool))
    return pool[n_held:], pool[:n_held]
