# From words' scores to the columns that `Doc.from_array` takes.

cdef enum:  # Class 0 is outside any entity; the rest are 1 + 4 * label + one of these.
    FIRST, MIDDLE, LAST, ONLY

# Forward-backward takes a long sequence a stretch at a time, to save memory. Words
# further than the margin from an entity have no measurable effect on its probability.
cdef enum:
    STRETCH = 2048
    MARGIN = 128


def decode_tags(
    Chain chain, Words words, scores, const uint64_t[::1] tags, uint64_t space, int threads
):
    """One of `tags` for each token, or `space` if it is no word."""
    cdef Decoding best = Decoding(chain, words, scores, tags.shape[0], False)
    best.run(threads)
    return tag_column(words, best.classes, tags, space)


def write_tags(
    Words words not None, const int32_t[::1] classes, const uint64_t[::1] tags, uint64_t space
):
    """As `decode_tags`, from the classes of a path that was found elsewhere."""
    return tag_column(words, checked_path(words, classes, tags.shape[0]), tags, space)


cdef tag_column(
    Words words, const int32_t* classes, const uint64_t[::1] tags, uint64_t space
):
    result = empty(words.table.shape[0], UINT64)
    cdef uint64_t[::1] column = result
    cdef Py_ssize_t i
    column[:] = space
    for i in range(words.size):
        column[words.position[i]] = tags[classes[i]]
    return result


def decode_entities(
    Chain chain, Words words, scores, const uint64_t[::1] labels, int threads
):
    """Find entities around those that the tokens have already. May change `scores`.

    Returns each token's ENT_IOB and ENT_TYPE, and for each new entity the index of its
    Doc, its start and end characters, its label and its probability.
    """
    cdef Decoding best = Decoding(chain, words, scores, 1 + 4 * labels.shape[0], True)
    words.require_entity_columns()
    best.avoid_earlier_entities()
    best.run(threads)
    return entity_columns(words, best.classes, best.probabilities, labels)


def write_entities(
    Words words not None,
    const int32_t[::1] classes,
    const float[::1] probabilities,
    const uint64_t[::1] labels,
):
    """As `decode_entities`, from a path and probabilities that were found elsewhere."""
    cdef const int32_t* path = checked_path(words, classes, 1 + 4 * labels.shape[0])
    words.require_entity_columns()
    if probabilities.shape[0] != words.size:
        raise ValueError("The probabilities do not fit the words")
    return entity_columns(words, path, &probabilities[0], labels)


cdef const int32_t* checked_path(
    Words words, const int32_t[::1] classes, Py_ssize_t size
) except NULL:
    if not 0 < classes.shape[0] == words.size:
        raise ValueError(f"Got {classes.shape[0]} classes for {words.size} words")
    check_rows(&classes[0], words.size, size)
    return &classes[0]


cdef entity_columns(
    Words words,
    const int32_t* classes,
    const float* probabilities,
    const uint64_t[::1] labels,
):
    result = empty((words.table.shape[0], 2), UINT64)
    cdef uint64_t[:, ::1] columns = result
    cdef Py_ssize_t i, t, first = 0, last, doc = 0, length
    cdef list entities = []
    for t in range(columns.shape[0]):
        columns[t, 0] = words.table[t, ENT_IOB] or OUTSIDE
        columns[t, 1] = words.table[t, ENT_TYPE]
    for i in range(words.size):
        if opens_entity(classes[i]):
            first = words.position[i]
        if closes_entity(classes[i]):
            last = words.position[i]
            for t in range(first, last + 1):
                columns[t, 0] = BEGIN if t == first else INSIDE
                columns[t, 1] = labels[(classes[i] - 1) // 4]
            while words.doc_bound[doc + 1] <= i:
                doc += 1
            # Reading every token's LENGTH would cost more.
            length = len(words.docs[doc].vocab.strings[words.orth[i]])
            entities.append((
                doc,
                words.table[first, IDX],
                words.table[last, IDX] + length,
                columns[last, 1],
                probabilities[i],
            ))
    return result, entities


cdef inline bint opens_entity(int32_t label) noexcept nogil:
    return label > 0 and (label - 1) % 4 in (FIRST, ONLY)


cdef inline bint closes_entity(int32_t label) noexcept nogil:
    return label > 0 and (label - 1) % 4 in (LAST, ONLY)


@cython.final
@cython.internal
cdef class Decoding:
    """Each word's class on the best path and, if `weigh`, each entity's probability,
    at its last word."""

    cdef Chain chain
    cdef Words words
    cdef float[:, ::1] scores
    cdef bint weigh
    cdef Buffer memory
    cdef int32_t* classes
    cdef float* probabilities

    def __cinit__(
        self,
        Chain chain not None,
        Words words not None,
        float[:, ::1] scores not None,
        Py_ssize_t classes,
        bint weigh,
    ):
        if scores.shape[0] != words.size or not scores.shape[1] >= classes == chain.size:
            raise ValueError("The scores and labels do not fit the words and the CRF")
        self.chain, self.words, self.scores, self.weigh = chain, words, scores, weigh
        self.memory = Buffer(words.size * (sizeof(int32_t) + sizeof(float)))
        self.classes = <int32_t*>self.memory.data
        self.probabilities = <float*>(self.classes + words.size)

    cdef void avoid_earlier_entities(self) noexcept:
        """Forbid classes that would overlap a token which is in an entity, or blocked."""
        cdef Py_ssize_t i, t = 0, j
        cdef bint taken, passed
        for i in range(self.words.size):
            taken = passed = False
            while t <= self.words.position[i]:
                passed |= taken
                taken = self.words.table[t, ENT_IOB] in (BEGIN, INSIDE)
                t += 1
            if taken or passed:
                for j in range(1, self.chain.size):
                    if taken or not opens_entity(j):
                        self.scores[i, j] = -INFINITY

    cdef run(self, int threads):
        if threads == 1:
            self.decode(0, self.words.size)
        else:
            spread(threads, self.decode, 0, self.words.size)

    cpdef decode(self, Py_ssize_t start, Py_ssize_t stop):
        """The sequences that start in a range of words."""
        cdef Py_ssize_t first = self.words.sequence_from(start), s, length = 0
        cdef Py_ssize_t last = self.words.sequence_from(stop), stride = self.scores.shape[1]
        cdef const int32_t* bound = self.words.bound
        for s in range(first, last):
            length = max(length, bound[s + 1] - bound[s])
        cdef Trellis trellis = Trellis(length, self.chain.width)
        with nogil:
            for s in range(first, last):
                start, length = bound[s], bound[s + 1] - bound[s]
                self.chain.find_best_path(
                    &self.scores[start, 0], stride, length, trellis, self.classes + start
                )
                if self.weigh:
                    self._weigh_entities(start, length, trellis)

    cdef void _weigh_entities(
        self, Py_ssize_t start, Py_ssize_t length, Trellis trellis
    ) noexcept nogil:
        cdef const int32_t* classes = self.classes + start
        cdef Py_ssize_t t, first = 0, low = 0, high = 0
        for t in range(length):
            if opens_entity(classes[t]):
                first = t
            if closes_entity(classes[t]):
                if high < min(t + MARGIN, length):
                    low, high = max(first - MARGIN, 0), min(t + STRETCH, length)
                    self.chain.forward_backward(
                        &self.scores[start + low, 0],
                        self.scores.shape[1],
                        high - low,
                        trellis,
                    )
                self.probabilities[start + t] = self.chain.probability(
                    trellis, classes + low, first - low, t - low
                )
