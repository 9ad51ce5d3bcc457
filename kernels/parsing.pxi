# The parser at prediction time: from encoded words to the columns of a tree.

cdef enum:
    # Sequences are encoded about so many words at a time, which stay in the L2 cache.
    PARSED_WORDS = 128
    PRODUCT_BLOCK = 16


def open_sentence_starts(Words words not None):
    """For each word, whether it may start a sentence. Joins the sequences that only a
    blank line parts, where the Doc says that the sentence goes on."""
    result = empty(words.size, "uint8")
    cdef uint8_t[::1] is_open = result, starts = numpy.zeros(words.size, "uint8")
    cdef Py_ssize_t i, t, s
    for i in range(words.size):
        is_open[i] = words.table[words.position[i], SENT_START] == 0
    for s in range(1, words.sequences):
        i = words.bound[s]
        starts[i] = is_open[i]
        for t in range(words.position[i - 1] + 1, words.position[i] + 1):
            starts[i] |= words.table[t, SENT_START] == 1
    for s in range(words.doc_count):
        if words.doc_bound[s] < words.size:
            starts[words.doc_bound[s]] = True
    words.cut(starts)
    return result


@cython.final
cdef class ParserKernel:
    """All of the parser above its encoder's linear layer.

    `products` and `tags` are weights and a bias each, over the standardised output of
    `recurrence`. The first give each word's rows for `scorer`.
    """

    cdef RecurrentKernel recurrence
    cdef MoveScorer scorer
    cdef Affine products, tags, moves
    cdef Py_ssize_t tag_count

    def __cinit__(
        self, RecurrentKernel recurrence not None, MoveScorer scorer not None, products, tags
    ):
        self.recurrence, self.scorer, self.tag_count = recurrence, scorer, len(tags[0])
        if tags[0].shape[1] != recurrence.width or (
            products[0].shape != (scorer.features.words * scorer.units, recurrence.width)
        ):
            raise ValueError("The parser's layers do not fit")
        self.products = standardised_affine(products)
        weights = numpy.asarray(scorer.weights)[:, :scorer.outputs].T
        self.moves = standardised_affine([weights, numpy.zeros(len(weights))])
        self.tags = standardised_affine(tags) if self.tag_count else None

    def parse(
        self, Words words not None, float[:, ::1] x, const uint8_t[::1] is_open, int threads
    ):
        """(words, 4): each one's head, label, tag and whether it starts a sentence.
        A root is its own head. Changes `x`."""
        if (x.shape[0], x.shape[1], len(is_open)) != (
            words.size, self.recurrence.width, words.size
        ):
            raise ValueError("The rows do not fit the words and the parser")
        result = empty((words.size, 4), "int32")

        def work(Py_ssize_t start, Py_ssize_t stop):
            self._parse(words, x, is_open, result, start, stop)

        spread(threads, work, 0, words.size)
        return result

    cdef _parse(
        self,
        Words words,
        float[:, ::1] x,
        const uint8_t[::1] is_open,
        int32_t[:, ::1] trees,
        Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """The sequences that start among these words."""
        cdef Py_ssize_t first = words.sequence_from(start), end = words.sequence_from(stop)
        cdef Py_ssize_t last, at, size = words.bound[end] - words.bound[first], i
        cdef Py_ssize_t longest = 0
        for i in range(first, end):
            longest = max(longest, words.bound[i + 1] - words.bound[i])
        size = min(size, longest + PARSED_WORDS)
        # Only the pages that are written take any memory: for `products`, a sentence's.
        cdef Buffer products = Buffer(size * self.products.width * sizeof(float))
        cdef Buffer rounded = Buffer(size * x.shape[1] * sizeof(int16_t))
        cdef Buffer nodes = Buffer(size * sizeof(TreeNode)), order = Buffer(4 * size)
        cdef Buffer rows = Buffer(4 * self.scorer.features.size)
        cdef Buffer scores = self.scorer.make_scratch()
        cdef Buffer tag_scores = Buffer(BLOCK * padded(self.tag_count) * sizeof(float))
        cdef ParserRun run
        run.state.nodes, run.state.order = <TreeNode*>nodes.data, <int32_t*>order.data
        run.rounded, run.products = <int16_t*>rounded.data, <float*>products.data
        run.rows, run.scores = <int32_t*>rows.data, <float*>scores.data
        while first < end:
            at = words.bound[first]
            last = min(words.sequence_from(at + PARSED_WORDS), end)
            self.recurrence.encode(&x[at, 0], words.bound + first, last - first, run.rounded)
            with nogil:
                run.base = run.ready = 0
                run.size, run.is_open = words.bound[last] - at, &is_open[at]
                for i in range(first, last):
                    begin_sequence(&run.state, words.bound[i] - at, words.bound[i + 1] - at)
                    self._parse_sequence(&run)
                for i in range(run.size):
                    trees[at + i, 0] = at + run.state.nodes[i].head
                    trees[at + i, 1] = run.state.nodes[i].label
                    trees[at + i, 2] = -1
                    trees[at + i, 3] = run.state.nodes[i].starts_sentence
                if self.tag_count:
                    self._tag(&run, <float*>tag_scores.data, &trees[at, 0])
            first = last

    cdef void _parse_sequence(self, ParserRun* run) noexcept nogil:
        cdef ParserState* s = &run.state
        cdef Py_ssize_t places = self.scorer.features.words
        cdef unsigned moves
        cdef bint may_start
        while reach_choice(s):
            may_start = meet_word(s) and run.is_open[s.front]
            while run.ready < min(s.unseen + self.scorer.features.lookahead, s.stop):
                self._add_products(run)
            self.scorer.features.read(
                s, self.scorer.table.shape[0] - run.base * places, run.rows
            )
            moves = valid_moves(s)
            self.scorer.add_rows(run.rows, run.products, run.scores)
            self._score(moves, run.scores)
            if may_start and run.scores[<int>NEW_SENTENCE] > 0:
                make_move(s, NEW_SENTENCE)
            else:
                make_move(s, self.scorer.best(run.scores, moves))

    cdef inline void _score(self, unsigned moves, float* scores) noexcept nogil:
        """As `MoveScorer.multiply`, but in 16-bit integers, which stay in the L1 cache."""
        cdef Py_ssize_t units = self.scorer.units, width = self.moves.width, j
        cdef float* hidden = scores + self.scorer.width
        cdef int16_t* rounded = <int16_t*>(hidden + units)
        cdef const float* bias = &self.scorer.biases[moves, 0]
        for j from 0 <= j < units by LANES:
            vstore(hidden + j, vmax(vload(hidden + j), vsplat(0)))
        cdef float size = sqrtf(inner(hidden, hidden, units) / units + VARIANCE_FLOOR)
        round_scaled(hidden, units, 1 / size, rounded)
        self.moves.apply(rounded, units, 1, scores)
        memset(scores + width, 0, (self.scorer.width - width) * sizeof(float))
        for j from 0 <= j < self.scorer.width by LANES:
            vstore(scores + j, vfma(vload(scores + j), vsplat(size), vload(bias + j)))

    cdef void _add_products(self, ParserRun* run) noexcept nogil:
        """Compute the next words' rows, in the place of those of finished sentences."""
        cdef Py_ssize_t width = self.products.width, start = run.state.start, count
        if start >= run.ready:
            run.base = run.ready = start
        elif start - run.base >= 4 * (run.ready - start):
            memcpy(
                run.products,
                run.products + (start - run.base) * width,
                (run.ready - start) * width * sizeof(float),
            )
            run.base = start
        count = min(run.size - run.ready, PRODUCT_BLOCK)
        self.products.apply(
            run.rounded + run.ready * self.recurrence.width,
            self.recurrence.width,
            count,
            run.products + (run.ready - run.base) * width,
        )
        run.ready += count

    cdef void _tag(self, const ParserRun* run, float* scores, int32_t* trees) noexcept nogil:
        cdef Py_ssize_t width = self.recurrence.width, done, count, i, tag, best
        cdef const float* row
        for done from 0 <= done < run.size by BLOCK:
            count = min(run.size - done, BLOCK)
            self.tags.apply(run.rounded + done * width, width, count, scores)
            for i in range(count):
                row, best = scores + i * self.tags.width, 0
                for tag in range(self.tag_count):
                    best = tag if row[tag] > row[best] else best
                trees[4 * (done + i) + 2] = best


cdef struct ParserRun:
    ParserState state
    Py_ssize_t size
    const uint8_t* is_open
    int16_t* rounded
    float* products  # of the words from `base` to `ready`
    Py_ssize_t base, ready
    int32_t* rows
    float* scores


def write_trees(
    Words words not None,
    const int32_t[:, ::1] trees,
    const uint64_t[::1] labels,
    const uint64_t[::1] tags,
    uint64_t root,
    uint64_t space_label,
    uint64_t space_tag,
):
    """(tokens, 4) of HEAD, DEP, POS and SENT_START, from what `ParserKernel` gives.

    White space hangs on the token before it or, if it starts a sentence, on that
    sentence's first word. Only in a sentence with no words is it a root.
    """
    if (trees.shape[0], trees.shape[1]) != (words.size, 4):
        raise ValueError("The trees do not fit the words")
    result = empty((words.table.shape[0], 4), UINT64)
    cdef uint64_t[:, ::1] columns = result
    cdef Py_ssize_t d, i, t = 0, first, stop, word, head, anchor, opener
    for d in range(words.doc_count):
        first, stop, i = t, t + len(words.docs[d]), words.doc_bound[d]
        if stop > columns.shape[0]:
            raise ValueError("A Doc has been retokenised since its words were read")
        while t < stop:
            word = words.position[i] if i < words.doc_bound[d + 1] else stop
            anchor, opener = t - 1, -1
            while t < word:
                columns[t, 2], columns[t, 3] = space_tag, <uint64_t>-1
                if t == first or words.table[t, SENT_START] == 1:
                    anchor = opener = t
                    columns[t, 3] = 1
                columns[t, 0], columns[t, 1] = anchor - t, root if anchor == t else space_label
                t += 1
            if word == stop:
                break
            head = trees[i, 0]
            if not (0 <= head < words.size and trees[i, 2] < len(tags)) or (
                head != i and not 0 <= trees[i, 1] < len(labels)
            ):
                raise ValueError("The trees do not fit the words and the labels")
            columns[t, 0] = words.position[head] - t
            columns[t, 1] = root if head == i else labels[trees[i, 1]]
            columns[t, 2] = tags[trees[i, 2]] if trees[i, 2] >= 0 else 0
            columns[t, 3] = 1 if trees[i, 3] else <uint64_t>-1
            if opener >= 0 and words.table[t, SENT_START] != 1:
                columns[t, 3] = <uint64_t>-1
                for anchor in range(opener, t):
                    columns[anchor, 0], columns[anchor, 1] = t - anchor, space_label
            t += 1
            i += 1
    return result
