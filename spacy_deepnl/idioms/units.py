"""Choosing the collocations that are units of a query, and what each is worth."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from spacy_deepnl.idioms.candidates import Candidates
from spacy_deepnl.idioms.collocations import Pass, Phrase
from spacy_deepnl.idioms.findings import REGULAR, UNGRAMMATICAL
from spacy_deepnl.idioms.queries import is_query_log, whole_queries
from spacy_deepnl.idioms.settings import ENOUGH_TOKENS
from spacy_deepnl.idioms.text import Numbers, Text

LEAST_NAMES = 0.01  # of the phrases, in a corpus that has capitals

# Log odds that a collocation is a unit, as "credit card" is and "good reason" is not.
BIAS = -1.55
IDIOMATICITY_WEIGHT, TITLE_WEIGHT = 1.4, 1.1
FIXED_WEIGHT = 2.3  # for its share of the uses of itself and its variants
BOUND_WEIGHT = 0.3  # for the log of its share of its first word's uses
COMMON_WEIGHT, COMMON = 0.25, (1, 8)  # for the log of its uses in a million tokens
PHRASAL_WEIGHT, LONG_WEIGHT, WEAK_EDGE_WEIGHT = 1.4, -0.7, -1.1


def choose_units(
    candidates: Candidates,
    collocations: Mapping[Phrase, float],
    columns: Mapping[str, Any],
    settings: Pass,
) -> dict[str, float]:
    """A collocation is worth the log score of its outer words, so "new york hotels"
    gives way to "new york". A name's worth grows with its length: "new york times"."""
    text, grammar = candidates.text, candidates.grammar
    is_log = is_query_log(text)
    queries = whole_queries(text, collocations, settings) if is_log else {}
    # Without capitals, "new jersey" looks like a regular variant of "new york".
    is_cased = candidates.is_name.mean() > LEAST_NAMES
    is_whole = ~np.isin(columns["type"], [UNGRAMMATICAL, *[REGULAR] * int(is_cased)])
    is_judged = is_cased and not is_log and text.total >= ENOUGH_TOKENS
    odds = _log_odds(candidates, columns).tolist()
    common = np.log(np.clip(1e6 * candidates.counts / text.total, *COMMON)).tolist()
    units = {}
    for phrase, owner in candidates.owners.items():
        words = [text.words[i] for i in phrase if i < len(text.words)]
        is_phrasal = grammar.is_phrasal_verb(words)
        # Each tense of a phrasal verb is a unit, though only some are collocations.
        is_found = is_phrasal and candidates.phrases[owner] in collocations
        if not (is_whole[owner] and (is_found or phrase in collocations)):
            continue
        worth = _worth(phrase, candidates.counts[owner], text)
        is_weak = grammar.has_weak_edge(words)
        shape = (
            (PHRASAL_WEIGHT if is_phrasal else COMMON_WEIGHT * common[owner])
            + LONG_WEIGHT * (len(words) > 2)
            + WEAK_EDGE_WEIGHT * is_weak
        )
        is_unit = odds[owner] + shape > 0 if is_judged else not is_weak
        if candidates.is_name[owner]:
            units[" ".join(words)] = worth * (len(words) - 1)
        elif phrase in queries or (is_unit and grammar.stands_alone(words)):
            units[" ".join(words)] = worth
    for phrase, count in queries.items():
        if phrase not in collocations:
            units[" ".join(text.words[i] for i in phrase)] = _worth(phrase, count, text)
    return units


def _log_odds(candidates: Candidates, columns: Mapping[str, Any]) -> Numbers:
    counts = candidates.counts.clip(1)
    firsts = np.append(candidates.text.counts, 1)[[p[0] for p in candidates.phrases]]
    return (
        BIAS
        + IDIOMATICITY_WEIGHT * columns["idiomaticity"]
        + TITLE_WEIGHT * np.sqrt(candidates.name_shares)
        + FIXED_WEIGHT * counts / (counts + columns["variant_count"])
        + BOUND_WEIGHT * np.log(counts / firsts.clip(1))
    )


def _worth(phrase: Phrase, count: float, text: Text) -> float:
    by_chance = text.counts[phrase[0]] * text.counts[phrase[-1]] / text.total
    return math.log1p(count / by_chance)
