"""`deepnl evaluate`: score a pipeline on whatever it and the test data both have."""

import logging
import os
from collections.abc import Iterable
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.frames import frame_keys
from spacy_deepnl.corpus.labels import GOLD_TASKS, SRL, TASK_ATTRS
from spacy_deepnl.corpus.word_tests import WORD_TASKS, read_word_tests
from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.evaluation import score_word_test
from spacy_deepnl.vectors.files import names_vector_files
from spacy_deepnl.vectors.table import WordVectors
from spacy_deepnl.workflows.gold import Gold
from spacy_deepnl.workflows.idiom_scores import IDIOMS, idiom_scores
from spacy_deepnl.workflows.labels import (
    LabelMap,
    check_label_map,
    labels_in,
    parse_label_map,
)
from spacy_deepnl.workflows.morph_scores import score_morphs
from spacy_deepnl.workflows.pipelines import (
    Pipeline,
    choose_device,
    load_pipeline,
    set_threads,
)
from spacy_deepnl.workflows.roles import role_table
from spacy_deepnl.workflows.scoring import Row, predict, score_table
from spacy_deepnl.workflows.sense_scores import score_senses
from spacy_deepnl.workflows.sentiment import SENTIMENT, score_sentiment_data
from spacy_deepnl.workflows.sorting import (
    GOLD,
    MORPHS,
    SENSES,
    WORDS,
    Sorter,
    list_items,
)
from spacy_deepnl.workflows.tasks import TASKS, Task, get_task
from spacy_deepnl.workflows.tree_scores import PARSER, running_texts, tree_table

logger = logging.getLogger(__name__)


def evaluate(
    pipeline: Pipeline | Vectors | WordVectors,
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

    pipeline: For similarities and analogies, vectors alone will do.
    test: Paths, a DataFrame, or an iterable of Docs, Examples or records, or of tuples
        of two words and a score or of four words.
    task: Score only this one of "pos", "tag", "ner", "parser", "srl", "sentiment",
        "senses", "idioms", "morphs", "similarity" and "analogy".
    raw_text: Use the pipeline's tokenizer in place of the gold tokens, and let a
        parser find the sentences.
    labels: Renames the gold labels to the pipeline's, as in "PER=PERSON,MISC=O".
    threads: Changes that setting of the pipeline's `deepnl_*` components.
    gpu_id: Calls `spacy.require_gpu` with this before loading the pipeline.
    """
    choose_device(pipeline, gpu_id)
    reading: dict[str, Any] = {
        "encoding": encoding,
        "text_column": text_column,
        "label_column": label_column,
    }
    only_vectors = _is_only_vectors(pipeline)
    if only_vectors and task not in (None, *WORD_TASKS):
        raise InputError(
            f"found vectors alone, which cannot do the task {task!r}; name a pipeline"
        )

    @cache
    def load() -> Language:
        assert not isinstance(pipeline, Vectors | WordVectors)
        return set_threads(load_pipeline(pipeline), threads)

    if only_vectors or task in WORD_TASKS:
        kinds = {WORDS: list(list_items(test))}
    elif task is not None:
        kind = task if task in (MORPHS, SENSES, SENTIMENT) else GOLD
        kinds = {kind: list(list_items(test))}
    else:
        kinds = Sorter(load, labels, reading).sort(test) or {GOLD: []}

    rows = []
    if MORPHS in kinds:
        rows += score_morphs(load(), kinds[MORPHS], encoding)
    if SENSES in kinds:
        rows += score_senses(load(), kinds[SENSES], labels, **reading)
    if WORDS in kinds:
        tests = read_word_tests(
            kinds[WORDS], task=task, encoding=encoding, score_column=label_column
        )
        vectors = (
            pipeline if isinstance(pipeline, WordVectors) else WordVectors(pipeline)
        )
        for word_test in tests:
            rows += score_word_test(vectors, word_test)
    if SENTIMENT in kinds:
        texts = kinds[SENTIMENT]
        rows += score_sentiment_data(load(), texts, labels, raw_text, **reading)
    if GOLD in kinds:
        only = None if task == IDIOMS else task
        tasks = list(TASKS.values()) if only is None else [get_task(only)]
        tasks = [spec for spec in tasks if spec.name in GOLD_TASKS]
        renames, nlp = parse_label_map(labels), load()
        gold = Gold(kinds[GOLD], nlp, task=only, trained=True, **reading)
        idioms = idiom_scores(nlp, gold.documents, task, raw_text)
        if task != IDIOMS:
            rows += _score_gold(nlp, gold, tasks, renames, raw_text, bool(idioms))
        rows += idioms
    return rows


def _is_only_vectors(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return names_vector_files(source)
    return isinstance(source, Vectors | WordVectors)


def _score_gold(
    nlp: Language,
    gold: Gold,
    tasks: list[Task],
    renames: dict[str, str],
    raw_text: bool,
    has_other_scores: bool,
) -> list[Row]:
    tasks = [spec for spec in tasks if _is_annotated(gold.documents, spec)]
    if renames:
        check_label_map(renames, gold.documents, tasks)
        gold.relabel(renames, tasks)

    def annotate(docs: list[Doc]) -> list[Example]:
        bare = [make_example(doc, nlp, gold_tokens=not raw_text) for doc in docs]
        return predict(nlp, bare)

    @cache
    def run(whole: bool) -> list[Example]:
        return annotate(gold.units(gold.documents, whole=whole))

    rows, has_roles = [], any(spec.name == SRL for spec in tasks)
    for spec in tasks:
        # Each task is scored on the unit that it is trained on.
        examples = run(spec.ready_config()["corpora"]["dev"].get("documents", False))
        predicted = [example.predicted for example in examples]
        known = _model_labels(nlp, spec) | labels_in(predicted, spec)
        if not known:
            continue
        wanted = labels_in(gold.documents, spec)
        if spec.name == PARSER and has_roles and len(wanted - known) > len(wanted) / 2:
            continue  # the trees are a role file's phrases, and the parser's are not
        _warn_unless_shared(spec, known, wanted)
        if spec.name == SRL:
            rows += role_table(nlp, examples)
        elif spec.name == PARSER:
            running = annotate(running_texts(gold.documents))
            rows += tree_table(running if raw_text else examples, running)
        else:
            rows += score_table(spec, examples)
    if not (rows or has_other_scores):
        found = ", ".join(spec.name for spec in tasks) or "no task"
        raise InputError(
            f"nothing to score: the data has labels for {found}, and the pipeline "
            f"({', '.join(nlp.pipe_names) or 'blank'}) sets none of them; choose other "
            "data, or say what it holds with --task and --label-column"
        )
    return rows


def _is_annotated(docs: Iterable[Doc], task: Task) -> bool:
    if task.name == SRL:
        return any(map(frame_keys, docs))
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
