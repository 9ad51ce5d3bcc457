# Scoring words through a bounded cache of their products with the hidden layer.


@cython.final
cdef class WordCache:
    """Keeps `size_in_bytes` of words for a `WindowKernel`. Not for concurrent calls.

    An entry stands for a word's text together with any keys that depend on its
    context, and holds plain numbers, so it outlives spaCy's memory zones.

    A new word gets its rows of the kernel's table from `index`, by the keys of
    `speller`. For any other features there is `describe(vocab, texts, context)`, which
    returns the keys and a (texts, nI) array to add, or None.
    """

    cdef WindowKernel kernel
    cdef KeyIndex index, slots
    cdef Speller speller
    cdef object describe
    cdef int16_t[:, ::1] products
    cdef uint32_t[::1] uses
    cdef Py_ssize_t capacity

    # The words being scored, and their neighbours from the word `offset` on.
    cdef Words words
    cdef float[:, ::1] scores
    cdef Py_ssize_t offset, known
    cdef int32_t* slot
    # The new words among them, which take the slots from `first_new` on.
    cdef Py_ssize_t first_new, columns
    cdef int32_t* rows
    cdef const float[:, ::1] extra

    def __init__(
        self,
        WindowKernel kernel not None,
        KeyIndex index not None,
        Speller speller not None,
        describe,
        Py_ssize_t size_in_bytes,
    ):
        self.kernel, self.index, self.speller = kernel, index, speller
        self.describe = describe
        width = kernel.first.width
        self.capacity = max(size_in_bytes // (2 * width), 32 * (kernel.reach + 1))
        self.products = aligned_zeros((self.capacity, width), "int16")
        self.uses = numpy.zeros(self.capacity, "uint32")
        self.slots = KeyIndex()

    def score(self, Words words not None, const uint64_t[:, ::1] context, int threads):
        """(words, the kernel's outputs and some padding)"""
        if context is not None and context.shape[0] != words.size:
            raise ValueError(f"Got {context.shape[0]} contexts for {words.size} words")
        result = empty((words.size, self.kernel.last.width), FLOAT32)
        # So few words at a time that they fit beside those that eviction keeps.
        cdef Py_ssize_t reach = self.kernel.reach, start = 0, stop
        # Threads need many, to repay starting them.
        cdef Py_ssize_t step = self.capacity // (8 if threads == 1 else 2) - 2 * reach
        cdef Buffer scratch = Buffer(2 * min(words.size, self.capacity) * sizeof(int32_t))
        self.words, self.scores, self.slot = words, result, <int32_t*>scratch.data
        try:
            while start < words.size:
                stop = min(start + step, words.size)
                self.offset = max(start - reach, 0)
                self.known = min(stop + reach, words.size)
                self._look_up(context, threads)
                if threads == 1:
                    self._score(start, stop)
                else:
                    spread(threads, self._score, start, stop)
                start = stop
        except BaseException:
            # Some slots may have been given out and never filled.
            self.slots = KeyIndex()
            raise
        finally:
            self.words = self.scores = self.extra = None
        return result

    cdef _look_up(self, const uint64_t[:, ::1] context, int threads):
        cdef Py_ssize_t count = self.known - self.offset, i, j, new_count = 0
        cdef int32_t* new = self.slot + count
        cdef uint64_t key
        if self.slots.size + count > self.capacity:
            self._evict(self.capacity * (4 if threads == 1 else 3) // 6)
        self.first_new = self.slots.size
        for i in range(self.offset, self.known):
            key = self.words.orth[i]
            if context is not None:
                key = mix_all(key, &context[i, 0], context.shape[1])
            self.slot[i - self.offset] = j = self.slots.insert(key)
            self.uses[j] += self.uses[j] < UINT32_MAX
            if j == self.first_new + new_count:
                new[new_count] = i
                new_count += 1
        if new_count:
            self._add(new, new_count, context, threads)

    cdef _add(
        self, const int32_t* new, Py_ssize_t count, const uint64_t[:, ::1] context, int threads
    ):
        cdef list texts = self.words.texts_of(new, count)
        cdef const uint64_t[:, ::1] described
        cdef Buffer spelled
        cdef const uint64_t* keys
        if self.describe is None:
            self.columns, self.extra = self.speller.size, None
            spelled = Buffer(count * self.columns * sizeof(uint64_t))
            self.speller.write(texts, <uint64_t*>spelled.data)
            keys = <uint64_t*>spelled.data
        else:
            which = copy_array(new, count, "int32")
            described, self.extra = self.describe(
                self.words.docs[0].vocab,
                texts,
                None if context is None else numpy.asarray(context)[which],
            )
            if described.shape[0] != count or self.extra is not None and (
                self.extra.shape[0] != count
                or self.extra.shape[1] != self.kernel.table.shape[1]
            ):
                raise ValueError("The features do not fit the words and the network")
            self.columns, keys = described.shape[1], &described[0, 0]

        cdef Buffer rows = Buffer(count * self.columns * sizeof(int32_t))
        self.rows = <int32_t*>rows.data
        self.index.find_all(keys, count * self.columns, self.rows)
        check_rows(self.rows, count * self.columns, self.kernel.table.shape[0])
        if threads == 1:
            self._fill(0, count)
        else:
            spread(threads, self._fill, 0, count)

    cpdef _fill(self, Py_ssize_t start, Py_ssize_t stop):
        self.kernel.project(
            self.rows + start * self.columns,
            self.columns,
            NULL if self.extra is None else &self.extra[start, 0],
            stop - start,
            &self.products[self.first_new + start, 0],
        )

    cpdef _score(self, Py_ssize_t start, Py_ssize_t stop):
        self.kernel.score(
            &self.products[0, 0],
            self.slot - self.offset,
            self.known,
            self.words.bound + self.words.sequence_from(start + 1) - 1,
            start,
            stop,
            &self.scores[0, 0],
        )

    cdef _evict(self, Py_ssize_t keep):
        """Keep the words that are used most, in the first `keep` slots."""
        keys, uses = self.slots.keys, numpy.asarray(self.uses)
        order = 1 + numpy.argsort(~uses[1:len(keys)], kind="stable")
        kept, dropped = order[:keep - 1], order[keep - 1:]
        movers, holes = kept[kept >= keep], dropped[dropped < keep]
        keys[holes], uses[holes] = keys[movers], uses[movers]
        cdef const Py_ssize_t[::1] source = movers, target = holes
        cdef Py_ssize_t i, size = self.products.shape[1] * sizeof(int16_t)
        for i in range(source.shape[0]):
            memcpy(&self.products[target[i], 0], &self.products[source[i], 0], size)
        # Old counts fade, so the cache follows a change of topic or language.
        uses[:keep] -= uses[:keep] // 4 + (uses[:keep] > 0)
        uses[keep:] = 0
        self.slots = KeyIndex(keys[:keep])
