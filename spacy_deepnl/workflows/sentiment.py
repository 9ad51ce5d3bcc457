"""What `deepnl config`, `evaluate` and `convert` do differently for sentiment."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Config

from spacy_deepnl.corpus.classes import (
    KEEP,
    NEUTRAL,
    SENTIMENTS,
    plain_label,
    sentiment_name,
)
from spacy_deepnl.corpus.labelled import LabelledReader
from spacy_deepnl.corpus.labels import TASK_ATTRS
from spacy_deepnl.corpus.sources import format_suffix, list_files
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.sentiment_scores import (
    class_table,
    count_classes,
    macro_scores,
)
from spacy_deepnl.workflows.labelled import FACTORY, make_references, parse_class_map
from spacy_deepnl.workflows.labels import LabelMap
from spacy_deepnl.workflows.progress import progress
from spacy_deepnl.workflows.scoring import Row, score_row
from spacy_deepnl.workflows.tasks import TASKS

logger = logging.getLogger(__name__)

SENTIMENT = "sentiment"


def add_resources(
    config: Config, vectors: list[str], lexicons: list[str], encoding: str
) -> None:
    settings = config["initialize"]["components"][SENTIMENT]
    for source in vectors:  # one at most
        settings["vectors"] = {"@readers": "spacy_deepnl.Vectors.v1", "source": source}
    if lexicons:
        settings["lexicons"] = {
            "@readers": "spacy_deepnl.Gazetteer.v1",
            "files": lexicons,
            "encoding": encoding,
        }


def set_labelled_corpora(config: Config, labels: LabelMap, **settings: Any) -> None:
    given = parse_class_map(labels)
    corpora = config["corpora"]
    corpora["labels"] = given if isinstance(given, str) else [*map(list, given.items())]
    for part in ("train", "dev"):
        corpora[part].update(settings)


def read_references(
    source: Any, nlp: Language, task: str, documents: bool, **options: Any
) -> list[Doc]:
    """Takes the arguments of `read_gold`, though each text is always one Doc."""
    reader = LabelledReader(**options)
    texts = list(reader.read(source))
    return make_references(texts, reader.census.classes({}), nlp)


def sentiment_pipe(nlp: Language) -> Any:
    """The last enabled `deepnl_sentiment`, or None."""
    names = [n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory == FACTORY]
    return nlp.get_pipe(names[-1]) if names else None


def sort_test_data(
    nlp: Language, items: list[Any], task: str | None, labels: LabelMap, **options: Any
) -> tuple[list[Any], list[Any]]:
    """The items to score sentiment on, and those for the other tasks."""
    pipe = sentiment_pipe(nlp)
    if task == SENTIMENT and pipe is None:
        raise InputError(
            f"the pipeline ({', '.join(nlp.pipe_names) or 'blank'}) has no {FACTORY}; "
            "train one with `deepnl train sentiment`, or name spacy_deepnl"
        )
    if pipe is None or task not in (None, SENTIMENT):
        return [], items
    components = [nlp.config["components"][name] for name in nlp.pipe_names]
    rivals = (spec for spec in TASKS.values() if spec.name != SENTIMENT)
    if task or not any(any(map(spec.is_done_by, components)) for spec in rivals):
        return items, []
    given = parse_class_map(labels)
    known = {*pipe.labels, "-1", "0", "1"}
    if not isinstance(given, str):
        known |= {plain_label(k) for k, v in given.items() if sentiment_name(v)}
    ours, others = [], []
    for item in items:
        is_path = isinstance(item, str | os.PathLike)
        for part in list_files(item) if is_path else [item]:
            is_ours, is_theirs = _purposes(part, known, pipe.prefix, options)
            ours += [part] * is_ours
            others += [part] * is_theirs
    return ours, others


def _purposes(
    item: Any, known: set[str], prefix: str, options: Mapping[str, Any]
) -> tuple[bool, bool]:
    """Whether it is for sentiment, and whether for other tasks, by its first label."""
    if isinstance(item, Path) and format_suffix(item) == ".csv":
        return True, False
    if isinstance(item, Path) and not item.is_file():  # a pipe can be read only once
        return False, True
    with suppress(InputError):
        first = next(LabelledReader(**options, prefix=prefix, quiet=True).read([item]))
        if (
            isinstance(item, Mapping)
            or sentiment_name(first.label)
            or first.label in known
        ):
            return True, first.doc is not None and _has_token_labels(first.doc)
    return False, True


def _has_token_labels(doc: Doc) -> bool:
    return any(map(doc.has_annotation, TASK_ATTRS.values()))


def score_sentiment_data(
    nlp: Language, source: Any, labels: LabelMap, raw_text: bool, **options: Any
) -> list[Row]:
    pipe = sentiment_pipe(nlp)
    given = parse_class_map(labels)
    if not given and not set(pipe.labels) <= set(SENTIMENTS):
        given = KEEP
    reader = LabelledReader(**options, prefix=pipe.prefix)
    texts = [t._replace(doc=None) if raw_text else t for t in reader.read(source)]
    classes = reader.census.classes(given)
    for label, name in classes.items():
        if name is not None and name not in pipe.labels:
            raise InputError(
                f"found the class {name!r}, expected {', '.join(pipe.labels)}, which "
                f"are the pipeline's; map it with --labels, or drop it with {label}=_",
                *reader.census.first_place([label]),
            )
    names = list(pipe.labels)
    if set(names) - set(classes.values()) == {NEUTRAL} and len(names) > 2:
        logger.info("The data has no neutral texts, so that class is not a choice.")
        names.remove(NEUTRAL)
    references = make_references(texts, classes, nlp, pipe.prefix, trained=True)
    if not references:
        raise InputError("--labels drops every text; correct the map")
    bare = (_without_cats(doc) for doc in references)
    docs = progress("Scoring", "texts", nlp.pipe(bare), len(references))
    return _rows(references, docs, names, pipe.prefix)


def _without_cats(doc: Doc) -> Doc:
    bare = doc.copy()
    bare.cats = {}
    return bare


def sentiment_table(examples: Sequence[Example]) -> list[Row]:
    """For annotated examples whose references come from `make_references`."""
    references = [example.reference for example in examples]
    docs = [example.predicted for example in examples]
    return _rows(references, docs, list(references[0].cats), "")


def _rows(references: list[Doc], docs: Any, names: list[str], prefix: str) -> list[Row]:
    """The total, whose label is None, and then each class from the most frequent."""
    gold, guessed = (class_table(part, names, prefix) for part in (references, docs))
    counts = dict(zip(names, count_classes(gold, guessed), strict=True))
    macro = macro_scores(list(counts.values()))

    task = TASKS[SENTIMENT]
    total = score_row(task, None, "macro_f1", macro, len(gold))
    rows = [
        score_row(task, name, "f1", n.to_dict(), n.tp + n.fn)
        for name, n in counts.items()
    ]
    rows.sort(key=lambda row: -row["support"])
    return [total | {"accuracy": macro["accuracy"]}, *rows]
