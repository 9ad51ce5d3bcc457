"""From a corpus to its collocations, their vectors, and a verdict on each."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.idioms import english
from spacy_deepnl.idioms.candidates import Candidates
from spacy_deepnl.idioms.collocations import find_collocations
from spacy_deepnl.idioms.findings import Findings
from spacy_deepnl.idioms.ngrams import Indices
from spacy_deepnl.idioms.patterns import Grammar
from spacy_deepnl.idioms.settings import ENOUGH_TOKENS, IdiomSettings
from spacy_deepnl.idioms.text import Text, fold
from spacy_deepnl.idioms.units import choose_units
from spacy_deepnl.idioms.variants import Variants
from spacy_deepnl.idioms.verdicts import judge
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import learn_vectors
from spacy_deepnl.vectors.settings import Settings

logger = logging.getLogger(__name__)

# A wide window over rare words sees a phrase's topic, which is what an idiom changes.
WINDOW, SAMPLE = 8, 1e-4
COMMONEST_WORDS = 25  # outside English, the stop words among these are the connectors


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
    passes = settings.passes_for(tokens)
    collocations = find_collocations(text, passes, connectors)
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
    columns, variants = judge(candidates, vectors, collocations, settings)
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
    units = choose_units(candidates, collocations, columns, passes[-1])
    return Discovery(findings, units, vectors)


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
