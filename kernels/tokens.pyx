"""Between the columns of `Doc.to_array` and the sequences that models read."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

import numpy

include "hashing.pxi"

# The columns that every token table starts with.
cdef enum:
    ORTH, IS_SPACE, SENT_START, LOWER

# The columns that follow them for entities, and spaCy's codes for the first.
cdef enum:
    ENT_IOB = 4
    ENT_TYPE, IDX, LENGTH
cdef enum:
    INSIDE = 1
    OUTSIDE, BEGIN

# Label 0 is outside any entity. The others are 1 + 4 * type + one of these.
cdef enum:
    FIRST, MIDDLE, LAST, ONLY


def find_words(const uint64_t[:, ::1] tokens, list doc_lengths):
    """Leave out white space, and cut what remains into sequences at each Doc and
    each sentence start.

    Returns the words' ORTH and row in `tokens`, and the bounds of the sequences and
    of the Docs among the words. No sequence is empty, but a Doc may be.
    """
    cdef Py_ssize_t size = tokens.shape[0], docs = len(doc_lengths)
    if tokens.shape[1] <= SENT_START or sum(doc_lengths) != size:
        raise ValueError("The token table does not fit the Docs")
    orth_array = numpy.empty(size, "uint64")
    numbers = numpy.empty(2 * size + docs + 2, "int32")
    cdef uint64_t[::1] orths = orth_array
    cdef int32_t[::1] out = numbers
    cdef Py_ssize_t bounds = size, doc_bounds = 2 * size + 1
    cdef Py_ssize_t d, t = 0, stop, words = 0, sequences = 0
    cdef bint starts
    for d in range(docs):
        out[doc_bounds + d] = words
        starts = True
        stop = min(t + <Py_ssize_t>doc_lengths[d], size)
        while t < stop:
            starts |= tokens[t, SENT_START] == 1
            if not tokens[t, IS_SPACE]:
                if starts:
                    out[bounds + sequences] = words
                    sequences += 1
                    starts = False
                orths[words] = tokens[t, ORTH]
                out[words] = t
                words += 1
            t += 1
    out[bounds + sequences] = out[doc_bounds + docs] = words
    return (
        orth_array[:words],
        numbers[:words],
        numbers[bounds:bounds + sequences + 1],
        numbers[doc_bounds:],
    )


def group_repeats(
    const uint64_t[:, ::1] tokens, const int32_t[::1] positions, const int32_t[::1] bounds
):
    """For each word, the first between the same `bounds` that has its LOWER."""
    cdef Py_ssize_t size = positions.shape[0], i, s = 0, start = 0, slots = 16
    _check(tokens, LOWER, positions, size)
    result = numpy.empty(size, "int32")
    cdef int32_t[::1] groups = result
    while slots < 2 * size:
        slots *= 2
    # Each cell holds 1 + a word. Words from before `start` count as free cells.
    cdef int32_t* cells = <int32_t*>PyMem_Calloc(slots, sizeof(int32_t))
    if cells == NULL:
        raise MemoryError()
    cdef uint64_t key, at
    for i in range(size):
        while s < bounds.shape[0] and bounds[s] <= i:
            start = i
            s += 1
        key = tokens[positions[i], LOWER]
        at = mix(0, key) & (slots - 1)
        while cells[at] > start and tokens[positions[cells[at] - 1], LOWER] != key:
            at = (at + 1) & (slots - 1)
        if cells[at] <= start:
            cells[at] = i + 1
        groups[i] = cells[at] - 1
    PyMem_Free(cells)
    return result


def keep_out_of_entities(
    const uint64_t[:, ::1] tokens, const int32_t[::1] positions, float[:, :] scores
):
    """Forbid labels that would overlap a token which is in an entity, or blocked."""
    _check(tokens, ENT_IOB, positions, scores.shape[0])
    cdef Py_ssize_t i, j, t = 0
    cdef bint taken, passed_taken
    cdef float forbidden = -INFINITY
    for i in range(positions.shape[0]):
        passed_taken = False
        while t < positions[i]:
            passed_taken |= _is_taken(tokens[t, ENT_IOB])
            t += 1
        taken = _is_taken(tokens[t, ENT_IOB])
        t += 1
        if taken or passed_taken:
            for j in range(1, scores.shape[1]):
                if taken or (j - 1) % 4 == MIDDLE or (j - 1) % 4 == LAST:
                    scores[i, j] = forbidden


def find_entities(const int32_t[::1] labels):
    """The (start, end) of each entity in a legal sequence of labels."""
    result = numpy.empty((labels.shape[0], 2), "int32")
    cdef int32_t[:, ::1] spans = result
    cdef Py_ssize_t i, start = 0, count = 0
    cdef int part
    for i in range(labels.shape[0]):
        if labels[i]:
            part = (labels[i] - 1) % 4
            if part == FIRST or part == ONLY:
                start = i
            if part == LAST or part == ONLY:
                spans[count, 0], spans[count, 1] = start, i + 1
                count += 1
    return result[:count]


def mark_entities(
    const uint64_t[:, ::1] tokens,
    const int32_t[::1] positions,
    const int32_t[::1] labels,
    const int32_t[:, ::1] spans,
    list types,
):
    """Add the `spans` of words to the entities that the tokens have already.

    Returns the ENT_IOB and ENT_TYPE columns, and for each span its first token,
    start and end character, and type.
    """
    _check(tokens, LENGTH, positions, labels.shape[0])
    result = numpy.empty((tokens.shape[0], 2), "uint64")
    cdef uint64_t[:, ::1] columns = result
    cdef Py_ssize_t n, t, first, last
    cdef uint64_t kind
    cdef list entities = []
    for t in range(tokens.shape[0]):
        columns[t, 0] = tokens[t, ENT_IOB] or OUTSIDE
        columns[t, 1] = tokens[t, ENT_TYPE]
    for n in range(spans.shape[0]):
        if not (
            0 <= spans[n, 0] < spans[n, 1] <= labels.shape[0]
            and 0 < labels[spans[n, 0]] <= 4 * len(types)
        ):
            raise ValueError("A span does not fit the labels")
        first, last = positions[spans[n, 0]], positions[spans[n, 1] - 1]
        kind = types[(labels[spans[n, 0]] - 1) // 4]
        for t in range(first, last + 1):
            columns[t, 0] = BEGIN if t == first else INSIDE
            columns[t, 1] = kind
        entities.append(
            (first, tokens[first, IDX], tokens[last, IDX] + tokens[last, LENGTH], kind)
        )
    return result, entities


cdef inline bint _is_taken(uint64_t iob) noexcept:
    return iob == BEGIN or iob == INSIDE


cdef int _check(
    const uint64_t[:, ::1] tokens,
    Py_ssize_t column,
    const int32_t[::1] positions,
    Py_ssize_t words,
) except -1:
    cdef Py_ssize_t i, previous = -1
    cdef bint fits = tokens.shape[1] > column and positions.shape[0] == words
    for i in range(positions.shape[0]):
        fits &= previous < positions[i] < tokens.shape[0]
        previous = positions[i]
    if not fits:
        raise ValueError("The words do not fit the token table")
    return 0
