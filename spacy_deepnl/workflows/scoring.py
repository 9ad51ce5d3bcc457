"""spaCy's scores for a task, as a table with a row for each label."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore, get_ner_prf
from spacy.training import Example

from spacy_deepnl.workflows.progress import progress
from spacy_deepnl.workflows.tasks import Task
from spacy_deepnl.workflows.tree_scores import PARSER, tree_table

Row = dict[str, Any]


def predict(nlp: Language, examples: Sequence[Example]) -> list[Example]:
    """Annotate the examples' bare Docs in place, and pair them with the gold again."""
    docs = nlp.pipe(example.predicted for example in examples)
    bar = progress("Scoring", "docs", docs, len(examples))
    return [Example(doc, eg.reference) for doc, eg in zip(bar, examples, strict=True)]


def score_table(task: Task, examples: Sequence[Example]) -> list[Row]:
    """The total, whose label is None, and then each label from the most frequent."""
    if task.name == PARSER:
        return tree_table(examples)
    if task.name == "ner":
        scores = get_ner_prf(examples)
        metric, total = "f1", {key: scores[f"ents_{key}"] or 0.0 for key in "prf"}
        by_label = scores["ents_per_type"] or {}
        support = Counter(ent.label_ for eg in examples for ent in eg.reference.ents)
    else:
        counts = _count_tags(task.label_attr, examples)
        # spaCy's accuracy is this F-score, which allows for tokens that differ.
        metric, total = "accuracy", sum(counts.values(), PRFScore()).to_dict()
        by_label = {label: count.to_dict() for label, count in counts.items()}
        support = Counter({label: n.tp + n.fn for label, n in counts.items()})
    labels = sorted(by_label, key=lambda label: (-support[label], label))
    return [
        score_row(task, None, metric, total, support.total()),
        *(score_row(task, k, "f1", by_label[k], support[k]) for k in labels),
    ]


def score_row(
    task: Task, label: str | None, metric: str, prf: Mapping[str, float], support: int
) -> Row:
    return {
        "task": task.name,
        "label": label,
        "metric": metric,
        "score": prf["f"],
        "precision": prf["p"],
        "recall": prf["r"],
        "support": support,
    }


def _count_tags(attr: str, examples: Sequence[Example]) -> dict[str, PRFScore]:
    """Count as `Scorer.score_token_attr` does, but for each tag apart."""
    counts: dict[str, PRFScore] = defaultdict(PRFScore)
    for example in examples:
        tags = example.reference.to_array(attr).tolist()
        gold = {(i, tag) for i, tag in enumerate(tags) if tag}
        aligned = example.alignment.x2y
        guesses = example.predicted.to_array([attr, "IS_SPACE"]).tolist()
        starts = (aligned.lengths.cumsum() - aligned.lengths).tolist()
        positions = aligned.data.tolist()
        guessed = {
            (positions[start], tag)
            for (tag, is_space), start, length in zip(
                guesses, starts, aligned.lengths.tolist(), strict=True
            )
            if length == 1 and not is_space and tags[positions[start]]
        }
        strings = example.reference.vocab.strings
        for _, tag in gold & guessed:
            counts[strings[tag]].tp += 1
        for _, tag in gold - guessed:
            counts[strings[tag]].fn += 1
        for _, tag in guessed - gold:
            counts[strings[tag] or "_"].fp += 1
    return counts
