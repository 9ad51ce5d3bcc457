# A batch of Docs as the models read it: flat arrays, without the white space.

cdef enum:
    ORTH, IS_SPACE, SENT_START, ENT_IOB, ENT_TYPE, IDX

cdef enum:  # spaCy's values of ENT_IOB
    INSIDE = 1
    OUTSIDE, BEGIN

# Repeats inside one sentence are unlike those in a document. A model that learned
# from them, for want of documents, would do worse on long texts.
cdef enum:
    LEAST_DOCUMENT = 80

cdef list LOWER = [IDS["LOWER"]]
cdef list COLUMNS = [IDS[name] for name in ("ORTH", "IS_SPACE", "SENT_START")]
cdef list COLUMNS_WITH_OFFSETS = COLUMNS + [IDS["IDX"]]
cdef list COLUMNS_FOR_ENTITIES = COLUMNS + [IDS[name] for name in ("ENT_IOB", "ENT_TYPE", "IDX")]


@cython.final
cdef class Words:
    """The tokens of some Docs that are not white space, cut into sequences.

    Line breaks and double spaces say nothing about tags, so no model sees them. A
    sequence starts at each Doc, sentence start that is set, and blank line.

    tokens: a row for every token of the Docs, with ORTH as its first column.
    orths: each word's ORTH.
    positions: each word's row in `tokens`.
    bounds: sequence s is the words from bounds[s] to bounds[s + 1]; none is empty.
    doc_bounds: likewise for the Docs, which may be empty.
    """

    cdef readonly list docs
    cdef readonly object tokens
    cdef const uint64_t[:, ::1] table
    cdef Buffer memory
    cdef uint64_t* orth
    cdef int32_t* position
    cdef int32_t* bound
    cdef int32_t* doc_bound
    cdef Py_ssize_t size, sequences, doc_count

    def __cinit__(self, docs, bint for_entities=False, bint with_offsets=False):
        columns = COLUMNS_FOR_ENTITIES if for_entities else COLUMNS
        if with_offsets and not for_entities:  # either way, IDX is the last column
            columns = COLUMNS_WITH_OFFSETS
        self.docs = list(docs)
        self.doc_count = len(self.docs)
        cdef list tables = [doc.to_array(columns) for doc in self.docs]
        if self.doc_count == 1:
            self.tokens = tables[0]
        else:
            none = numpy.zeros((0, len(columns)), "uint64")
            self.tokens = numpy.concatenate([none, *tables])
        self.table = self.tokens

        cdef Py_ssize_t count = self.table.shape[0], d, t = 0, stop
        self.memory = Buffer(16 * count + 4 * (self.doc_count + 2))
        self.orth = <uint64_t*>self.memory.data
        self.position = <int32_t*>(self.orth + count)
        self.bound = self.position + count
        self.doc_bound = self.bound + count + 1
        cdef bint starts
        cdef Py_ssize_t line_breaks = 0
        for d in range(self.doc_count):
            self.doc_bound[d] = self.size
            starts = True
            stop = t + len(tables[d])
            while t < stop:
                starts |= self.table[t, SENT_START] == 1
                if self.table[t, IS_SPACE]:
                    space = self.docs[d].vocab.strings[self.table[t, ORTH]]
                    line_breaks += space.count("\n")
                    starts |= line_breaks > 1
                else:
                    line_breaks = 0
                    if starts:
                        self.bound[self.sequences] = self.size
                        self.sequences += 1
                        starts = False
                    self.orth[self.size] = self.table[t, ORTH]
                    self.position[self.size] = t
                    self.size += 1
                t += 1
        self.bound[self.sequences] = self.doc_bound[self.doc_count] = self.size

    def __len__(self):
        return self.size

    @property
    def orths(self):
        return copy_array(self.orth, self.size, "uint64")

    @property
    def positions(self):
        return copy_array(self.position, self.size, "int32")

    @property
    def bounds(self):
        return copy_array(self.bound, self.sequences + 1, "int32")

    @property
    def doc_bounds(self):
        return copy_array(self.doc_bound, self.doc_count + 1, "int32")

    def texts(self, const int32_t[::1] which=None):
        """Of all words, or of the words `which`, in rising order."""
        if which is None:
            return self.texts_of(NULL, self.size)
        if which.shape[0] == 0:
            return []
        check_rows(&which[0], which.shape[0], self.size)
        return self.texts_of(&which[0], which.shape[0])

    def keys(self, const uint64_t[:, ::1] context):
        """What a cache knows each word by: its text, and its row of any `context`."""
        if context is not None and context.shape[0] != self.size:
            raise ValueError(f"Got {context.shape[0]} contexts for {self.size} words")
        result = self.orths
        cdef uint64_t[::1] keys = result
        cdef Py_ssize_t i
        if context is not None:
            for i in range(self.size):
                keys[i] = mix_all(keys[i], &context[i, 0], context.shape[1])
        return result

    def has_entities(self):
        """Whether any token is in an entity already, or blocked."""
        self.require_entity_columns()
        cdef Py_ssize_t t
        for t in range(self.table.shape[0]):
            if self.table[t, ENT_IOB] in (BEGIN, INSIDE):
                return True
        return False

    cdef require_entity_columns(self):
        if self.table.shape[1] <= IDX:
            raise ValueError("These words were not read for entities")

    cdef list texts_of(self, const int32_t* which, Py_ssize_t count):
        """Of the words `which`, in rising order, or of all if that is NULL."""
        cdef list texts = []
        cdef Py_ssize_t i, word, d = -1
        strings = None
        for i in range(count):
            word = i if which == NULL else which[i]
            if d < 0 or self.doc_bound[d + 1] <= word:
                while self.doc_bound[d + 1] <= word:
                    d += 1
                strings = self.docs[d].vocab.strings
            texts.append(strings[self.orth[word]])
        return texts

    def cut(self, const uint8_t[::1] starts):
        """Start sequences at the first word and where `starts` is true, and only there."""
        if starts.shape[0] != self.size:
            raise ValueError(f"Got {starts.shape[0]} flags for {self.size} words")
        cdef Py_ssize_t i
        self.sequences = 0
        for i in range(self.size):
            if i == 0 or starts[i]:
                self.bound[self.sequences] = i
                self.sequences += 1
        self.bound[self.sequences] = self.size

    def repeats(self):
        """For each word, where it first occurs in its Doc, in any letter case. In a
        Doc of fewer than LEAST_DOCUMENT words, that is always the word itself."""
        cdef Buffer firsts = self.find_repeats()
        return copy_array(firsts.data, self.size, "int32")

    cdef Buffer find_repeats(self):
        cdef Buffer result = Buffer(self.size * sizeof(int32_t))
        cdef int32_t* firsts = <int32_t*>result.data
        cdef Py_ssize_t d, i, offset = 0
        for i in range(self.size):
            firsts[i] = i
        for d in range(self.doc_count):
            if self.doc_bound[d + 1] - self.doc_bound[d] >= LEAST_DOCUMENT:
                self._find_repeats_in(d, offset, firsts)
            offset += len(self.docs[d])
        return result

    cdef _find_repeats_in(self, Py_ssize_t d, Py_ssize_t offset, int32_t* firsts):
        cdef const uint64_t[:] lower = self.docs[d].to_array(LOWER)
        cdef Py_ssize_t i, start = self.doc_bound[d], stop = self.doc_bound[d + 1], row
        if (
            self.position[start] < offset
            or self.position[stop - 1] >= offset + lower.shape[0]
        ):
            raise ValueError("A Doc has been retokenised since its words were read")
        cdef KeyIndex forms = KeyIndex(room=stop - start)
        cdef Buffer memory = Buffer((stop - start + 1) * sizeof(int32_t))
        cdef int32_t* first_by_row = <int32_t*>memory.data
        memset(first_by_row, -1, (stop - start + 1) * sizeof(int32_t))
        for i in range(start, stop):
            row = forms.insert(lower[self.position[i] - offset])
            if first_by_row[row] < 0:
                first_by_row[row] = i
            firsts[i] = first_by_row[row]

    cdef Py_ssize_t sequence_from(self, Py_ssize_t word) noexcept nogil:
        """The first sequence that starts at or after a word."""
        cdef Py_ssize_t low = 0, high = self.sequences, middle
        while low < high:
            middle = (low + high) // 2
            if self.bound[middle] < word:
                low = middle + 1
            else:
                high = middle
        return low
