"""`deepnl evaluate --task senses`: scores on labelled uses of words, and on pairs."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Token
lazy from scipy.stats import mannwhitneyu, spearmanr

from spacy_deepnl.corpus.uses import (
    LabelledUse,
    RatedPair,
    read_sense_test,
)
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.senses import SenseTagger
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.workflows.labels import LabelMap, parse_label_map
from spacy_deepnl.workflows.scoring import Row

logger = logging.getLogger(__name__)


def score_senses(
    nlp: Language, source: Any, labels: LabelMap, **reading: Any
) -> list[Row]:
    """A row for each file. reading: The options of `read_sense_test`."""
    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, SenseTagger)]
    if not pipes:
        raise InputError(
            "the pipeline has no deepnl_senses; make one with `deepnl vectors "
            "--method senses`"
        )
    items = read_sense_test(source, nlp.make_doc, **reading)
    renames, rows = parse_label_map(labels), []
    for (path, kind), group in groupby(items, lambda item: (item[0], type(item[1]))):
        tests: Any = (test for _, test in group)
        if kind is LabelledUse:
            metric, value, covered = _score_uses(pipes[-1], tests, renames)
        elif renames:
            raise InputError("--labels renames senses, and pairs have none", path)
        else:
            metric, value, covered = _score_pairs(pipes[-1], tests)
        rows.append(
            {
                "task": "senses",
                "file": os.fspath(path),
                "label": None,
                "metric": metric,
                "score": value,
                "coverage": sum(covered) / len(covered),
                "covered": sum(covered),
                "support": len(covered),
            }
        )
    if not rows:
        raise InputError("found no rows to score; check the file")
    return rows


Score = tuple[str, float | None, list[bool]]  # the metric, its value, what is covered


def _score_uses(
    pipe: SenseTagger, uses: Iterable[LabelledUse], renames: dict[str, str]
) -> Score:
    """A use is covered if its label is one of its word's senses. Others are wrong."""
    right, covered = 0, []
    unknown: Counter[str] = Counter()
    for token, label in uses:
        names = pipe.tables.inventory.senses_of(token.text).names
        sense = renames.get(label, label)
        if sense not in names:
            sense = next((n for n in names if n.casefold() == sense.casefold()), sense)
        right += pipe.predict([token.doc])[0].senses[token.i] == sense
        covered.append(sense in names)
        if sense not in names:
            unknown[f"{sense!r} of {token.text!r}"] += 1
    listed = ", ".join(name for name, _ in unknown.most_common(5))
    if not any(covered):
        raise InputError(
            f"no label is the name of a sense of its word ({listed}); teach those "
            "senses with add_senses, rename them with --labels, or score pairs of "
            "uses, in the fields text1 and text2"
        )
    if unknown:
        logger.warning(
            "%d rows count as wrong, since their labels name no sense of their word: "
            "%s. Teach those senses, or rename them with --labels.",
            unknown.total(),
            listed,
        )
    return "accuracy", right / len(covered), covered


def _score_pairs(pipe: SenseTagger, pairs: Iterable[RatedPair]) -> Score:
    """A pair is covered if both words have vectors. Others count by their contexts."""
    ratings, cosines, covered = [], [], []
    for first, second, rating in pairs:
        vectors = np.stack([_vector(pipe, first), _vector(pipe, second)])
        ratings.append(rating)
        cosines.append(float(np.dot(*unit_rows(vectors))))
        covered.append(bool(np.hsplit(vectors, 2)[0].any(axis=1).all()))
    if set(ratings) == {0, 1}:
        same, others = (np.compress(np.equal(ratings, r), cosines) for r in (1, 0))
        wins = mannwhitneyu(same, others, method="asymptotic").statistic
        return "auc", float(wins / len(same) / len(others)), covered
    is_defined = len(set(ratings)) > 1 and len(set(cosines)) > 1
    value = float(spearmanr(ratings, cosines)[0]) if is_defined else None
    return "spearman", value, covered


def _vector(pipe: SenseTagger, token: Token) -> Any:
    return pipe.predict([token.doc])[0].vectors(token.i, token.i + 1)[0]
