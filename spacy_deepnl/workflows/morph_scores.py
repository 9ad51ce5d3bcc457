"""`deepnl evaluate` for morphs: precision at k, from pairs of morph and target."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_config, load_meta

from spacy_deepnl.corpus.name_lists import PAIR_HEADER, has_pair_header, read_pairs
from spacy_deepnl.corpus.names import fold
from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.corpus.tables import HEADER_SEARCH_LINES
from spacy_deepnl.files import InputError, read_lines
from spacy_deepnl.workflows.pipelines import load_pipeline
from spacy_deepnl.workflows.scoring import Row
lazy from spacy_deepnl.workflows.morphs import find_resolver

logger = logging.getLogger(__name__)

DEPTHS = (1, 5, 10, 20)


def is_morph_test(pipeline: object, items: list[Any], encoding: str) -> bool:
    """By its header; or for any table of two columns, if nothing else can be scored."""
    match items[:1]:
        case [Mapping() as fields]:
            return set(PAIR_HEADER) <= {str(name).lower() for name in fields}
        case [[str(), str()]]:
            return True
        case [str() | os.PathLike() as path] if os.path.isfile(path):
            if format_suffix(path) == ".spacy":
                return False
            lines: Any = read_lines(path, encoding)
            with closing(lines):
                head = list(islice(lines, HEADER_SEARCH_LINES))
            return has_pair_header(head) or _only_resolves_morphs(pipeline)
    return False


def _only_resolves_morphs(pipeline: object) -> bool:
    if isinstance(pipeline, Language):
        config, has_vectors = pipeline.config, bool(pipeline.vocab.vectors.size)
    elif isinstance(pipeline, str | Path) and Path(pipeline, "meta.json").is_file():
        config = load_config(Path(pipeline, "config.cfg"))
        has_vectors = load_meta(Path(pipeline, "meta.json"))["vectors"]["vectors"]
    else:
        return False
    factories = {settings.get("factory") for settings in config["components"].values()}
    return factories == {"deepnl_morph_resolver"} and not has_vectors


def score_morphs(pipeline: Any, test: Any, encoding: str) -> list[Row]:
    """Each morph counts once, and any of its targets is right.

    One that cannot be ranked counts as wrong.
    """
    resolver = find_resolver(load_pipeline(pipeline))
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
