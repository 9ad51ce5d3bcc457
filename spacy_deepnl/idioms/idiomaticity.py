"""A graded score of how little a phrase's meaning follows from its words'."""

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.candidates import Candidates
from spacy_deepnl.idioms.text import Numbers
from spacy_deepnl.kernels import add_contexts, padded_table
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.terms import BOUNDARY
from spacy_deepnl.vectors.training import Floats

CONTEXT_WINDOW = 10
COMMON_SHARE = 1e-4  # a word this frequent has half its weight in a context
CENTRE_WORDS = 20_000

# For each signal, in standard deviations over the corpus's collocations.
WEIGHTS = {
    "vector_similarity": -0.4,
    "context_similarity": -0.5,
    "variants_seen": -0.2,
    "association": 0.15,
}
SLOPE, MIDPOINT = 2.0, 1.5
# A phrase or word that is seen so often gets half the trust.
DOUBTED_PHRASE, DOUBTED_WORD = 2.0, 30.0
PLAIN_SHARE = 0.2  # with fewer uses in lower case, a phrase fades into a name


def similarities(
    candidates: Candidates, table: Floats, rows: Ids, parts: Ids
) -> tuple[Numbers, Numbers]:
    """Two cosines with the sum of each phrase's words: of the phrase's own vector, and
    of the mean of the words around its uses. Either is NaN for want of data.

    rows: The row of `table`, or -1, for each word and then for each phrase.
    parts: Each phrase's content words as rows of `table`, padded with -1.
    """
    text = candidates.text
    word_rows, own_rows = rows[: len(text.words)].copy(), rows[len(text.words) :]
    word_rows[0] = BOUNDARY
    shares = np.zeros(len(table))
    shares[word_rows[word_rows >= 0]] = text.counts[word_rows >= 0] / text.total
    weights = (COMMON_SHARE / (COMMON_SHARE + shares)).astype("float32")
    # Skip-gram vectors share a direction, which says only how rare a word is.
    centred = table - table[:CENTRE_WORDS].mean(axis=0)
    own = np.append(centred, np.zeros_like(centred[:1]), axis=0)[own_rows]
    by_vector = _cosines(own, centred, parts)

    centred = table - ((shares * weights) @ table / max(shares @ weights, 1e-30)).astype("f")
    dim = table.shape[1]
    padded, sums = padded_table(len(table), dim), padded_table(len(candidates), dim)
    padded[:, :dim] = centred * weights[:, None]
    for words, uses in candidates.uses():
        places = np.stack(uses, axis=1).astype("int32")
        add_contexts(padded, word_rows[words], places, CONTEXT_WINDOW, sums)
    return by_vector, _cosines(sums[:, :dim], centred, parts)


def _cosines(phrases: Floats, table: Floats, parts: Ids) -> Numbers:
    units = np.append(unit_rows(table), np.zeros_like(table[:1]), axis=0)
    composed = sum((units[column] for column in parts.T), np.zeros_like(phrases))
    cosines = np.einsum("ij,ij->i", unit_rows(phrases), unit_rows(composed))
    return np.where(cosines != 0, cosines.astype("float64"), np.nan)


def idiomaticity(
    signals: dict[str, Numbers],
    is_typical: NDArray[np.bool_],
    counts: Numbers,
    free_counts: Numbers,
    name_shares: Numbers,
) -> Numbers:
    """From 0 to 1.

    is_typical: The phrases that set the signals' scale.
    free_counts: How often each phrase's rarest word is used outside it. A word that is
        not has no meaning of its own to differ from.
    """
    scaled = {name: _standardised(signals[name], is_typical) for name in WEIGHTS}
    vector = scaled["vector_similarity"]
    scaled["vector_similarity"] = np.where(
        np.isnan(vector), scaled["context_similarity"], vector
    )
    total = sum(w * np.nan_to_num(scaled[name]) for name, w in WEIGHTS.items())
    trust = (counts + 1) / (counts + 1 + DOUBTED_PHRASE)
    trust *= (free_counts + 1) / (free_counts + 1 + DOUBTED_WORD)
    score = 1 / (1 + np.exp(-SLOPE * (trust * total - MIDPOINT)))
    return score * np.minimum((1 - name_shares) / PLAIN_SHARE, 1)


def _standardised(values: Numbers, is_typical: NDArray[np.bool_]) -> Numbers:
    sample = values[is_typical & ~np.isnan(values)]
    if len(sample) < 2 or sample.std() < 1e-6:
        return np.zeros(len(values))
    return (values - sample.mean()) / sample.std()
