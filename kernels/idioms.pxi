# Matching idioms, with their inflections, slots and gaps, by walking a trie.

cpdef enum Symbol:
    # The trie's edges. Words are numbered from FIRST_WORD.
    COMMA = 1  # may be left out
    OBJECT = 2  # a pronoun or a few words
    OWNER = 3  # a possessive pronoun, or a few words and 's
    DEFINITE = 4
    INDEFINITE = 5
    PASSIVE = 6  # a few HELPERs, one of which is a BE
    FIRST_WORD = 7

cpdef enum Role:
    # Bits that say what a token can do besides matching an edge.
    HYPHEN = 1  # passed over, and part of the idiom
    QUOTE = 2  # passed over
    CLITIC = 4  # ends an OWNER
    BREAK = 8  # in no gap or slot
    HELPER = 16  # as each word of "have not been" is
    BE = 32

cpdef enum Limit:
    LONGEST_MATCH = 62
    LONGEST_SLOT = 3
    LONGEST_PASSIVE = 5
    # A match's cost is its inflections, and this for each word put in, swapped or lost.
    CHANGE = 64

cdef struct Search:
    const int32_t* forms  # two for each word: the rows of its text and its lemma
    const uint8_t* roles
    Py_ssize_t start, stop


@cython.final
cdef class IdiomTrie:
    """Threads may share it.

    forms: The hashes of lower-case tokens. Row f plays the `roles[f]`, and can be read
        as each symbol and cost in `readings[bounds[f]:bounds[f + 1]]`.
    edges: The key `node << 32 | symbol` has its child's number as its row.
    nodes: For each, the idiom that ends there or -1; the most cost that it bears; the
        most that any idiom further on bears; and a bit for each Symbol that leaves it.
    """

    cdef KeyIndex forms, edges
    cdef const uint8_t[::1] roles
    cdef const int32_t[::1] bounds
    cdef const int32_t[:, ::1] readings, nodes

    def __cinit__(self, KeyIndex forms, roles, bounds, readings, KeyIndex edges, nodes):
        if not (
            len(forms) == len(roles) == len(bounds) - 1
            and 0 <= bounds.min() <= bounds.max() <= len(readings)
            and readings.shape[1] == 2
            and nodes.shape == (len(edges), 4)
        ):
            raise ValueError("The trie's tables do not match")
        self.forms, self.edges, self.roles = forms, edges, roles
        self.bounds, self.readings, self.nodes = bounds, readings, nodes

    def match(self, Words words not None, const uint64_t[:, ::1] tokens):
        """Every way that an idiom fits: (start, end, idiom, cost, own).

        tokens: LOWER, LEMMA and IS_PUNCT for each row of `words.tokens`.
        Positions count words. Bit i of `own` is set if word start + i is the idiom's.
        """
        if tokens.shape[0] != words.table.shape[0] or tokens.shape[1] != 3:
            raise ValueError("The tokens do not fit the words")
        cdef Buffer memory = Buffer(words.size * (2 * sizeof(int32_t) + 1))
        cdef int32_t* forms = <int32_t*>memory.data
        cdef uint8_t* roles = <uint8_t*>(forms + 2 * words.size)
        cdef const uint64_t* token
        cdef Py_ssize_t i, s
        for i in range(words.size):
            token = &tokens[words.position[i], 0]
            forms[2 * i] = self.forms._cell(token[0]).row
            forms[2 * i + 1] = self.forms._cell(token[1]).row if token[1] else 0
            roles[i] = self.roles[forms[2 * i]] | (BREAK if token[2] else 0)
        cdef list found = []
        cdef Search search = Search(forms, roles, 0, 0)
        for s in range(words.sequences):
            for i in range(words.bound[s], words.bound[s + 1]):
                if forms[2 * i] or forms[2 * i + 1]:
                    search.start = i
                    search.stop = min(words.bound[s + 1], i + LONGEST_MATCH)
                    self._step(&search, 0, i, 0, 0, found)
        return found

    cdef inline int32_t _child(self, int32_t node, int32_t symbol) noexcept:
        return self.edges._cell(<uint64_t>node << 32 | <uint64_t>symbol).row

    cdef inline int32_t _special(self, int32_t node, int32_t symbol) noexcept:
        return self._child(node, symbol) if self.nodes[node, 3] >> symbol & 1 else 0

    cdef int _arrive(
        self, Search* search, int32_t node, Py_ssize_t at, int cost, uint64_t own, list found
    ) except -1:
        """Having just read a word."""
        if self.nodes[node, 0] >= 0 and cost <= self.nodes[node, 1]:
            found.append((search.start, at, self.nodes[node, 0], cost, own))
        return self._step(search, node, at, cost, own, found)

    cdef int _step(
        self, Search* search, int32_t node, Py_ssize_t at, int cost, uint64_t own, list found
    ) except -1:
        if at >= search.stop or cost > self.nodes[node, 2]:
            return 0
        cdef uint64_t bit = <uint64_t>1 << (at - search.start)
        cdef bint inside = at > search.start
        cdef int32_t child, form, symbol, extra
        cdef Py_ssize_t r, source, end
        cdef uint8_t seen = 0
        for source in range(2):
            form = search.forms[2 * at + source]
            if source and form == search.forms[2 * at]:
                break
            for r in range(self.bounds[form], self.bounds[form + 1]):
                extra = self.readings[r, 1]
                # A lemma stands only for itself, and no match starts with a swap.
                if (source and extra) or (extra >= CHANGE and not inside):
                    continue
                child = self._child(node, self.readings[r, 0])
                if child:
                    self._arrive(
                        search, child, at + 1, cost + extra + source,
                        own | bit if extra < CHANGE else own, found,
                    )
        for symbol in range(COMMA, PASSIVE):
            child = self._special(node, symbol)
            if child and symbol != OWNER:  # leave it out
                extra = 0 if symbol == COMMA else CHANGE
                self._step(search, child, at, cost + extra, own, found)
            if child and inside and (symbol == OBJECT or symbol == OWNER):
                for end in range(at + 1, min(at + LONGEST_SLOT + 1, search.stop)):
                    if search.roles[end - 1] & BREAK:
                        break
                    if symbol == OBJECT:
                        self._step(search, child, end, cost + 1, own, found)
                    elif search.roles[end] & CLITIC:
                        self._step(search, child, end + 1, cost + 1, own, found)
        if not inside:
            return 0
        child = self._special(node, PASSIVE)
        if child:
            for end in range(at, min(at + LONGEST_PASSIVE, search.stop)):
                if not search.roles[end] & HELPER:
                    break
                seen |= search.roles[end]
                if seen & BE:
                    self._step(search, child, end + 1, cost + 1, own, found)
        if search.roles[at] & HYPHEN:
            self._step(search, node, at + 1, cost, own | bit, found)
        elif search.roles[at] & QUOTE:
            self._step(search, node, at + 1, cost, own, found)
        elif not search.roles[at] & BREAK:
            self._step(search, node, at + 1, cost + CHANGE, own, found)
        return 0


def add_contexts(
    const float[:, ::1] table,
    const int32_t[::1] rows,
    const int32_t[:, ::1] uses,
    Py_ssize_t window,
    float[:, ::1] sums,
):
    """For each use (start, end, target), add the unit vector of its context to
    `sums[target]`. That is the direction of the sum of `table[rows[i]]` over `window`
    places on each side, as far as a BOUNDARY, without other negative rows."""
    cdef Py_ssize_t width = table.shape[1], count = rows.shape[0], u, i, j, side
    check_table(table)
    if sums.shape[1] != width:
        raise ValueError("The sums are not as wide as the table")
    for i in range(count):
        if rows[i] >= table.shape[0]:
            raise IndexError(f"Row {rows[i]} is outside a table of {table.shape[0]}")
    for u in range(uses.shape[0]):
        if not (0 <= uses[u, 0] <= uses[u, 1] <= count and 0 <= uses[u, 2] < sums.shape[0]):
            raise IndexError(f"Use {u} is outside the text or the sums")
    cdef Buffer scratch = Buffer(width * sizeof(float))
    cdef float* context = <float*>scratch.data
    cdef float length
    with nogil:
        for u in range(uses.shape[0]):
            memset(context, 0, width * sizeof(float))
            for side in range(2):
                for j in range(window):
                    i = uses[u, 1] + j if side else uses[u, 0] - 1 - j
                    if not 0 <= i < count or rows[i] == BOUNDARY:
                        break
                    if rows[i] >= 0:
                        add_scaled(context, &table[rows[i], 0], 1, width)
            length = sqrtf(inner(context, context, width))
            if length > 0:
                add_scaled(&sums[uses[u, 2], 0], context, 1 / length, width)
