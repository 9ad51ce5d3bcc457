"""`deepnl evaluate` for morphs: precision at k, from pairs of morph and target."""

import logging
from collections import defaultdict
from typing import Any

from spacy.language import Language

from spacy_deepnl.corpus.name_lists import read_pairs
from spacy_deepnl.corpus.names import fold
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.scoring import Row
lazy from spacy_deepnl.workflows.morphs import find_resolver

logger = logging.getLogger(__name__)

DEPTHS = (1, 5, 10, 20)


def score_morphs(nlp: Language, test: Any, encoding: str) -> list[Row]:
    """Each morph counts once, and any of its targets is right.

    One that cannot be ranked counts as wrong.
    """
    resolver = find_resolver(nlp)
    if resolver is None:
        raise InputError(
            "the pairs need a morph resolver, and the pipeline has none; "
            "name a folder that `deepnl morphs` wrote"
        )
    gold = defaultdict(set)
    for morph, target in read_pairs(test, encoding):
        gold[" ".join(morph.split())].add(fold(" ".join(target.split())))
    hits, accepted = [], []
    for morph, targets in gold.items():
        try:
            ranked = resolver.rank(morph, max(DEPTHS))
        except InputError as error:
            logger.warning("Counted as wrong: %s.", error)
            continue
        hits.append([fold(target) in targets for target, _ in ranked])
        if resolver.resolve(morph):
            accepted.append(hits[-1][0])
    counts = {
        **{
            f"precision_at_{k}": (sum(any(hit[:k]) for hit in hits), len(gold))
            for k in DEPTHS
        },
        "accepted": (len(accepted), len(gold)),
        "right_of_accepted": (sum(accepted), len(accepted)),
    }
    return [
        {
            "task": "morphs",
            "label": None,
            "metric": metric,
            "score": correct / support if support else None,
            "correct": correct,
            "support": support,
        }
        for metric, (correct, support) in counts.items()
    ]
