# The sentiment model's forward pass, for prediction. `models/sentiment.py` defines it.

from libc.math cimport expf

import unicodedata

from spacy.lang.tokenizer_exceptions import emoticons

cdef enum:
    GATES = 4

cdef struct Known:  # a cached word; its outputs follow
    uint64_t key
    int32_t vector_row
    int32_t is_known


cdef inline float from_half(uint16_t half) noexcept nogil:
    """For finite numbers."""
    cdef uint32_t bits = <uint32_t>(half & 0x8000) << 16 | <uint32_t>(half & 0x7FFF) << 13
    cdef float value
    memcpy(&value, &bits, sizeof(float))
    return value * <float>5.192296858534828e33  # 2^112, between the exponents' biases


cdef bint is_telling(str text) except -1:
    """Whether it is a word, a number, an emoji or an emoticon, and not a mere mark."""
    cdef Py_UCS4 c
    for c in text:
        if c.isalnum() or (c > 127 and unicodedata.category(c) in ("So", "Cn")):
            return True
    return text in emoticons


@cython.final
cdef class EvidenceKernel:
    """Caches each word's outputs, so the arrays must not change. For one thread.

    features, weights, strengths: Those of the `FeatureTable`.
    vector_index, vectors: The rows of float16 numbers, viewed as uint16.
    projection: (classes, dim + lexicons), from a word's inputs to its evidence.
    centre: What is added to the evidence of a word that has a vector.
    """

    cdef KeyIndex features, vector_index, cached
    cdef list lexicons
    cdef const float[:, ::1] weights, strengths, projection, padded_projection
    cdef const uint16_t[:, ::1] vectors
    cdef const float[::1] centre
    cdef float most_kept, keep_bias
    cdef Py_ssize_t classes, width, step, filled, room
    cdef Buffer memory, inputs

    def __cinit__(
        self, features, weights, strengths, vector_index, vectors, lexicons,
        projection, centre, float most_kept, float keep_bias,
    ):
        self.features, self.weights, self.strengths = features, weights, strengths
        self.vector_index, self.vectors = vector_index, vectors
        self.lexicons, self.projection, self.centre = list(lexicons), projection, centre
        self.most_kept, self.keep_bias = most_kept, keep_bias
        self.classes, self.width = len(centre), len(centre) + GATES
        if not (
            self.classes >= 2
            and len(features) <= min(len(weights), len(strengths))
            and (weights.shape[1], strengths.shape[1]) == (self.width, 2)
            and len(vector_index) == len(vectors)
            and projection.shape == (self.classes, vectors.shape[1] + len(lexicons))
        ):
            raise ValueError("The arrays do not fit each other")
        dim = vectors.shape[1]
        table = padded_table(self.classes, dim)
        table[:, :dim] = projection[:, :dim]
        self.padded_projection, self.inputs = table, Buffer(4 * padded(dim))
        memset(self.inputs.data, 0, 4 * padded(dim))
        self.step = sizeof(Known) + (self.width + 1) // 2 * 2 * sizeof(float)
        self.cached, self.filled, self.room = KeyIndex(), 1, 1
        self.memory = Buffer(self.step)
        memset(self.memory.data, 0, self.step)

    def __len__(self):
        return len(self.cached)

    def read(self, Words words, float factor, Py_ssize_t longest, float lean):
        """For every token, white space included: its evidence times `factor`, its
        vector's row, and whether it is known. Then, for each Doc, its `text_scores`.

        Punctuation, links and @names do not count as known. The evidence is zero
        throughout a Doc that has no known word.
        """
        cdef Py_ssize_t n = words.size, i, s, d, c, classes = self.classes
        arrays = (
            numpy.zeros((words.table.shape[0], classes), FLOAT32),
            numpy.zeros(words.table.shape[0], "int32"),
            numpy.zeros(words.table.shape[0], "uint8"),
            numpy.zeros((words.doc_count, classes), FLOAT32),
        )
        cdef float[:, ::1] evidence = arrays[0], scores = arrays[3]
        cdef int32_t[::1] vector_rows = arrays[1]
        cdef uint8_t[::1] known = arrays[2]
        cdef Buffer memory = Buffer(n * (16 + (self.width + 1) * sizeof(float)))
        cdef uint64_t* pairs = <uint64_t*>memory.data
        cdef int32_t* rows = <int32_t*>(pairs + n)
        cdef int32_t* pair_rows = rows + n
        cdef float* factors = <float*>(pair_rows + n)
        cdef float* outputs = factors + n
        cdef uint64_t before
        cdef Py_ssize_t start, stop
        cdef bint is_known
        self.find_words(words, rows)
        for s in range(words.sequences):
            before = 0
            for i in range(words.bound[s], words.bound[s + 1]):
                pairs[i] = pair_key(before, self.word(rows[i]).key)
                before = self.word(rows[i]).key
        self.features.find_all(pairs, n, pair_rows)
        for i in range(n):
            if i + LOOKAHEAD < n:
                self.fetch_feature(pair_rows[i + LOOKAHEAD])
            memcpy(outputs + i * self.width, self.word(rows[i]) + 1, 4 * self.width)
            self.add_feature(outputs + i * self.width, pair_rows[i])
            vector_rows[words.position[i]] = self.word(rows[i]).vector_row
            known[words.position[i]] = self.word(rows[i]).is_known
            factors[i] = 1
        for s in range(words.sequences):
            self.shift(outputs, factors, words.bound[s], words.bound[s + 1])
        for d in range(words.doc_count):
            is_known, start, stop = False, words.doc_bound[d], words.doc_bound[d + 1]
            for i in range(start, stop):
                is_known |= self.word(rows[i]).is_known
            if not is_known:
                continue
            for i in range(start, stop):
                for c in range(classes):
                    outputs[i * self.width + c] *= factor * factors[i]
                    evidence[words.position[i], c] = outputs[i * self.width + c]
                    scores[d, c] += outputs[i * self.width + c]
            scale_total(&scores[d, 0], classes, words.orth + start, stop - start, longest, lean)
        return arrays

    cdef inline Known* word(self, Py_ssize_t row) noexcept:
        return <Known*>(<char*>self.memory.data + row * self.step)

    cdef inline void fetch_feature(self, int32_t row) noexcept:
        prefetch(&self.weights[row, 0])
        prefetch(&self.strengths[row, 0])

    cdef inline void add_feature(self, float* outputs, int32_t row) noexcept:
        cdef Py_ssize_t c
        for c in range(self.width if row else 0):
            outputs[c] += self.weights[row, c] * self.strengths[row, c >= self.classes]

    cdef void shift(
        self, const float* outputs, float* factors, Py_ssize_t start, Py_ssize_t stop
    ) noexcept:
        cdef Py_ssize_t i, side, at
        cdef float states[2]
        cdef const float* gates
        states[0] = states[1] = 0
        for i in range(start, stop):
            for side in range(2):
                at = start + stop - 1 - i if side else i
                gates = outputs + at * self.width + self.classes + side
                factors[at] += states[side]
                states[side] *= self.most_kept / (1 + expf(-gates[2] - self.keep_bias))
                states[side] += gates[0]

    cdef find_words(self, Words words, int32_t* rows):
        cdef Py_ssize_t i, count = 0
        if self.filled != self.cached.size:  # a call was interrupted
            self.cached, self.filled = KeyIndex(), 1
        cdef Buffer firsts = Buffer(words.size * sizeof(int32_t)), old = self.memory
        self.cached.find_all(words.orth, words.size, rows)
        for i in range(words.size):
            if rows[i] == 0:
                rows[i] = self.cached.insert(words.orth[i])
                if rows[i] == self.filled + count:
                    (<int32_t*>firsts.data)[count] = i
                    count += 1
        if self.cached.size > self.room:
            self.memory = Buffer(2 * self.cached.size * self.step)
            self.room = 2 * self.cached.size
            memcpy(self.memory.data, old.data, self.filled * self.step)
        for text in words.texts_of(<int32_t*>firsts.data, count):
            self.describe(text, self.word(self.filled))
            self.filled += 1

    cdef describe(self, str text, Known* word):
        cdef uint64_t keys[1 + LONGEST_PIECE * (SPELLED + 2)]
        cdef int32_t rows[1 + LONGEST_PIECE * (SPELLED + 2)]
        cdef float* outputs = <float*>(word + 1)
        cdef Py_ssize_t i, c, count = 1 + spell_word(text, keys, keys + 1)
        cdef Py_ssize_t dim = self.vectors.shape[1]
        cdef float* inputs = <float*>self.inputs.data
        self.vector_index.fetch(keys[0])
        for lexicon in self.lexicons:
            (<KeyIndex?>lexicon).fetch(keys[0])
        self.features.find_all(keys, count, rows)
        for i in range(count):
            self.fetch_feature(rows[i])
        word.key, word.vector_row = keys[0], self.vector_index._cell(keys[0]).row
        word.is_known = (rows[0] or word.vector_row) and count > 1 and is_telling(text)
        memset(outputs, 0, self.width * sizeof(float))
        if word.vector_row:
            for i in range(dim):
                inputs[i] = from_half(self.vectors[word.vector_row, i])
            for c in range(self.classes):
                outputs[c] = self.centre[c] + inner(
                    inputs, &self.padded_projection[c, 0], padded(dim)
                )
        for i in range(len(self.lexicons)):
            if (<KeyIndex>self.lexicons[i])._cell(word.key).row:
                word.is_known = True
                for c in range(self.classes):
                    outputs[c] += self.projection[c, dim + i]
        for i in range(count):
            self.add_feature(outputs, rows[i])
