"""Weighing the evidence: each phrase's idiomaticity, and its type."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.idioms.candidates import LEAST_PLAIN_USES, NAME_SHARE, Candidates
from spacy_deepnl.idioms.collocations import Phrase
from spacy_deepnl.idioms.findings import COLLOCATION, IDIOM, REGULAR, UNGRAMMATICAL
from spacy_deepnl.idioms.ngrams import pad
from spacy_deepnl.idioms.settings import IdiomSettings
from spacy_deepnl.idioms.similarity import Similarities, measure_similarities
from spacy_deepnl.idioms.text import Numbers
from spacy_deepnl.idioms.variants import Variants, find_variants
from spacy_deepnl.vectors.keyed import KeyedTable

Flags = NDArray[np.bool_]

# For standard deviations over the corpus's collocations. Association alone tells
# nothing, but words that mostly occur together look alike for that reason.
SIMILARITY_WEIGHT, VARIANTS_WEIGHT, ASSOCIATION_WEIGHT = 0.9, 0.1, 0.3
MODIFIER_SHARE = 0.65  # of the similarity; the head has the rest
# Writers put a figure of speech in quotation marks, and make titles of it.
QUOTED_WEIGHT, TITLE_WEIGHT = 0.3, 0.3
QUOTED_PRIOR = 0.2  # added to both the count and the expected count
SLOPE, MIDPOINT = 2.0, 0.7
IDIOM_FROM = 0.5
# A phrase or a word that is seen so often gets half the trust.
DOUBTED_PHRASE, DOUBTED_WORD = 1.5, 15.0
PLAIN_SHARE = 0.05  # with fewer uses in lower case, a phrase fades into a name


def judge(
    candidates: Candidates,
    vectors: KeyedTable,
    collocations: Mapping[Phrase, float],
    settings: IdiomSettings,
) -> tuple[dict[str, NDArray[Any]], Variants]:
    """The columns of the findings, and the variants that were tried."""
    text, counts, size = candidates.text, candidates.counts, len(candidates)
    row_of, names = vectors.rows, text.words + candidates.names
    rows = np.array([row_of.get(name.lower(), -1) for name in names], "int32")
    word_rows = rows[: len(text.words)]
    word_rows[~text.is_word] = -1
    function_words = candidates.grammar.function_words
    is_content = text.is_word & [word not in function_words for word in text.words]
    has_meaning = np.append(is_content & (word_rows >= 0), False)
    phrases = pad(candidates.phrases)
    parts = phrases * has_meaning[phrases]
    near = measure_similarities(candidates, vectors.data, rows, parts)
    variants, log_probability = find_variants(
        text, phrases, vectors.data, word_rows, has_meaning, settings.neighbours
    )
    seen, tried, variant_count = (
        variants.total(values, size)
        for values in (variants.count > 0, variants.count >= 0, variants.count)
    )
    lengths, word_counts = (
        np.count_nonzero(phrases, axis=1),
        np.append(text.counts, 0)[phrases],
    )
    by_chance = (
        word_counts[:, 0] * word_counts[np.arange(size), lengths - 1] / text.total
    )
    association = counts / np.where(counts > 0, by_chance, 1).clip(1e-30)
    is_broken = candidates.is_broken
    is_typical = ~candidates.is_name & ~is_broken & (counts > 0)

    evidence = _evidence(near, seen, tried, association, is_typical)
    evidence *= _trust(candidates.judged_counts, DOUBTED_PHRASE)
    evidence += _typography(candidates, is_typical)  # which allows for few uses itself
    # A word that is hardly used outside the phrase has no meaning to differ from. One
    # that the corpus lacks is such a word.
    rarest = np.where(np.append(is_content, True)[phrases], word_counts, text.total)
    free = np.maximum(rarest.min(axis=1) - counts, 0)
    evidence *= _trust(free, DOUBTED_WORD)
    idiomaticity = _plainness(candidates) / (1 + np.exp(-SLOPE * (evidence - MIDPOINT)))
    # A phrase that the user lists is meant as a whole: "blind eye".
    idiomaticity[(is_broken & ~candidates.is_given) | (lengths < 2)] = 0

    verdicts = variants.verdicts(counts, settings.lm_threshold)
    is_regular = (variant_count >= counts) & ~candidates.is_name
    kinds = np.select(
        [idiomaticity >= IDIOM_FROM, is_broken, is_regular],
        [IDIOM, UNGRAMMATICAL, REGULAR],
        COLLOCATION,
    )
    scores = map(
        collocations.get, candidates.phrases, association.tolist(), strict=True
    )
    return {
        "type": kinds.astype("int8"),
        "idiomaticity": idiomaticity,
        "count": counts.round().astype("int64"),
        "verdict": np.where(is_broken, UNGRAMMATICAL, verdicts).astype("int8"),
        "collocation_score": np.array(list(scores)),
        "name_share": candidates.name_shares,
        "quoted_share": candidates.quoted_shares,
        **{f"{name}_similarity": values for name, values in near._asdict().items()},
        "log_probability": log_probability,
        "variants_seen": seen.astype("int32"),
        "variant_count": variant_count.astype("int64"),
        "variant_log_probability": variants.best_log_probability(size),
    }, variants


def _evidence(
    near: Similarities,
    seen: Numbers,
    tried: Numbers,
    association: Numbers,
    is_typical: Flags,
) -> Numbers:
    """For being an idiom. 0 is usual for a collocation."""

    def scaled(values: Numbers, is_known: Flags) -> Numbers:
        sample = values[is_typical & is_known]
        if len(sample) < 2 or sample.std() < 1e-6:
            return np.zeros(len(values))
        return np.where(is_known, (values - sample.mean()) / sample.std(), 0)

    modifier, head = (scaled(x, ~np.isnan(x)) for x in (near.modifier, near.head))
    similarity = MODIFIER_SHARE * modifier + (1 - MODIFIER_SHARE) * head
    return (
        ASSOCIATION_WEIGHT * scaled(np.log(association + 1e-9), association > 0)
        - VARIANTS_WEIGHT * scaled(np.log1p(20 * seen / tried.clip(1)), tried > 0)
        - SIMILARITY_WEIGHT * scaled(similarity, similarity != 0)
    )


def _typography(candidates: Candidates, is_typical: Flags) -> Numbers:
    """More evidence, which is 0 in a corpus with no quotation marks or capitals."""
    if not is_typical.any():
        return np.zeros(len(candidates))
    expected = candidates.judged_counts * candidates.quoted_shares[is_typical].mean()
    quoted = candidates.judged_counts * candidates.quoted_shares
    surprise = np.log((quoted + QUOTED_PRIOR) / (expected + QUOTED_PRIOR))
    is_title = candidates.is_given | ~candidates.is_name
    titled = np.sqrt(np.minimum(candidates.name_shares, NAME_SHARE)) * is_title
    return QUOTED_WEIGHT * surprise + TITLE_WEIGHT * (
        titled - titled[is_typical].mean()
    )


def _trust(counts: Numbers, doubted: float) -> Numbers:
    return (counts + 1) / (counts + 1 + doubted)


def _plainness(candidates: Candidates) -> Numbers:
    """From 0 for a name to 1. A listed phrase of common words is no name, even if the
    corpus has it only as a title."""
    shares = 1 - candidates.name_shares
    has_enough = (shares * candidates.counts).round() >= LEAST_PLAIN_USES
    plainness = np.minimum(shares / np.where(has_enough, PLAIN_SHARE, 1), 1)
    return np.where(candidates.is_given & ~candidates.has_proper_word, 1.0, plainness)
