"""What `deepnl config`, `evaluate` and `convert` do differently for sentiment."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Config

from spacy_deepnl.corpus.classes import (
    DROP,
    NEUTRAL,
    ClassMap,
    LabelCensus,
)
from spacy_deepnl.corpus.labelled import LabelledReader
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.sentiment_scores import (
    class_table,
    count_classes,
    macro_scores,
    predicted_table,
)
from spacy_deepnl.workflows.labelled import (
    FACTORY,
    make_references,
    parse_class_map,
    trained_labels,
)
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
    source: Any,
    nlp: Language,
    task: str,
    documents: bool,
    labels: LabelMap,
    **options: Any,
) -> list[Doc]:
    """Takes the arguments of `read_gold`, though each text is always one Doc."""
    given = parse_class_map(labels)
    reader = LabelledReader(**options)
    texts = list(reader.read(source))
    return make_references(texts, reader.census.classes(given), nlp)


def sentiment_pipes(nlp: Language) -> list[Any]:
    """Each enabled `deepnl_sentiment`, from the last."""
    names = [n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory == FACTORY]
    return [nlp.get_pipe(name) for name in reversed(names)]


def _pipe_for(pipes: list[Any], census: LabelCensus, given: ClassMap) -> Any:
    """The first that has all of the data's classes, or else the first."""
    for pipe in pipes:
        with suppress(InputError):
            classes = census.resolve(given, trained_labels(pipe))
            if set(classes.values()) <= {*pipe.labels, DROP}:
                return pipe
    return pipes[0]


def score_sentiment_data(
    nlp: Language, source: Any, labels: LabelMap, raw_text: bool, **options: Any
) -> list[Row]:
    pipes, given = sentiment_pipes(nlp), parse_class_map(labels)
    if not pipes:
        raise InputError(
            f"the pipeline ({', '.join(nlp.pipe_names) or 'blank'}) has no {FACTORY}; "
            "train one with `deepnl train sentiment`, or name spacy_deepnl"
        )
    reader = LabelledReader(**options, prefix=pipes[0].prefix)
    texts = [t._replace(doc=None) if raw_text else t for t in reader.read(source)]
    pipe = _pipe_for(pipes, reader.census, given)
    classes = reader.census.classes(given, trained_labels(pipe))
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
    gold = class_table(references, names, prefix)
    guessed = predicted_table(docs, names, prefix)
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
