"""How near each phrase's meaning lies to its words', measured in several ways."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.candidates import Candidates
from spacy_deepnl.idioms.ngrams import Indices
from spacy_deepnl.idioms.text import Numbers
from spacy_deepnl.kernels import add_contexts, padded_table
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.terms import BOUNDARY
from spacy_deepnl.vectors.training import Floats

# A wide context shows what a phrase is about; a narrow one, what kind of thing it is.
WIDE_WINDOW, NARROW_WINDOW = 20, 3
COMMON_SHARE = 1e-4  # a word this frequent has half its weight in a context
CENTRE_ROWS = 20_000
PHRASES_PER_DIMENSION = 20  # with fewer, a learned composition would only recite them


class Similarities(NamedTuple):
    """Cosines, or NaN for want of data."""

    vector: Numbers  # of the phrase's own vector and the sum of its words'
    context: Numbers  # of the mean of the words around its uses, and that sum
    composed: Numbers  # of both, and what its words make in the corpus's other phrases
    modifier: Numbers  # of its wide context, and its words but the head
    head: Numbers  # of its vector and narrow context, and its head


def measure_similarities(
    candidates: Candidates, table: Floats, rows: Ids, parts: Ids
) -> Similarities:
    """rows: The row of `table`, or -1, for each word and then for each phrase.
    parts: Each phrase's content words that have a row, with zeros in the other places.
    """
    first_phrase = len(candidates.text.words)
    # Skip-gram vectors share a direction, which says only how rare a word is. The last
    # row is for all that have none.
    units = np.pad(
        unit_rows(table - table[:CENTRE_ROWS].mean(axis=0)), ((0, 1), (0, 0))
    )
    own = units[rows[first_phrase:]]
    wide, narrow = _contexts(candidates, table, rows[:first_phrase].copy())
    words, places = np.unique(parts, return_inverse=True)
    lemmas, places = (
        _with_plurals(candidates, units, rows, words),
        places.reshape(parts.shape),
    )
    summed = sum((lemmas[column] for column in places.T), np.zeros_like(own))
    has_part, each = parts > 0, np.arange(len(parts))
    ends = has_part.argmax(axis=1), -1 - has_part[:, ::-1].argmax(axis=1)
    halves = np.hstack([lemmas[places[each, end]] for end in ends])
    composed = _cosines(own + wide, _composed(halves, own))
    heads = modifiers = summed
    if candidates.grammar.is_english:
        heads = lemmas[places[each, _head_places(candidates, has_part)]]
        has_others = has_part.sum(axis=1, keepdims=True) > 1
        modifiers = summed - heads * has_others
    return Similarities(
        _cosines(own, summed),
        _cosines(wide, summed),
        composed,
        _cosines(wide, modifiers),
        _cosines(own + narrow, heads),
    )


def _head_places(candidates: Candidates, has_part: NDArray[np.bool_]) -> Indices:
    """The last content word up to each phrase's head, or else its first."""
    names, grammar = [*candidates.text.words, ""], candidates.grammar
    heads = [grammar.head([names[i] for i in phrase]) for phrase in candidates.phrases]
    reached = has_part & (np.arange(has_part.shape[1]) <= np.array(heads)[:, None])
    last = has_part.shape[1] - 1 - reached[:, ::-1].argmax(axis=1)
    return np.where(reached.any(axis=1), last, has_part.argmax(axis=1))


def _contexts(candidates: Candidates, table: Floats, rows: Ids) -> list[Floats]:
    """The wide and the narrow. Unlike a trained vector, they settle in a few uses."""
    text, dim = candidates.text, table.shape[1]
    rows[0] = BOUNDARY
    shares = np.zeros(len(table))
    shares[rows[rows >= 0]] = text.counts[rows >= 0] / text.total
    weights = (COMMON_SHARE / (COMMON_SHARE + shares)).astype("float32")
    mass = (shares * weights).astype("float32")
    padded = padded_table(len(table), dim)
    sums = {w: padded_table(len(candidates), dim) for w in (WIDE_WINDOW, NARROW_WINDOW)}
    padded[:, :dim] = (table - mass @ table / max(mass.sum(), 1e-30)) * weights[:, None]
    for words, uses in candidates.uses():
        places = np.stack(uses, axis=1).astype("int32")
        for window, total in sums.items():
            add_contexts(padded, rows[words], places, window, total)
    return [unit_rows(total[:, :dim]) for total in sums.values()]


def _with_plurals(
    candidates: Candidates, units: Floats, rows: Ids, words: Ids
) -> Floats:
    """A noun's two forms give a steadier vector than either does."""
    text = candidates.text
    pooled = np.zeros((len(words), units.shape[1]), "float32")
    for vector, word in zip(pooled, words.tolist(), strict=True):
        name = text.words[word]
        for form in (name, *candidates.grammar.plurals(name)):
            if number := text.numbers.get(form):
                vector += units[rows[number]] * text.counts[number] ** 0.5
    return unit_rows(pooled)


def _composed(halves: Floats, own: Floats) -> Floats:
    """Ridge regression from a phrase's first and last content word to its vector."""
    known = own.any(axis=1)
    if known.sum() < PHRASES_PER_DIMENSION * halves.shape[1]:
        return np.zeros_like(own)
    inputs = halves[known]
    gram = inputs.T @ inputs + np.eye(halves.shape[1], dtype="float32")
    return halves @ np.linalg.solve(gram, inputs.T @ own[known])


def _cosines(left: Floats, right: Floats) -> Numbers:
    cosines = np.einsum("ij,ij->i", unit_rows(left), unit_rows(right))
    return np.where(cosines != 0, cosines.astype("float64"), np.nan)
