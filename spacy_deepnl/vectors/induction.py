"""Inducing the senses of frequent words, by clustering the contexts of each."""

from collections import Counter
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.models.contexts import BOUNDARY, ContextEncoder, Floats
from spacy_deepnl.models.inventory import Inventory, Senses
from spacy_deepnl.vectors.clusters import k_means
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.senses import Plan

USES = 200  # of a word, about
BACKGROUND_USES = 2000
ITERATIONS = 8
LEAST_SHARE = 0.05
ALIKE = 0.4  # the cosine from which two clusters are one sense
GLOSSARY_WORDS = 20_000
# Of the corpus. A stop word above it is like "the", and one below may be like "mine".
GRAMMAR_SHARE = 0.003


def induce_senses(
    corpus: TokenCorpus,
    encoder: ContextEncoder,
    plan: Plan,
    stop_words: Container[str],
    report: Report,
) -> Inventory:
    names = corpus.words
    if not plan.settings.keep_case:
        names = list(map(str.lower, names))
    rows = encoder.lexicon.find_words(corpus.words)
    rows[0] = BOUNDARY
    counts: Counter[str] = Counter()
    for name, row, count in zip(
        names, rows.tolist(), corpus.counts.tolist(), strict=True
    ):
        if row >= 0 and any(map(str.isalpha, name)):
            counts[name] += count
    ranked = [word for word, _ in counts.most_common()]
    glossary = [word for word in ranked if word.lower() not in stop_words]
    most = GRAMMAR_SHARE * counts.total()
    words = [
        word
        for word in ranked
        if counts[word] >= plan.sense_min_count
        and (counts[word] < most or word.lower() not in stop_words)
    ]

    ids, reach = corpus.ids.read(), len(encoder.decay) - 1
    offsets = np.arange(-reach, reach + 1)

    def contexts_at(positions: NDArray[np.int64]) -> Floats:
        # The corpus ends in a boundary, which -1 reaches too.
        text = rows[ids[(positions[:, None] + offsets).clip(-1, len(ids) - 1)]].ravel()
        centres = np.arange(reach, len(text), len(offsets))
        return encoder.encode_rows(text, centres, 1)[:, encoder.dim :]

    seed = plan.settings.seed
    anywhere = np.random.default_rng(seed).integers(len(ids), size=BACKGROUND_USES)
    background = contexts_at(anywhere)
    mean = background.sum(axis=0) / max(int(background.any(axis=1).sum()), 1)
    parts = []
    for word, positions in zip(
        words, _sample_uses(corpus, names, words, seed), strict=True
    ):
        contexts = contexts_at(positions)
        parts.append(cluster_contexts(word, contexts, mean, plan.most_senses, seed))
        report(len(parts), len(words))
    sizes = [len(part.names) for part in parts]
    senses = Senses.join(parts, encoder.dim)
    return Inventory(words, sizes, senses, glossary[:GLOSSARY_WORDS])


def _sample_uses(
    corpus: TokenCorpus, names: list[str], words: list[str], seed: int
) -> list[NDArray[np.int64]]:
    """For each of `words`, some of its positions, from all over the corpus."""
    numbers = {word: number for number, word in enumerate(words)}
    owners = np.array([numbers.get(name, len(words)) for name in names], "int32")
    chances = USES / np.bincount(owners, corpus.counts, len(words) + 1).clip(1)
    chances[-1] = 0
    chances = chances[owners]
    rng, start = np.random.default_rng(seed), 0
    positions, found = [], []
    for block in corpus.ids.blocks():
        (drawn,) = np.nonzero(rng.random(len(block)) < chances[block])
        positions.append(start + drawn)
        found.append(owners[block[drawn]])
        start += len(block)
    owner = np.concatenate(found)
    ordered = np.concatenate(positions)[owner.argsort(kind="stable")]
    return np.split(ordered, np.bincount(owner, minlength=len(words)).cumsum())[:-1]


def cluster_contexts(
    word: str, contexts: Floats, mean: Floats, most: int, seed: int
) -> Senses:
    """Spherical k-means, whose small or similar clusters are then merged.

    The senses are named word#1, word#2 and so on, from the most frequent.

    mean: The whole corpus's mean context, which makes no two clusters similar.
    """
    if contexts.any():  # a word alone on its line shows no sense
        contexts = contexts[contexts.any(axis=1)]
    k = min(most, len(contexts))
    labels, _ = k_means(contexts, k, seed=seed, iterations=ITERATIONS)
    members = np.eye(max(labels) + 1, dtype="float32")[labels].T
    sums, shares = members @ contexts, members.mean(axis=1)
    while len(sums) > 1:
        units = unit_rows(sums / (len(contexts) * shares[:, None]) - mean)
        cosines = units @ units.T
        np.fill_diagonal(cosines, -np.inf)
        merged = cosines.max(axis=1).argmax()
        if shares.min() < LEAST_SHARE:
            merged = shares.argmin()
        elif cosines.max() < ALIKE:
            break
        target = cosines[merged].argmax()
        sums[target] += sums[merged]
        shares[target] += shares[merged]
        sums, shares = np.delete(sums, merged, 0), np.delete(shares, merged)
    order = np.argsort(-shares, kind="stable")
    names = [f"{word}#{number}" for number in range(1, len(order) + 1)]
    return Senses(names, unit_rows(sums[order]), np.zeros_like(shares), shares[order])
