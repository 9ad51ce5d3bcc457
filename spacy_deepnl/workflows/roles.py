"""What training and evaluation do differently for semantic roles."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example
from thinc.api import Config

from spacy_deepnl.corpus.gold import read_gold
from spacy_deepnl.corpus.labels import SRL
from spacy_deepnl.pipeline.role_scores import (
    count_from_gold_predicates,
    count_predicted,
)
from spacy_deepnl.pipeline.srl import RoleLabeller
from spacy_deepnl.workflows.earlier import rename_component
from spacy_deepnl.workflows.tasks import get_task

logger = logging.getLogger(__name__)

_SAMPLE_DOCS = 100


def fit_config_to_data(
    config: Config, source: Iterable[Any], base: Language, **options: Any
) -> None:
    """With no parser in the base and no trees to train one on, do without a parse."""
    *earlier, own = config["nlp"]["pipeline"]
    if not earlier:
        return
    sample = islice(read_gold(source, base, task=SRL, **options), _SAMPLE_DOCS)
    if any(doc.has_annotation("DEP") for doc in sample):
        return
    logger.warning(
        "The data has no parse trees, so roles are learned from the words alone, which "
        "is less accurate. Give --base a pipeline that has a parser, if you can."
    )
    config["components"][own]["model"]["parse"] = False
    training = config["training"]
    weights = training["score_weights"]
    training["score_weights"] = {k: w for k, w in weights.items() if k.startswith(SRL)}
    rename_component(config, earlier[0], None)
    if not any(
        "token.is_sent_start" in base.get_pipe_meta(n).assigns for n in base.pipe_names
    ):
        config["nlp"]["pipeline"].insert(0, "sentencizer")
        config["components"]["sentencizer"] = {"factory": "sentencizer", "scorer": None}


def disable_stranded_labellers(nlp: Language, examples: Sequence[Example]) -> None:
    """After a parser has learned these examples, those that would refuse its trees."""
    labels = [t.dep_ for example in examples for t in example.reference if t.dep]
    for name, pipe in nlp.pipeline:
        if isinstance(pipe, RoleLabeller) and not pipe.can_read(labels):
            nlp.disable_pipe(name)
            logger.warning(
                "The component %r does not know this parser's labels, so it is "
                "disabled. Train roles anew with `deepnl train srl --base --replace`.",
                name,
            )


def role_table(nlp: Language, examples: Sequence[Example]) -> list[dict[str, Any]]:
    """Totals, whose label is None, and then each role from the most frequent.

    Roles are those from gold predicates, as the CoNLL tasks give them.
    """
    factory = get_task(SRL).factory
    names = [n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory == factory]
    if not names:
        return []
    pipe: Any = nlp.get_pipe(names[-1])
    given = count_from_gold_predicates(examples, pipe.spans_key, pipe.find_arguments)
    found = count_predicted(examples, pipe.spans_key)
    roles = sorted(given.roles.items(), key=lambda item: (-_support(item[1]), item[0]))
    return [
        _row(None, "f1_gold_predicates", given.arguments),
        _row(None, "f1_predicted_predicates", found.arguments),
        _row(None, "predicate_f1", found.predicates),
        *(_row(role, "f1", counts) for role, counts in roles),
    ]


def _support(counts: PRFScore) -> int:
    return counts.tp + counts.fn


def _row(label: str | None, metric: str, counts: PRFScore) -> dict[str, Any]:
    return {
        "task": SRL,
        "label": label,
        "metric": metric,
        "score": counts.fscore,
        "precision": counts.precision,
        "recall": counts.recall,
        "support": _support(counts),
    }
