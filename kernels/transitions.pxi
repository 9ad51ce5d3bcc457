# The parser's transition system: arc-hybrid with a swap (de Lhoneux et al., 2017), which
# can build any tree. When a word first reaches the front of the buffer, the parser also
# decides whether it starts a sentence. If so, the buffer ends there until the stack is
# down to one word, the root.

# The network's outputs. An arc with label l is the class LEFT_ARC or RIGHT_ARC + 2 * l.
cpdef enum Move:
    NEW_SENTENCE, SHIFT, SWAP, LEFT_ARC, RIGHT_ARC

# A place in the state is a row of numbers: one of the first two of these, a depth, and
# up to PLACE_STEPS of the others, each of which goes to a child.
cpdef enum Place:
    ON_STACK, IN_BUFFER, LEFT1, LEFT2, RIGHT1, RIGHT2

cdef enum:
    PLACE_STEPS = 2
    PLACE_SIZE = 2 + PLACE_STEPS
    NO_WORD = -1
    ALL_MOVES = 31
    # Each new word permits so many more swaps, which keeps the time linear.
    SWAPS_PER_WORD = 8
    DISTANCE_BUCKETS = 12


cdef struct TreeNode:
    int32_t head  # the word itself, for a root
    int32_t label
    int32_t children[4]  # the outermost two on the left, and on the right
    bint starts_sentence


cdef struct ParserState:
    TreeNode* nodes
    # The stack is order[start:top] and the buffer order[front:limit]. The words from
    # `unseen` on have not been at the buffer's front, and the sequence ends at `stop`.
    int32_t* order
    Py_ssize_t start, top, front, unseen, limit, stop
    Py_ssize_t swaps_left


cdef void begin_sequence(ParserState* s, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(start, stop):
        s.order[i] = s.nodes[i].head = i
        s.nodes[i].label, s.nodes[i].starts_sentence = -1, False
        for k in range(4):
            s.nodes[i].children[k] = NO_WORD
    s.front, s.stop = start, stop
    begin_sentence(s)


cdef inline void begin_sentence(ParserState* s) noexcept nogil:
    s.nodes[s.front].starts_sentence = True
    s.start = s.top = s.front
    s.unseen, s.limit, s.swaps_left = s.front + 1, s.stop, SWAPS_PER_WORD


cdef inline bint reach_choice(ParserState* s) noexcept nogil:
    """Make the moves that have no rival. False when the sequence is finished."""
    while True:
        if s.top == s.start:
            make_move(s, SHIFT)
        if s.front < s.limit or s.top > s.start + 1:
            return True
        if s.front == s.stop:
            return False
        begin_sentence(s)


cdef inline bint meet_word(ParserState* s) noexcept nogil:
    """Whether the buffer's front is a word that has not been there before."""
    if s.front < s.unseen or s.front == s.limit:
        return False
    s.unseen += 1
    s.swaps_left += SWAPS_PER_WORD
    return True


cdef inline unsigned valid_moves(const ParserState* s) noexcept nogil:
    """A bit for each Move, when the stack is not empty."""
    cdef unsigned moves = (s.top > s.start + 1) << <int>RIGHT_ARC
    if s.front < s.limit:
        moves |= 1 << <int>SHIFT | 1 << <int>LEFT_ARC
        if s.swaps_left and s.order[s.top - 1] < s.order[s.front]:
            moves |= 1 << <int>SWAP
    return moves


cdef inline int move_of(Py_ssize_t output) noexcept nogil:
    return output if output < LEFT_ARC else LEFT_ARC + (output - LEFT_ARC) % 2


cdef inline void make_move(ParserState* s, Py_ssize_t output) noexcept nogil:
    cdef int move = move_of(output)
    cdef int32_t word
    if move == NEW_SENTENCE:
        s.limit = s.front
    elif move == SHIFT:
        s.order[s.top] = s.order[s.front]
        s.top += 1
        s.front += 1
    else:
        s.top -= 1
        word = s.order[s.top]
        if move == SWAP:
            s.front -= 1
            s.order[s.front], s.order[s.front + 1] = s.order[s.front + 1], word
            s.swaps_left -= 1
        else:
            s.nodes[word].label = (output - LEFT_ARC) // 2
            attach_word(s.nodes, word, s.order[s.front if move == LEFT_ARC else s.top - 1])


cdef inline void attach_word(TreeNode* nodes, int32_t word, int32_t head) noexcept nogil:
    cdef int side = 1 if word > head else -1
    cdef int32_t* outermost = nodes[head].children + 1 + side
    nodes[word].head = head
    if outermost[0] == NO_WORD or side * (word - outermost[0]) > 0:
        outermost[0], outermost[1] = word, outermost[0]
    elif outermost[1] == NO_WORD or side * (word - outermost[1]) > 0:
        outermost[1] = word


cdef inline Py_ssize_t word_at(const ParserState* s, const int32_t* place) noexcept nogil:
    cdef Py_ssize_t word = NO_WORD, k
    if place[0] == ON_STACK:
        if s.top - place[1] > s.start:
            word = s.order[s.top - 1 - place[1]]
    elif s.front + place[1] < s.limit:
        word = s.order[s.front + place[1]]
    for k in range(2, PLACE_SIZE):
        if place[k] and word != NO_WORD:
            word = s.nodes[word].children[place[k] - <int>LEFT1]
    return word


cdef inline Py_ssize_t distance_bucket(Py_ssize_t one, Py_ssize_t other) noexcept nogil:
    cdef Py_ssize_t gap = other - one
    if one == NO_WORD or other == NO_WORD:
        return 0
    if gap < 6:
        return 1 + max(gap, 0)
    return 7 + (gap >= 8) + (gap >= 11) + (gap >= 16) + (gap >= 26)


@cython.final
cdef class StateFeatures:
    """Reads a state as rows to add up, by lists of places.

    Each of `words` gives a row of that word's own. The rest come from one table: first
    a row for each of `words` being absent, then those for each pair of `distances`, and
    last those for `labels`, so that a new label only lengthens the table.
    """

    cdef const int32_t[:, ::1] places
    cdef readonly Py_ssize_t words, size
    cdef Py_ssize_t labels, distances, lookahead

    def __cinit__(self, words, labels, distances):
        self.words, self.labels, self.distances = len(words), len(labels), len(distances)
        self.size = self.words + self.labels + self.distances
        places = [*words, *labels, *(p for one, other in distances for p in (one, other))]
        for where, depth, *steps in places:
            if not (
                where in (ON_STACK, IN_BUFFER)
                and depth >= 0
                and len(steps) <= PLACE_STEPS
                and all(LEFT1 <= step <= RIGHT2 for step in steps)
            ):
                raise ValueError(f"{[where, depth, *steps]} is no place")
        self.places = numpy.array(
            [[*place] + [0] * (PLACE_SIZE - len(place)) for place in places], "int32"
        )
        self.lookahead = max([p[1] for p in words if p[0] == IN_BUFFER], default=0)

    def table_size(self, Py_ssize_t labels):
        return self.words + DISTANCE_BUCKETS * self.distances + (labels + 1) * self.labels

    cdef inline void read(
        self, const ParserState* s, Py_ssize_t word_zero, int32_t* rows
    ) noexcept nogil:
        """The words' own rows are numbered on from `word_zero`."""
        cdef const int32_t* place = &self.places[0, 0]
        cdef Py_ssize_t k, word, at = self.words + DISTANCE_BUCKETS * self.distances
        for k in range(self.words):
            word = word_at(s, place)
            rows[k] = k if word == NO_WORD else word_zero + word * self.words + k
            place += PLACE_SIZE
        rows += self.words
        for k in range(self.labels):
            word = word_at(s, place)
            rows[k] = at + k + self.labels * (0 if word == NO_WORD else s.nodes[word].label + 1)
            place += PLACE_SIZE
        rows += self.labels
        for k in range(self.distances):
            at = distance_bucket(word_at(s, place), word_at(s, place + PLACE_SIZE))
            rows[k] = self.words + DISTANCE_BUCKETS * k + at
            place += 2 * PLACE_SIZE


@cython.final
cdef class MoveScorer:
    """relu(the sum of a state's rows) @ weights.T + bias"""

    cdef StateFeatures features
    cdef const float[:, ::1] table
    cdef float[:, ::1] weights
    cdef float[:, ::1] biases  # for each set of valid moves, with the others ruled out
    cdef Py_ssize_t units, outputs, width

    def __cinit__(self, StateFeatures features not None, table, weights, bias):
        self.features = features
        self.outputs, self.units = weights.shape
        labels, odd = divmod(len(weights) - LEFT_ARC, 2)
        if odd or labels < 1 or self.units % 32 or (
            table.shape != (features.table_size(labels), self.units)
        ):
            raise ValueError(f"Layers of {table.shape} and {weights.shape} do not fit")
        self.width = 4 * padded((self.outputs + 3) // 4)
        self.table = table
        self.weights = aligned_zeros((self.units, self.width), "float32")
        numpy.asarray(self.weights)[:, :self.outputs] = weights.T
        moves = numpy.array([move_of(output) for output in range(self.outputs)])
        valid = (numpy.arange(ALL_MOVES + 1)[:, None] | 1) >> moves & 1
        biases = numpy.full((len(valid), self.width), -numpy.inf, "float32")
        biases[:, :self.outputs] = numpy.where(valid, bias, -numpy.inf)
        self.biases = biases

    cdef Buffer make_scratch(self):
        """For the scores, the hidden units, a list of the active ones, and pointers."""
        return Buffer((self.width + 2 * self.units + 2 * self.features.size + 2) * 4)

    cdef void add_rows(
        self, const int32_t* rows, const float* products, float* scratch
    ) noexcept nogil:
        """Rows past the table's are those of `products`."""
        cdef Py_ssize_t units = self.units, size = self.features.size, j, k, v
        cdef float* hidden = scratch + self.width
        cdef const float** row = <const float**>(hidden + 2 * units)
        cdef vec sums[2]
        for k in range(size):
            j = rows[k] - self.table.shape[0]
            row[k] = (&self.table[0, 0] + rows[k] * units) if j < 0 else products + j * units
        for j from 0 <= j < units by 2 * LANES:
            sums[0] = sums[1] = vsplat(0)
            for k in range(size):
                for v in range(2):
                    sums[v] = vadd(sums[v], vload(row[k] + j + v * LANES))
            for v in range(2):
                vstore(hidden + j + v * LANES, sums[v])

    cdef Py_ssize_t multiply(self, unsigned moves, float* scratch) noexcept nogil:
        """After `add_rows`. Most units are zero, and are skipped. Returns how many are not."""
        cdef Py_ssize_t j, k, v, count = 0
        cdef const float* hidden = scratch + self.width
        cdef int32_t* active = <int32_t*>(hidden + self.units)
        cdef const float* weights
        cdef vec sums[4]
        cdef vec unit
        for j in range(self.units):
            active[count] = j
            count += hidden[j] > 0
        for j from 0 <= j < self.width by 4 * LANES:
            for v in range(4):
                sums[v] = vload(&self.biases[moves, j + v * LANES])
            for k in range(count):
                unit, weights = vsplat(hidden[active[k]]), &self.weights[active[k], j]
                for v in range(4):
                    sums[v] = vfma(unit, vload(weights + v * LANES), sums[v])
            for v in range(4):
                vstore(scratch + j + v * LANES, sums[v])
        return count

    cdef Py_ssize_t best(self, float* scores, unsigned moves) noexcept nogil:
        """Always one of `moves`, even if the weights are not numbers."""
        cdef Py_ssize_t j, output
        cdef unsigned found
        cdef vec highest = vsplat(-INFINITY)
        scores[<int>NEW_SENTENCE] = -INFINITY
        for j from 0 <= j < self.width by LANES:
            highest = vmax(highest, vload(scores + j))
        highest = vsplat(vlargest(highest))
        for j from 0 <= j < self.width by LANES:
            found = vat_least(vload(scores + j), highest)
            if found:
                output = j + lowest_bit(found)
                if output < self.outputs and moves >> move_of(output) & 1:
                    return output
        return lowest_bit(moves)
