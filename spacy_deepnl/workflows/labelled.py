"""Labelled texts as training data: for the sentiment component, and for its vectors."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_deepnl.corpus.classes import DROP, KEEP, ClassMap, LabelCensus
from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.labelled import DEV_MARK, Labelled, LabelledReader
from spacy_deepnl.corpus.language import checking_language
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.corpora import HELD_OUT_SHARE, MIN_SENTENCES_TO_HOLD_OUT
from spacy_deepnl.workflows.labels import LabelMap, parse_label_map
from spacy_deepnl.workflows.progress import progress

logger = logging.getLogger(__name__)

FACTORY = "deepnl_sentiment"
MOST_HELD_OUT = 3000  # more would make scoring take longer than training


def parse_class_map(labels: LabelMap | Sequence[Any]) -> ClassMap:
    if isinstance(labels, str) and labels.strip().casefold() == KEEP:
        return KEEP
    try:
        pairs = parse_label_map(labels)  # type: ignore[arg-type]
    except InputError as error:
        example = "1=negative,5=positive, or the word keep"
        raise InputError(error.message.replace("PER=PERSON,MISC=O", example)) from None
    return {str(label): str(name) for label, name in pairs.items()}


def labelled_corpus(
    source: Any, nlp: Language, reader: LabelledReader, labels: LabelMap, **options: Any
) -> TokenCorpus:
    """Its `label_names` are classes, or None for labels that are dropped."""
    given = parse_class_map(labels)
    corpus = TokenCorpus(reader.passages(source), nlp, **options)
    classes = reader.census.classes(given)
    reader.census.require_two(classes.values())
    corpus.label_names = [name and classes[name] for name in corpus.label_names]
    return corpus


def make_references(
    texts: Iterable[Labelled],
    classes: Mapping[str, str | None],
    nlp: Language,
    prefix: str = "",
    *,
    trained: bool = False,
) -> list[Doc]:
    """Docs whose `cats` have every class, with 1 for the right one."""
    names = sorted({name for name in classes.values() if name is not None})
    docs = []
    for path, group in groupby(texts, lambda text: text.path):
        checked = checking_language(nlp, group, path, trained=trained)
        for text in progress("Reading", "texts", checked):
            if (label := classes[text.label]) is not None:
                docs.append(_tokenised(text, nlp))
                docs[-1].cats = {prefix + n: float(n == label) for n in names}
    return docs


def _tokenised(text: Labelled, nlp: Language) -> Doc:
    if text.doc is None:
        return nlp.tokenizer(text.text)  # `make_doc` refuses long texts
    return make_example(text.doc, nlp).predicted


@registry.readers("spacy_deepnl.LabelledCorpora.v1")
def create_labelled_corpora(
    train: dict[str, Any],
    dev: dict[str, Any],
    labels: str | list[Any] | None,
    seed: int,
) -> dict[str, Callable[[Language], Iterable[Example]]]:
    """All of `[corpora]`, since the parts must agree on what their labels mean.

    train, dev: Each has `path`, and may have `encoding`, `text_column` and
        `label_column`. Without a dev path, a slice of the training data is held out.
    labels: As for `--labels`, or pairs of a label and its class.
    """
    corpora = _Corpora(train, dev, parse_class_map(labels), seed)
    return {part: partial(corpora.examples, part) for part in ("train", "dev")}


class _Corpora:
    def __init__(
        self, train: dict[str, Any], dev: dict[str, Any], labels: ClassMap, seed: int
    ) -> None:
        self.train, self.dev, self.labels, self.seed = train, dev, labels, seed
        self._examples: dict[str, list[Example]] = {}

    def examples(self, part: str, nlp: Language) -> list[Example]:
        if not self._examples:
            train, dev = self._read(nlp)
            for doc in dev:
                doc.user_data[DEV_MARK] = True
            self._examples = {
                "train": [make_example(doc, nlp) for doc in train],
                "dev": [make_example(doc, nlp) for doc in dev],
            }
        return self._examples[part]

    def _read(self, nlp: Language) -> tuple[list[Doc], list[Doc]]:
        if self.train["path"] is None:
            raise InputError("found no training data; give --paths.train")
        pipe = _pipe_in_training(nlp)
        prefix = "" if pipe is None else pipe.prefix
        trained = {} if pipe is None else trained_labels(pipe)
        census = LabelCensus()

        def read(path: Any, **options: Any) -> list[Labelled]:
            reader = LabelledReader(**options, prefix=prefix, census=census)
            return [] if path is None else list(reader.read(path))

        train, dev = read(**self.train), read(**self.dev)
        classes = census.classes(self.labels, trained)
        learned = {classes[text.label] for text in train}
        census.require_two(learned)
        for label, name in classes.items():
            if name is not None and name not in learned:
                raise InputError(
                    f"the class {name!r} is only in the dev data; add it to the "
                    "training data, or drop it with --labels",
                    *census.first_place([label]),
                )
        tested = {classes[text.label] for text in dev} - {None}
        if len(tested) == 1:
            raise InputError(
                f"found only the class {tested.pop()!r} in the dev data, expected two "
                "or more; add texts of another class, or leave out --dev",
                dev[0].path,
            )
        docs = make_references(train, classes, nlp, prefix)
        if not (dev_docs := make_references(dev, classes, nlp, prefix)):
            docs, dev_docs = _hold_out(docs, self.seed)
        if untested := _classes_of(docs) - _classes_of(dev_docs):
            logger.warning(
                "The dev data has no texts of %s, which the scores and the calibration "
                "therefore leave out.",
                ", ".join(sorted(untested)),
            )
        if pipe is not None:
            _refuse_shared_keys(nlp, pipe, docs[0].cats)
            _remember_labels(pipe, classes)
        if trained:
            pipe.allow_lengths(docs)
            if missing := set(pipe.labels) - learned:
                logger.warning(
                    "The training data has no texts of %s, so the model will unlearn "
                    "that. Add some to keep it.",
                    ", ".join(sorted(missing)),
                )
        return docs, dev_docs


def trained_labels(pipe: Any) -> dict[str, str]:
    """The labels that a component knows, and their classes; none until trained."""
    if not pipe.model.has_param("b"):
        return {}
    return {name: name for name in pipe.labels} | dict(pipe.cfg["label_map"])


def _remember_labels(pipe: Any, classes: Mapping[str, str | None]) -> None:
    """Earlier labels are kept, unless the new ones are on another scale."""
    old, new = pipe.cfg["label_map"], {k: name or DROP for k, name in classes.items()}
    agrees = all(old.get(label, name) == name for label, name in new.items())
    pipe.cfg["label_map"] = old | new if agrees else new


def _classes_of(docs: Iterable[Doc]) -> set[str]:
    return {key for doc in docs for key, value in doc.cats.items() if value}


def _pipe_in_training(nlp: Language) -> Any:
    frozen = nlp.config["training"]["frozen_components"]
    for name, pipe in reversed(nlp.components):
        if nlp.get_pipe_meta(name).factory == FACTORY and name not in frozen:
            return pipe
    return None


def _refuse_shared_keys(nlp: Language, pipe: Any, keys: Iterable[str]) -> None:
    for name, other in nlp.components:
        if other is pipe or "doc.cats" not in nlp.get_pipe_meta(name).assigns:
            continue
        prefix = getattr(other, "prefix", "")
        theirs = {prefix + label for label in getattr(other, "labels", ())}
        if shared := sorted(theirs.intersection(keys)):
            is_ours = nlp.get_pipe_meta(name).factory == FACTORY
            raise InputError(
                f"the component {name!r} already sets {', '.join(shared)} in doc.cats; "
                f"keep both with --components.{pipe.name}.prefix new/"
                + ", or use --replace or --resume"
                * is_ours
            )


def _hold_out(docs: list[Doc], seed: int) -> tuple[list[Doc], list[Doc]]:
    """The same share of each class. Copies of a text stay together."""
    copies = defaultdict(list)
    for doc in docs:
        copies[doc.to_array("LOWER").tobytes()].append(doc)
    by_class = defaultdict(list)
    for group in copies.values():
        by_class[tuple(group[0].cats.values())].append(group)
    train: list[Doc] = []
    dev: list[Doc] = []
    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(docs))
    for groups in by_class.values():
        random.Random(seed).shuffle(groups)
        for i, group in enumerate(groups):
            (dev if i < round(share * len(groups)) else train).extend(group)
    if len(copies) < MIN_SENTENCES_TO_HOLD_OUT or not dev:
        logger.warning(
            "Too little data to hold any out: the scores are on the training data, "
            "and say nothing about new text. Give --dev for real ones."
        )
        return docs, docs
    logger.info("Holding out %d of %d texts as dev data.", len(dev), len(docs))
    return train, dev
