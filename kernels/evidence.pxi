# The sentiment model's forward pass, for prediction. `models/sentiment.py` defines it.

import unicodedata

from spacy.lang.tokenizer_exceptions import emoticons

cdef enum:
    GATES = 4
    TOGETHER = 8  # new words that are looked up at once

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
        if u"a" <= c <= u"z" or c.isalnum():
            return True
        if c > 127 and unicodedata.category(c) in ("So", "Cn"):  # Cn: a newer emoji
            return True
    return text in emoticons


cdef in_whole_vectors(table):
    result = aligned_zeros((len(table), padded(table.shape[1])), "float32")
    result[:, :table.shape[1]] = table
    return result


cdef inline vec exact_sigmoid(vec x) noexcept nogil:
    """exp(min(x, 0)) / (1 + exp(-|x|)), since `vexp` takes no positive number."""
    cdef vec zero = vsplat(0), least = vsplat(-30)
    cdef vec tail = vexp(vmax(vmin(x, vsub(zero, x)), least))
    return vdiv(vexp(vmax(vmin(x, zero), least)), vadd(vsplat(1), tail))


@cython.final
cdef class EvidenceKernel:
    """Caches each word's outputs, so the arrays must not change. For one thread.

    features, values: The `FeatureTable`'s index, and its weights times their strengths.
    vector_index, vectors: The rows of float16 numbers, viewed as uint16.
    projection: (classes, dim + lexicons), from a word's inputs to its evidence.
    centre: What is added to the evidence of a word that has a vector.
    """

    cdef KeyIndex features, vector_index, cached
    cdef list lexicons
    cdef const float[:, ::1] values, projection, lexicon_values
    cdef const uint16_t[:, ::1] vectors
    cdef const float[::1] centre
    cdef float most_kept, keep_bias
    cdef Py_ssize_t classes, width, step, filled, room
    cdef Buffer memory, inputs

    def __cinit__(
        self, features, values, vector_index, vectors, lexicons, projection, centre,
        float most_kept, float keep_bias,
    ):
        dim, self.classes = vectors.shape[1], len(centre)
        if not (
            self.classes >= 2
            and values.shape == (len(features), self.classes + GATES)
            and len(vector_index) == len(vectors)
            and projection.shape == (self.classes, dim + len(lexicons))
        ):
            raise ValueError("The arrays do not fit each other")
        self.features, self.values = features, in_whole_vectors(values)
        self.vector_index, self.vectors = vector_index, vectors
        self.projection, self.centre = in_whole_vectors(projection[:, :dim]), centre
        self.lexicons, self.lexicon_values = list(lexicons), projection[:, dim:].T.copy()
        self.most_kept, self.keep_bias = most_kept, keep_bias
        self.width = self.values.shape[1]
        self.step = sizeof(Known) + self.width * sizeof(float)
        self.cached, self.filled, self.room = KeyIndex(), 1, 1
        self.memory, self.inputs = Buffer(self.step), Buffer(4 * padded(dim))
        memset(self.memory.data, 0, self.step)
        memset(self.inputs.data, 0, 4 * padded(dim))

    def __len__(self):
        return len(self.cached)

    def read(self, Words words, float factor, Py_ssize_t longest, float lean):
        """For every token, white space included: its evidence times `factor`, its
        vector's row, and whether it is known. Then, for each Doc, its `text_scores`.

        Punctuation, links and @names do not count as known. The evidence is zero
        throughout a Doc that has no known word.
        """
        cdef Py_ssize_t n = words.size, classes = self.classes, width = self.width
        cdef Py_ssize_t i, s, d, c, start, stop
        arrays = (
            numpy.zeros((words.table.shape[0], classes), FLOAT32),
            numpy.zeros(words.table.shape[0], "int32"),
            numpy.zeros(words.table.shape[0], "uint8"),
            numpy.zeros((words.doc_count, classes), FLOAT32),
        )
        cdef float[:, ::1] evidence = arrays[0], scores = arrays[3]
        cdef int32_t[::1] vector_rows = arrays[1]
        cdef uint8_t[::1] known = arrays[2]
        cdef Buffer memory = Buffer(n * (16 + (width + 1) * sizeof(float)))
        cdef float* outputs = <float*>memory.data
        cdef uint64_t* pairs = <uint64_t*>(outputs + n * width)
        cdef int32_t* rows = <int32_t*>(pairs + n)
        cdef int32_t* pair_rows = rows + n
        cdef float* factors = <float*>(pair_rows + n)
        cdef const float* values = &self.values[0, 0]
        cdef const Known* word
        cdef uint64_t before
        cdef float total, value
        cdef bint is_known
        self.find_words(words, rows)
        for s in range(words.sequences):
            before = 0
            for i in range(words.bound[s], words.bound[s + 1]):
                if i + 2 * LOOKAHEAD < n:
                    prefetch(self.word(rows[i + 2 * LOOKAHEAD]))
                word = self.word(rows[i])
                pairs[i], before = pair_key(before, word.key), word.key
                vector_rows[words.position[i]] = word.vector_row
                known[words.position[i]] = word.is_known
        self.features.find_all(pairs, n, pair_rows)
        for i in range(n):
            if i + 2 * LOOKAHEAD < n:
                prefetch(values + pair_rows[i + 2 * LOOKAHEAD] * width)
            add_rows(
                <float*>(self.word(rows[i]) + 1), values + pair_rows[i] * width, width,
                outputs + i * width,
            )
        self.shift(outputs, words, factors)
        for d in range(words.doc_count):
            is_known, start, stop = False, words.doc_bound[d], words.doc_bound[d + 1]
            for i in range(start, stop):
                is_known |= known[words.position[i]]
            if not is_known:
                continue
            for c in range(classes):
                total = 0
                for i in range(start, stop):
                    value = factor * factors[i] * outputs[i * width + c]
                    evidence[words.position[i], c] = value
                    total += value
                scores[d, c] = total
            scale_total(
                &scores[d, 0], classes, words.orth + start, stop - start, longest, lean
            )
        return arrays

    cdef inline Known* word(self, Py_ssize_t row) noexcept:
        return <Known*>(<char*>self.memory.data + row * self.step)

    cdef shift(self, const float* outputs, Words words, float* factors):
        """Write what each word's evidence is multiplied by."""
        cdef Py_ssize_t n = words.size, width = self.width, i, j, s, start, stop
        cdef Buffer memory = Buffer(padded(2 * n) * sizeof(float))
        cdef float* keeps = <float*>memory.data
        cdef const float* gates = outputs + self.classes
        cdef float left, right
        cdef vec keep
        for i in range(n):
            keeps[2 * i], keeps[2 * i + 1] = gates[i * width + 2], gates[i * width + 3]
            factors[i] = 1
        for i in range(2 * n, padded(2 * n)):
            keeps[i] = 0
        for i from 0 <= i < 2 * n by LANES:
            keep = exact_sigmoid(vadd(vload(keeps + i), vsplat(self.keep_bias)))
            vstore(keeps + i, vmul(vsplat(self.most_kept), keep))
        for s in range(words.sequences):
            start, stop, left, right = words.bound[s], words.bound[s + 1], 0, 0
            for i in range(start, stop):
                j = start + stop - 1 - i
                factors[i] += left
                factors[j] += right
                left = keeps[2 * i] * left + gates[i * width]
                right = keeps[2 * j + 1] * right + gates[j * width + 1]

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
        texts = words.texts_of(<int32_t*>firsts.data, count)
        for i from 0 <= i < count by TOGETHER:
            self.describe_together(texts[i:i + TOGETHER])

    cdef describe_together(self, list texts):
        """Each step asks for what the next reads, so the waits for memory overlap."""
        cdef uint64_t keys[TOGETHER * (1 + LONGEST_PIECE * (SPELLED + 2))]
        cdef int32_t rows[TOGETHER * (1 + LONGEST_PIECE * (SPELLED + 2))]
        cdef Py_ssize_t starts[TOGETHER + 1]
        cdef Py_ssize_t i, at = 0, count = len(texts)
        cdef Known* word
        for i in range(count):
            starts[i] = at
            at += 1 + spell_word(texts[i], keys + at, keys + at + 1)
            self.vector_index.fetch(keys[starts[i]])
            for lexicon in self.lexicons:
                (<KeyIndex?>lexicon).fetch(keys[starts[i]])
        starts[count] = at
        self.features.find_all(keys, at, rows)
        for i in range(at):
            prefetch(&self.values[rows[i], 0])
        for i in range(count):
            word = self.word(self.filled + i)
            word.key = keys[starts[i]]
            word.vector_row = self.vector_index._cell(word.key).row
            prefetch(&self.vectors[word.vector_row, 0])
        for i in range(count):
            at = starts[i]
            self.describe(texts[i], rows + at, starts[i + 1] - at, self.word(self.filled))
            self.filled += 1

    cdef describe(self, str text, const int32_t* rows, Py_ssize_t count, Known* word):
        """rows: Those of the word and its pieces."""
        cdef float* outputs = <float*>(word + 1)
        cdef float* inputs = <float*>self.inputs.data
        cdef Py_ssize_t i, c, dim = self.vectors.shape[1]
        word.is_known = (rows[0] or word.vector_row) and count > 1 and is_telling(text)
        memset(outputs, 0, self.width * sizeof(float))
        if word.vector_row:
            for i in range(dim):
                inputs[i] = from_half(self.vectors[word.vector_row, i])
            for c in range(self.classes):
                outputs[c] = self.centre[c] + inner(
                    inputs, &self.projection[c, 0], padded(dim)
                )
        for i in range(len(self.lexicons)):
            if (<KeyIndex>self.lexicons[i])._cell(word.key).row:
                word.is_known = True
                for c in range(self.classes):
                    outputs[c] += self.lexicon_values[i, c]
        for i in range(count):
            add_rows(outputs, &self.values[rows[i], 0], self.width, outputs)
