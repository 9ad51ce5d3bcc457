"""A trigram language model, for a set of phrases that is known beforehand."""

import numpy as np

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.ngrams import NgramIndex
from spacy_deepnl.idioms.text import Numbers, Text

# How many counts the shorter history is worth, for bigrams and for trigrams.
PRIORS = (100.0, 10.0)


def count_and_score(text: Text, phrases: Ids) -> tuple[Numbers, Numbers]:
    """Each padded phrase's count, and the mean log10 probability of its words after
    the first. A word that the corpus lacks has the number `len(text.words)`.

        P(w | h) = (count(h w) + prior · P(w | shorter h)) / (count(h) + prior)

    This smoothing (MacKay and Peto, 1995) needs no count but those of the phrases' own
    n-grams, so one pass serves, and memory does not grow with the corpus.
    """
    index = NgramIndex()
    wholes = index.add(phrases)
    starts = range(phrases.shape[1] - 1)
    bigrams = [index.add(phrases[:, i : i + 2]) for i in starts]
    trigrams = [index.add(phrases[:, i : i + 3]) for i in starts[:-1]]
    counts, unigrams = index.count(text), np.append(text.counts, 0)
    total = np.zeros(len(phrases))
    for i in starts:
        history, word = phrases[:, i], phrases[:, i + 1]
        chance = (unigrams[word] + 1) / (text.total + len(unigrams))
        chance = (counts[bigrams[i]] + PRIORS[0] * chance) / (
            unigrams[history] + PRIORS[0]
        )
        if i:
            seen = counts[trigrams[i - 1]] + PRIORS[1] * chance
            chance = seen / (counts[bigrams[i - 1]] + PRIORS[1])
        total += np.log10(chance, where=word > 0, out=np.zeros(len(chance)))
    return counts[wholes], total / np.maximum(np.count_nonzero(phrases, axis=1) - 1, 1)
