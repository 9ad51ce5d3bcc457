# From a text's total evidence to its scores, at any length, and to `doc.cats`.

from libc.math cimport expf

cdef double WORDS_PER_PAIR = 1.25  # more than in any text that does not repeat itself


def text_scores(total, const uint64_t[::1] orths, Py_ssize_t longest, float lean):
    """`scale_total` of a copy."""
    result = numpy.array(total, FLOAT32)
    cdef float[::1] scores = result
    if scores.shape[0] < 2:
        raise ValueError("Expected two classes or more")
    if orths.shape[0]:
        scale_total(&scores[0], scores.shape[0], &orths[0], orths.shape[0], longest, lean)
    return result


cdef int scale_total(
    float* total, Py_ssize_t classes, const uint64_t* orths, Py_ssize_t size,
    Py_ssize_t longest, float lean,
) except -1:
    """Make it the words' mean evidence, times the root of how many of them count.

    Each counts, unless the text repeats itself or has more than `longest` words. Such a
    long one also sheds `lean`, the first class's lead over the second in a long text
    that takes neither side. With a `longest` of 0, neither limit applies.
    """
    cdef Py_ssize_t c
    cdef double counted = size
    if longest:
        counted = fresh_words(orths, size, min(size, longest))
    for c in range(classes):
        total[c] *= sqrtf(counted) / size
    if 0 < longest < size:
        lean *= (1 - <float>longest / size) / 2
        total[0] -= lean
        total[1] += lean
    return 0


cdef double fresh_words(const uint64_t* orths, Py_ssize_t size, Py_ssize_t most) except -1:
    """A text's length without its repeats, judged by its distinct pairs of words."""
    cdef Py_ssize_t i, at, distinct = 0, room = 64
    while room < 2 * most:
        room *= 2
    cdef Buffer memory = Buffer(room * sizeof(uint64_t))
    cdef uint64_t* seen = <uint64_t*>memory.data
    cdef uint64_t pair
    memset(seen, 0, room * sizeof(uint64_t))
    for i in range(size):
        pair = pair_key(orths[i - 1] if i else 0, orths[i])
        at = pair & (room - 1)
        while seen[at] != 0 and seen[at] != pair:
            at = (at + 1) & (room - 1)
        distinct += seen[at] == 0
        seen[at] = pair
        if WORDS_PER_PAIR * distinct >= most:
            return most
    return WORDS_PER_PAIR * distinct


def class_probabilities(
    const float[:, ::1] scores, const float[::1] bias, Py_ssize_t neutral
):
    """The softmax of each row plus `bias`. A row of zeros has no evidence: it gives all
    to the class `neutral`, or the same to each if that is -1."""
    cdef Py_ssize_t d, c, classes = bias.shape[0]
    if not (scores.shape[1] == classes > neutral):
        raise ValueError("The arrays do not fit each other")
    result = empty((scores.shape[0], classes), FLOAT32)
    cdef float[:, ::1] out = result
    cdef float top, total
    cdef bint has_evidence
    for d in range(scores.shape[0]):
        top, total, has_evidence = -INFINITY, 0, False
        for c in range(classes):
            top = max(top, scores[d, c] + bias[c])
            has_evidence |= scores[d, c] != 0
        for c in range(classes):
            if has_evidence:
                out[d, c] = expf(scores[d, c] + bias[c] - top)
            else:
                out[d, c] = neutral < 0 or c == neutral
            total += out[d, c]
        for c in range(classes):
            out[d, c] /= total
    return result


def write_cats(list docs, list keys, const float[:, ::1] probabilities):
    cdef Py_ssize_t d, c
    if probabilities.shape[0] != len(docs) or probabilities.shape[1] != len(keys):
        raise ValueError("The probabilities do not fit the Docs and the classes")
    for d in range(probabilities.shape[0]):
        cats = docs[d].cats
        for c in range(probabilities.shape[1]):
            cats[keys[c]] = probabilities[d, c]
