"""`deepnl evaluate`: score a pipeline on whatever it and the gold data both have."""

import logging
from collections.abc import Iterable
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.labels import TASK_ATTRS
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.gold import Gold
from spacy_deepnl.workflows.labels import (
    LabelMap,
    check_label_map,
    labels_in,
    parse_label_map,
)
from spacy_deepnl.workflows.pipelines import Pipeline, load_on_device, set_threads
from spacy_deepnl.workflows.scoring import Row, predict, score_table
from spacy_deepnl.workflows.tasks import TASKS, Task, get_task

logger = logging.getLogger(__name__)


def evaluate(
    pipeline: Pipeline,
    test: Any,
    *,
    task: str | None = None,
    raw_text: bool = False,
    labels: LabelMap = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    threads: int | None = None,
    gpu_id: int | None = None,
) -> list[Row]:
    """A row for each task's total, whose label is None, and for each of its labels.

    test: Paths, a DataFrame, or an iterable of Docs, Examples or records.
    task: Score only this one of "pos", "tag" and "ner".
    raw_text: Use the pipeline's tokenizer in place of the gold tokens.
    labels: Renames the gold labels to the pipeline's, as in "PER=PERSON,MISC=O".
    threads: Changes that setting of the pipeline's `deepnl_*` components.
    gpu_id: Calls `spacy.require_gpu` with this before loading the pipeline.
    """
    tasks = list(TASKS.values()) if task is None else [get_task(task)]
    renames = parse_label_map(labels)
    nlp = set_threads(load_on_device(pipeline, gpu_id), threads)
    columns = {"text_column": text_column, "label_column": label_column}
    gold = Gold(test, nlp, task=task, encoding=encoding, trained=True, **columns)
    tasks = [spec for spec in tasks if _is_annotated(gold.documents, spec)]
    if renames:
        check_label_map(renames, gold.documents, tasks)
        gold.relabel(renames, tasks)

    @cache
    def run(whole: bool) -> list[Example]:
        docs = gold.units(gold.documents, whole=whole)
        bare = [make_example(doc, nlp, gold_tokens=not raw_text) for doc in docs]
        return predict(nlp, bare)

    rows = []
    for spec in tasks:
        # Each task is scored on the unit that it is trained on.
        examples = run(spec.ready_config()["corpora"]["dev"].get("documents", False))
        predicted = [example.predicted for example in examples]
        known = _model_labels(nlp, spec) | labels_in(predicted, spec)
        if known:
            _warn_unless_shared(spec, known, labels_in(gold.documents, spec))
            rows += score_table(spec, examples)
    if not rows:
        found = ", ".join(spec.name for spec in tasks) or "none of pos, tag and ner"
        raise InputError(
            f"nothing to score: the data has labels for {found}, and the pipeline "
            f"({', '.join(nlp.pipe_names) or 'blank'}) sets none of them; choose other "
            "data, or say what it holds with --task and --label-column"
        )
    return rows


def _is_annotated(docs: Iterable[Doc], task: Task) -> bool:
    return any(doc.has_annotation(TASK_ATTRS[task.name]) for doc in docs)


def _model_labels(nlp: Language, task: Task) -> set[str]:
    components = nlp.config["components"]
    return {
        label
        for name in nlp.pipe_names
        if task.is_done_by(components[name])
        for label in nlp.pipe_labels[name]
    }


def _warn_unless_shared(task: Task, known: set[str], gold: set[str]) -> None:
    if gold and not known & gold:
        logger.warning(
            "The pipeline and the data share no labels for %r: the pipeline has %s, "
            "and the data has %s. Map the data's labels with --labels.",
            task.name,
            ", ".join(sorted(known)),
            ", ".join(sorted(gold)),
        )
