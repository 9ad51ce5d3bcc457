"""From a corpus to its collocations, their vectors, and a verdict on each."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.idioms import english
from spacy_deepnl.idioms.candidates import Candidates
from spacy_deepnl.idioms.collocations import Phrase, find_collocations
from spacy_deepnl.idioms.findings import (
    COLLOCATION,
    IDIOM,
    REGULAR,
    UNGRAMMATICAL,
    Findings,
)
from spacy_deepnl.idioms.idiomaticity import idiomaticity, similarities
from spacy_deepnl.idioms.ngrams import Indices, pad
from spacy_deepnl.idioms.patterns import Grammar
from spacy_deepnl.idioms.settings import ENOUGH_TOKENS, IdiomSettings
from spacy_deepnl.idioms.text import Text, fold
from spacy_deepnl.idioms.variants import Variants, find_variants
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import learn_vectors
from spacy_deepnl.vectors.settings import Settings

logger = logging.getLogger(__name__)

# A wide window over rare words sees a phrase's topic, which is what an idiom changes.
WINDOW, SAMPLE = 8, 1e-4
COMMONEST_WORDS = 25  # outside English, the stop words among these are the connectors
NAME_SHARE = 0.5


class Discovery(NamedTuple):
    findings: Findings
    units: dict[str, float]  # for the segmenter
    vectors: KeyedTable  # of words and phrases


def discover(
    corpus: TokenCorpus,
    grammar: Grammar,
    given: Mapping[str, Sequence[str]],
    settings: IdiomSettings,
    vector_settings: Settings,
    report: Report = lambda done, total, loss=None: None,
) -> Discovery:
    """given: The phrases to judge, each with its words; if none, all collocations."""
    text, tokens = Text(corpus), int(corpus.counts.sum())
    connectors = choose_connectors(text, grammar, settings.connectors)
    collocations = find_collocations(text, settings.passes_for(tokens), connectors)
    _check_size(corpus, tokens, bool(collocations or given))
    candidates = Candidates(text, list(collocations), given, grammar)
    joined = candidates.joined_corpus()
    is_large = tokens >= ENOUGH_TOKENS
    vector_settings = replace(
        vector_settings,
        window=WINDOW,
        sample=SAMPLE if is_large else Settings.sample,
        min_count=5 if is_large else 1,
    )
    vectors, _ = learn_vectors(joined, "skipgram", vector_settings, report=report)
    columns, variants = _judge(candidates, vectors, collocations, settings)
    order = np.argsort(-columns["idiomaticity"][: len(given) or None], kind="stable")
    spelled = list(given.values()) or [
        [text.words[i] for i in phrase] for phrase in candidates.phrases
    ]
    findings = Findings(
        [candidates.names[i] for i in order],
        [" ".join(spelled[i]) for i in order],
        {name: column[order] for name, column in columns.items()},
        *_evidence(variants, order, text.words),
    )
    return Discovery(findings, _units(candidates, collocations, columns), vectors)


def choose_connectors(
    text: Text, grammar: Grammar, given: Sequence[str] | None
) -> set[str]:
    if given is not None:
        return set(map(fold, given))
    if grammar.is_english:
        return set(english.CONNECTORS)
    commonest = np.argsort(-text.counts, kind="stable")[:COMMONEST_WORDS]
    return {text.words[i] for i in commonest}.intersection(grammar.function_words)


def _check_size(corpus: TokenCorpus, tokens: int, has_phrases: bool) -> None:
    if not has_phrases:
        raise InputError(
            f"the corpus is too small to judge: no phrase in its {tokens:,} tokens is "
            "frequent enough; give more text, or lower --min-count and --threshold",
            corpus.place,
        )
    if tokens < ENOUGH_TOKENS:
        logger.warning(
            "The corpus is too small to judge idioms reliably: it has %s tokens, and "
            "that takes millions. Its collocations still serve to segment queries.",
            f"{tokens:,}",
        )


def _judge(
    candidates: Candidates,
    vectors: KeyedTable,
    collocations: Mapping[Phrase, float],
    settings: IdiomSettings,
) -> tuple[dict[str, Any], Variants]:
    text, grammar, counts = candidates.text, candidates.grammar, candidates.counts
    row_of = vectors.rows
    rows = np.array([row_of.get(w.lower(), -1) for w in text.words + candidates.names], "i")
    is_word = np.array([any(map(str.isalpha, word)) for word in text.words])
    word_rows = rows[: len(is_word)]
    word_rows[~is_word] = -1
    is_content = is_word & [word not in grammar.function_words for word in text.words]
    phrases = pad(candidates.phrases)
    # A word that the corpus lacks is a content word, with no row and no count.
    is_part = np.append(is_content, True)[phrases]
    parts = np.where(is_part, np.append(word_rows, -1)[phrases], -1)
    word_counts = np.append(text.counts, 0)[phrases]
    by_vector, by_context = similarities(candidates, vectors.data, rows, parts)
    variants, log_probability = find_variants(
        text, phrases, vectors.data, word_rows, is_content, settings.neighbours
    )
    seen = variants.total(variants.count > 0, len(phrases))
    tried = np.bincount(variants.phrase, minlength=len(phrases))
    last = word_counts[np.arange(len(phrases)), np.count_nonzero(phrases, axis=1) - 1]
    score = text.total * counts / np.maximum(word_counts[:, 0] * last, 1)
    rarest = np.where(is_part, word_counts, text.total).min(axis=1)
    is_broken = candidates.is_fragment | [
        grammar.dangles([text.words[i] for i in phrase if i < len(text.words)])
        for phrase in candidates.phrases
    ]
    is_broken[: candidates.given] &= counts[: candidates.given] > 0
    is_name = candidates.name_shares > NAME_SHARE
    signals = {
        "vector_similarity": by_vector,
        "context_similarity": by_context,
        "variants_seen": np.where(tried, np.log1p(20 * seen / tried.clip(1)), np.nan),
        "association": np.log(score, where=score > 0, out=np.full(len(score), np.nan)),
    }
    if _DEBUG: _DEBUG(locals())
    graded = idiomaticity(
        signals,
        ~is_name & ~is_broken & (counts > 0),
        counts,
        np.maximum(rarest - counts, 0),
        candidates.name_shares,
    )
    graded[is_broken | (phrases[:, 1] == 0)] = 0
    verdict = np.where(
        is_broken, UNGRAMMATICAL, variants.verdicts(counts, settings.lm_threshold)
    )
    is_regular = (variants.total(variants.count, len(phrases)) >= counts) & ~is_name
    kind = np.select(
        [is_broken, graded >= settings.min_idiomaticity, is_regular],
        [UNGRAMMATICAL, IDIOM, REGULAR],
        COLLOCATION,
    )
    columns = {
        "type": kind.astype("int8"),
        "idiomaticity": graded,
        "count": counts.round().astype("int64"),
        "verdict": verdict.astype("int8"),
        "collocation_score": [
            collocations.get(phrase, whole)
            for phrase, whole in zip(candidates.phrases, score.tolist(), strict=True)
        ],
        "name_share": candidates.name_shares,
        "vector_similarity": by_vector,
        "context_similarity": by_context,
        "log_probability": log_probability,
        "variants_seen": seen.astype("int32"),
        "variant_count": variants.total(variants.count, len(phrases)).astype("int64"),
        "variant_log_probability": variants.best_log_probability(len(phrases)),
    }
    return {name: np.asarray(column) for name, column in columns.items()}, variants


_DEBUG = None


def _evidence(
    variants: Variants, order: Indices, words: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """The variants of the first phrases, which `order` ranks, in few bytes."""
    kept = Variants(*(column[variants.phrase < len(order)] for column in variants))
    used, word = np.unique(kept.word, return_inverse=True)
    columns = {
        "phrase": np.argsort(order)[kept.phrase].astype("int32"),
        "place": kept.place.astype("uint8"),
        "word": word.astype("uint16"),
        "count": kept.count.astype(np.min_scalar_type(int(kept.count.max(initial=0)))),
        "log_probability": kept.log_probability.astype("float32"),
    }
    return columns, [words[i] for i in used]


def _units(
    candidates: Candidates, collocations: Mapping[Phrase, float], columns: dict[str, Any]
) -> dict[str, float]:
    """A collocation is worth its log score, so "new york hotels" gives way to the
    stronger "new york". A name's worth grows with its length: "new york times"."""
    kinds, words = columns["type"].tolist(), candidates.text.words
    is_name = (candidates.name_shares > NAME_SHARE).tolist()
    units = {}
    for phrase, score in collocations.items():
        owner = candidates.owners[phrase]
        if kinds[owner] != UNGRAMMATICAL:
            worth = math.log1p(score) * (len(phrase) - 1 if is_name[owner] else 1)
            units[" ".join(words[i] for i in phrase)] = worth
    return units
