"""Each decision of a pipeline beside the gold's, so that its errors can be listed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_deepnl.corpus.classes import NEUTRAL
from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.frames import frame_keys
from spacy_deepnl.corpus.labelled import LabelledReader
from spacy_deepnl.corpus.labels import SRL
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.frames import get_frames
from spacy_deepnl.workflows.gold import Gold
from spacy_deepnl.workflows.labelled import (
    make_references,
    parse_class_map,
    trained_labels,
)
from spacy_deepnl.workflows.labels import LabelMap, labels_in, parse_label_map
from spacy_deepnl.workflows.scoring import Row, predict
from spacy_deepnl.workflows.sentiment import SENTIMENT, sentiment_pipes
from spacy_deepnl.workflows.sorting import GOLD, Sorter
from spacy_deepnl.workflows.tasks import TASKS
from spacy_deepnl.workflows.tree_scores import PARSER

NOTHING, WRONG_HEAD = "(none)", "(wrong head)"


class Place(NamedTuple):
    """Characters of one gold Doc. A role also has its predicate's first word."""

    doc: int
    start: int
    end: int
    predicate: tuple[int, int] | None = None


Key = tuple[Any, ...]  # a Place without its Doc
Labels = dict[Key, str]
# The gold's label and the pipeline's. Either may be NOTHING.
Decisions = dict[Place, tuple[str, str]]


class Comparison(NamedTuple):
    """For one task: the gold Docs, and the decisions of each pipeline."""

    references: list[Doc]
    decisions: list[Decisions]


def compare(
    pipelines: Sequence[Language],
    test: Any,
    labels: LabelMap = None,
    other_labels: LabelMap = None,
    **reading: Any,
) -> dict[str, Comparison]:
    """For each task that the data has and the first pipeline does.

    labels: Renames the gold's labels to the first pipeline's.
    other_labels: Renames those of the other pipelines likewise. "O" drops one.
    reading: encoding, text_column and label_column.
    """
    nlp = pipelines[0]
    kinds = Sorter(lambda: nlp, labels, reading).sort(test, annotated_only=True)
    texts, items = kinds[SENTIMENT], kinds[GOLD]
    renames = [{}, *[parse_label_map(other_labels)] * len(pipelines[1:])]
    runs: dict[str, tuple[list[Doc], list[list[Example]]]] = {}
    if items or not texts:
        runs |= _run_on_gold(pipelines, items, labels, reading)
    if texts:
        references = _read_classes(nlp, texts, labels, reading)
        runs[SENTIMENT] = references, [_run(each, references) for each in pipelines]
    found = {}
    for task, (references, outputs) in runs.items():
        sides = zip(pipelines, outputs, renames, strict=True)
        decisions = [dict(_decide(task, *side)) for side in sides]
        if any(guess != NOTHING for _, guess in decisions[0].values()) or (
            decisions[0] and _has_model(nlp, task)
        ):
            found[task] = Comparison(references, decisions)
    if not found:
        raise InputError(
            f"the pipeline ({', '.join(nlp.pipe_names) or 'blank'}) and the data have "
            f"no task in common, of {', '.join(TASKS)}; choose other data"
        )
    return found


def label_scores(task: str, decisions: Decisions) -> list[Row]:
    """The total, whose label is None, and then each label from the most frequent."""
    counts: dict[str, PRFScore] = defaultdict(PRFScore)
    for (gold, guess), number in Counter(decisions.values()).items():
        if gold == guess:
            counts[gold].tp += number
        else:
            counts[gold].fn += number
            counts[gold if guess == WRONG_HEAD else guess].fp += number
    counts.pop(NOTHING, None)
    ranked = sorted(
        counts.items(), key=lambda item: (-item[1].tp - item[1].fn, item[0])
    )
    rows: list[Row] = [
        {
            "label": label,
            "score": count.fscore,
            "precision": count.precision,
            "recall": count.recall,
            "support": count.tp + count.fn,
        }
        for label, count in [(None, sum(counts.values(), PRFScore())), *ranked]
    ]
    if task == SENTIMENT:  # whose total is the mean over the classes
        for key in ("score", "precision", "recall"):
            rows[0][key] = sum(row[key] for row in rows[1:]) / len(ranked)
    return rows


def _run_on_gold(
    pipelines: Sequence[Language], items: Any, labels: LabelMap, reading: Any
) -> dict[str, tuple[list[Doc], list[list[Example]]]]:
    gold = Gold(items, pipelines[0], task=None, trained=True, **reading)
    tasks = [
        TASKS[name] for name, read in _READERS.items() if any(map(read, gold.documents))
    ]
    gold.relabel(parse_label_map(labels), tasks)
    by_unit: dict[bool, Any] = {}
    runs = {}
    for task in tasks:
        # As in `evaluate`, each task is scored on the unit that it is trained on.
        whole = task.ready_config()["corpora"]["dev"].get("documents", False)
        if whole not in by_unit:
            docs = gold.units(gold.documents, whole=whole)
            by_unit[whole] = docs, [_run(nlp, docs) for nlp in pipelines]
        runs[task.name] = by_unit[whole]
    if {SRL, PARSER} <= runs.keys():
        # A role file's trees are made from its phrases, with labels of their own.
        docs, (examples, *_) = runs[PARSER]
        wanted = labels_in(docs, TASKS[PARSER])
        known = labels_in((eg.predicted for eg in examples), TASKS[PARSER])
        if len(wanted - known) > len(wanted) / 2:
            del runs[PARSER]
    return runs


def _read_classes(
    nlp: Language, texts: Any, labels: LabelMap, reading: Any
) -> list[Doc]:
    pipe = sentiment_pipes(nlp)[0]
    reader = LabelledReader(**reading, prefix=pipe.prefix)
    labelled = list(reader.read(texts))
    classes = reader.census.classes(parse_class_map(labels), trained_labels(pipe))
    return make_references(labelled, classes, nlp, trained=True)


def _run(nlp: Language, references: list[Doc]) -> list[Example]:
    return predict(nlp, [make_example(doc, nlp) for doc in references])


def _has_model(nlp: Language, task: str) -> bool:
    components = nlp.config["components"]
    return any(TASKS[task].is_done_by(components[name]) for name in nlp.pipe_names)


def _decide(
    task: str, nlp: Language, examples: list[Example], renames: Mapping[str, str]
) -> Iterator[tuple[Place, tuple[str, str]]]:
    prefix = next((pipe.prefix for pipe in sentiment_pipes(nlp)), "")
    for number, example in enumerate(examples):
        reference, doc = example.reference, example.predicted
        if task == SENTIMENT:
            golds, guesses = _classes(reference, doc, prefix, renames)
        else:
            golds, guesses = _READERS[task](reference), _READERS[task](doc)
        misattached = _misattached(reference, doc) if task == PARSER else ()
        extra = _false_alarms(task, reference, guesses.keys() - golds.keys())
        for key in sorted([*golds, *extra]):
            gold, guess = golds.get(key, NOTHING), guesses.get(key, NOTHING)
            guess = renames.get(guess, guess)
            if guess == "O" and task == "ner":
                guess = NOTHING
            if gold == guess and key in misattached:
                guess = WRONG_HEAD
            if (gold, guess) != (NOTHING, NOTHING):
                yield Place(number, *key), (gold, guess)


def _false_alarms(task: str, reference: Doc, keys: set[Key]) -> Iterable[Key]:
    """Those of the unmatched guesses that the gold is able to call wrong."""
    if task != "ner":
        return keys if task == SRL and frame_keys(reference) else ()
    unknown = {
        i for t in reference if not t.ent_iob for i in range(t.idx, t.idx + len(t))
    }
    return [key for key in keys if unknown.isdisjoint(range(*key))]


def _classes(
    reference: Doc, doc: Doc, prefix: str, renames: Mapping[str, str]
) -> tuple[Labels, Labels]:
    """As in `evaluate`, neutral is no choice if the data lacks it."""
    scores = {
        key.removeprefix(prefix): score
        for key, score in doc.cats.items()
        if key.startswith(prefix)
    }
    known = {k: v for k, v in scores.items() if renames.get(k, k) in reference.cats}
    choices = known if scores.keys() - known.keys() <= {NEUTRAL} else scores
    key = 0, reference[-1].idx + len(reference[-1]) if len(reference) else 0
    gold, guess = (
        max(table, key=table.__getitem__, default=NOTHING)
        for table in (reference.cats, choices)
    )
    return {key: gold}, {key: guess}


def _tags(attr: str, doc: Doc) -> Labels:
    rows = doc.to_array(["IDX", "LENGTH", "IS_SPACE", attr]).tolist()
    return {
        (start, start + length): doc.vocab.strings[label]
        for start, length, is_space, label in rows
        if label and not is_space
    }


def _entities(doc: Doc) -> Labels:
    return {(ent.start_char, ent.end_char): ent.label_ for ent in doc.ents}


def _relations(doc: Doc) -> Labels:
    """Without punctuation, as spaCy scores them."""
    pairs = ((key, label.lower()) for key, label in _tags("DEP", doc).items())
    return {key: label for key, label in pairs if label not in ("p", "punct")}


def _misattached(reference: Doc, doc: Doc) -> set[Key]:
    heads = {token.idx: token.head.idx for token in doc}
    return {
        (t.idx, t.idx + len(t)) for t in reference if heads.get(t.idx) != t.head.idx
    }


def _roles(doc: Doc) -> Labels:
    return {
        (span.start_char, span.end_char, _first_word(verb)): span.label_
        for verb, arguments in get_frames(doc) or ()
        for span in arguments
    }


def _first_word(span: Span) -> tuple[int, int]:
    return span.start_char, span.start_char + len(span[0])


_READERS: dict[str, Callable[[Doc], Labels]] = {
    "ner": _entities,
    "pos": partial(_tags, "POS"),
    "tag": partial(_tags, "TAG"),
    PARSER: _relations,
    SRL: _roles,
}
