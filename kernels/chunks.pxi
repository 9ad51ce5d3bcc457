# From text to token ids, tokenising each distinct run between white space only once.

cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4) nogil

ctypedef fused character:
    uint8_t
    uint16_t
    uint32_t

cdef struct Chunk:
    uint64_t key  # 0 for the end of a line
    Py_ssize_t start, stop


@cython.final
cdef class ChunkCache:
    """Remembers the token ids of chunks of text, by their 64-bit hashes.

    joints: Pairs of characters. White space between such a pair does not end a chunk.
    """

    cdef KeyIndex index, joints
    cdef array.array bounds, ids  # row r has the ids from bounds[r] to bounds[r + 1]

    def __cinit__(self, joints=()):
        self.index = KeyIndex()
        self.joints = index_joints(joints)
        self.bounds, self.ids = array.array("q", [0, 1]), array.array("i", [0])

    def __len__(self):
        return len(self.index) - 1

    def encode(self, str text, learn):
        """The ids of the tokens in `text`, with 0 for each line feed.

        learn: From a list of new chunks to the number of tokens in each, and the ids
            of all those tokens. If it fails, the cache is of no further use.
        """
        cdef Buffer memory = Buffer(len(text) * sizeof(Chunk))
        cdef Chunk* chunks = <Chunk*>memory.data
        cdef void* data = PyUnicode_DATA(text)
        cdef Py_ssize_t count
        if PyUnicode_KIND(text) == 1:
            count = find_chunks(<uint8_t*>data, len(text), self.joints, chunks)
        elif PyUnicode_KIND(text) == 2:
            count = find_chunks(<uint16_t*>data, len(text), self.joints, chunks)
        else:
            count = find_chunks(<uint32_t*>data, len(text), self.joints, chunks)

        cdef int32_t[::1] rows = empty(count, "int32")
        cdef Py_ssize_t i, known
        cdef list new = []
        for i in range(count):
            if i + 16 < count:
                self.index.fetch(chunks[i + 16].key)
            known = self.index.size
            rows[i] = self.index.insert(chunks[i].key)
            if rows[i] == known:
                new.append(text[chunks[i].start:chunks[i].stop])
        if new:
            self._remember(len(new), *learn(new))
        return self._expand(rows)

    def _remember(self, count, lengths, ids):
        lengths = numpy.asarray(lengths, "int64")
        if len(lengths) != count or lengths.min() < 0 or lengths.sum() != len(ids):
            raise ValueError("The ids do not match the chunks")
        self.bounds.frombytes((len(self.ids) + lengths.cumsum()).tobytes())
        self.ids.frombytes(numpy.asarray(ids, "int32").tobytes())

    cdef _expand(self, const int32_t[::1] rows):
        if len(self.bounds) != self.index.size + 1:
            raise ValueError("An earlier call failed to tokenise its chunks")
        cdef const long long* bounds = self.bounds.data.as_longlongs
        cdef const int* known = self.ids.data.as_ints
        cdef Py_ssize_t i, j, size = 0
        for i in range(rows.shape[0]):
            if i + 16 < rows.shape[0]:
                prefetch(bounds + rows[i + 16])
            prefetch(known + bounds[rows[i]])
            size += bounds[rows[i] + 1] - bounds[rows[i]]
        result = empty(size, "int32")
        cdef int32_t[::1] ids = result
        size = 0
        for i in range(rows.shape[0]):
            for j in range(bounds[rows[i]], bounds[rows[i] + 1]):
                ids[size] = known[j]
                size += 1
        return result


cdef inline uint64_t joint(uint64_t left, uint64_t right) noexcept:
    return (left + 1) << 32 | right


cdef inline bint is_space(uint32_t code) noexcept:
    return (code <= 32 or code >= 128) and Py_UNICODE_ISSPACE(code)


cdef Py_ssize_t find_chunks(
    const character* text, Py_ssize_t size, KeyIndex joints, Chunk* chunks
) noexcept:
    cdef Py_ssize_t at = 0, count = 0, start
    cdef uint64_t key = 0  # of the last chunk, if that is on this line
    while at < size:
        if text[at] == 10:
            key = 0
            chunks[count] = Chunk(0, at, at)
            count += 1
        if is_space(text[at]):
            at += 1
            continue
        start = at
        if key and joints._cell(joint(text[chunks[count - 1].stop - 1], text[at])).key:
            count -= 1
            start = chunks[count].start
            for at in range(chunks[count].stop, at + 1):
                key = mix(key, text[at])
            at += 1
        else:
            key = 0x243F6A8885A308D3ULL
        while at < size and not is_space(text[at]):
            key = mix(key, text[at])
            at += 1
        key |= key == 0
        chunks[count] = Chunk(key, start, at)
        count += 1
    return count


def look_up_chunks(str text, dict known, KeyIndex joints, learn):
    """The words, spaces and special norms of a text, cut where spaCy's tokenizer cuts.

    known: For each chunk or run of white space, a tuple of its words; or, if it has
        a space or a norm in it, a list of (word, space, norm or None).
    joints: From `index_joints`.
    learn: Gives the same for a chunk that `known` lacks.
    """
    cdef void* data = PyUnicode_DATA(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t size = len(text), at = 0, start, stop
    cdef Py_UCS4 last
    cdef bint is_open
    cdef list words = [], spaces = [], norms = []
    while at < size:
        start = at
        stop = at = skip(kind, data, at, size, True)
        is_open = stop == start  # or else this is a run of white space
        while is_open:
            stop = skip(kind, data, at, size, False)
            at = skip(kind, data, stop, size, True)
            last = PyUnicode_READ(kind, data, stop - 1)
            is_open = at < size and joints._cell(
                joint(last, PyUnicode_READ(kind, data, at))
            ).key != 0
        chunk = text[start:stop]
        tokens = known.get(chunk)
        if tokens is None:
            tokens = learn(chunk)
        if type(tokens) is tuple:
            for word in <tuple>tokens:
                words.append(word)
                spaces.append(False)
        else:
            for word, space, norm in tokens:
                if norm is not None:
                    norms.append((len(words), norm))
                words.append(word)
                spaces.append(space)
        at = stop
        if at < size and PyUnicode_READ(kind, data, at) == 32:
            spaces[len(spaces) - 1] = True
            at += 1
    return words, spaces, norms


def index_joints(joints):
    cdef KeyIndex index = KeyIndex(room=16 * len(joints))
    for left, right in joints:
        index.insert(joint(ord(left), ord(right)))
    return index


cdef inline Py_ssize_t skip(
    int kind, void* data, Py_ssize_t at, Py_ssize_t size, bint spaces
) noexcept:
    while at < size and is_space(PyUnicode_READ(kind, data, at)) == spaces:
        at += 1
    return at
