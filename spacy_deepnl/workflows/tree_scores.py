"""A parser's scores, as rows of a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from spacy.pipeline.dep_parser import parser_score
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.training import Example

PARSER = "parser"
SENTENCES_A_TEXT = 10

Row = dict[str, Any]


def tree_table(
    examples: Sequence[Example], running: Sequence[Example] | None = None
) -> list[Row]:
    """Totals, whose label is None, and then each label from the most frequent.

    `las` and `uas` are spaCy's, which leave punctuation out. The CoNLL 2018 scorer's
    count every word and ignore subtypes. Sentences are scored on `running`, if given.
    """
    scores = parser_score(examples)
    conll = Scorer.score_deps(examples, "dep", getter=_universal_label)
    support = Counter(t.dep_ for eg in examples for t in eg.reference if t.dep)
    spellings = {label.lower(): label for label in support}
    by_label = {
        spellings.get(label, label): prf
        for label, prf in (scores["dep_las_per_type"] or {}).items()
    }
    counted = sum(support[label] for label in by_label)
    rows = [
        _row(None, "las", {"f": scores["dep_las"]}, counted),
        _row(None, "uas", {"f": scores["dep_uas"]}, counted),
        _row(None, "conll_las", {"f": conll["dep_las"]}, support.total()),
        _row(None, "conll_uas", {"f": conll["dep_uas"]}, support.total()),
    ]
    if running is not None:
        found = Scorer.score_spans(running, "sents", has_annotation=_has_sentences)
        prf = {key: found[f"sents_{key}"] for key in "prf"}
        count = sum(_count_sentences(eg.reference) for eg in running)
        rows.append(_row(None, "sentence_f1", prf, count))
    labels = sorted(by_label, key=lambda label: (-support[label], label))
    return rows + [_row(k, "f1", by_label[k], support[k]) for k in labels]


def running_texts(docs: list[Doc]) -> list[Doc]:
    """The Docs or, if they are all single sentences, runs of them joined."""
    if any(_count_sentences(doc) > 1 for doc in docs):
        return docs
    return [
        Doc.from_docs(docs[start : start + SENTENCES_A_TEXT], exclude=["user_data"])  # type: ignore[call-arg]
        for start in range(0, len(docs), SENTENCES_A_TEXT)
    ]


def _row(label: str | None, metric: str, prf: dict[str, Any], support: int) -> Row:
    return {
        "task": PARSER,
        "label": label,
        "metric": metric,
        "score": prf["f"] or 0.0,
        "precision": prf.get("p"),
        "recall": prf.get("r"),
        "support": support,
    }


def _universal_label(token: Token, _: str) -> str:
    return token.dep_.partition(":")[0].lower()


def _has_sentences(doc: Doc) -> bool:
    return doc.has_annotation("SENT_START")


def _count_sentences(doc: Doc) -> int:
    return int((doc.to_array("SENT_START") == 1).sum())
