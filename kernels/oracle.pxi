# The parser's teacher: the static-dynamic oracle of de Lhoneux et al. (2017). It names
# the moves that lose the fewest gold arcs from any state, so the parser can follow its
# own mistakes in training. Swaps follow the gold tree's projective order.

# What the oracle says of each of a state's outputs.
cpdef enum Verdict:
    IRRELEVANT, WRONG_MOVE, RIGHT_MOVE

cdef enum:
    IMPOSSIBLE = 1 << 30


cdef struct GoldNode:
    int32_t head  # while the arc can still be made, and then NO_WORD
    int32_t label  # or -1
    int32_t waiting  # how many of its dependents it can still get
    int32_t rank  # in the projective order
    int32_t child, sibling  # the first and the next


cdef void prepare_gold(
    GoldNode* gold, const int32_t* heads, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """For one sentence. Unless it is a whole tree, its words keep their order."""
    cdef Py_ssize_t i, head, root = NO_WORD
    for i in range(start, stop):
        gold[i].waiting, gold[i].child, gold[i].sibling = 0, NO_WORD, NO_WORD
    for i in reversed(range(start, stop)):
        head = gold[i].head = heads[i] if start <= heads[i] < stop else NO_WORD
        if head == i:
            root = i
        elif head != NO_WORD:
            gold[head].waiting += 1
            gold[i].sibling, gold[head].child = gold[head].child, i
    if root == NO_WORD or rank_words(gold, root) < stop - start:
        for i in range(start, stop):
            gold[i].rank = i


cdef Py_ssize_t rank_words(GoldNode* gold, Py_ssize_t root) noexcept nogil:
    """Number a tree's words, each after its left children's trees and before its right
    children's. Returns how many there are."""
    cdef Py_ssize_t word = root, count = 0, child
    gold[root].rank = -1
    while True:
        child = gold[word].child
        if gold[word].rank < 0 and (child == NO_WORD or child > word):
            gold[word].rank = count
            count += 1
        if child != NO_WORD:
            gold[word].child, gold[child].rank = gold[child].sibling, -1
            word = child
        elif word == root:
            return count
        else:
            word = gold[word].head


cdef inline void give_up_arc(GoldNode* gold, Py_ssize_t word) noexcept nogil:
    if gold[word].head != NO_WORD and gold[word].head != word:
        gold[gold[word].head].waiting -= 1
    gold[word].head = NO_WORD


cdef int shift_cost(
    const ParserState* s, GoldNode* gold, Py_ssize_t end, bint is_made
) noexcept nogil:
    """The arcs between the buffer's front and the stack that a shift loses."""
    cdef Py_ssize_t word = s.order[s.front], at, other, cost = 0
    cdef bint loses_head = gold[word].head == word
    for at in range(s.front + 1, end):
        other = s.order[at]
        if other > word and gold[other].rank < gold[word].rank:
            return 0  # a swap will bring it back
    for at in range(s.start, s.top):
        other = s.order[at]
        loses_head |= other == gold[word].head and at < s.top - 1
        if gold[other].head == word:
            cost += 1
            if is_made:
                give_up_arc(gold, other)
    if is_made and loses_head:
        give_up_arc(gold, word)
    return cost + loses_head


cdef bint judge_moves(
    const ParserState* s,
    GoldNode* gold,
    Py_ssize_t end,
    unsigned moves,
    uint8_t* verdicts,
    Py_ssize_t outputs,
) noexcept nogil:
    """Write the verdicts, in a sentence that ends at `end`. True if a swap is due."""
    cdef Py_ssize_t word = s.order[s.top - 1], output
    cdef int costs[5]
    cdef int labels[5]
    cdef int move, head, least = IMPOSSIBLE
    for move in range(<int>SHIFT, <int>RIGHT_ARC + 1):
        costs[move], labels[move] = IMPOSSIBLE, -1
        if moves >> move & 1:
            if move == SHIFT:
                costs[move] = shift_cost(s, gold, end, False)
            elif move == SWAP:
                if gold[word].rank > gold[s.order[s.front]].rank:
                    costs[move] = -1
            else:
                head = s.order[s.front if move == LEFT_ARC else s.top - 2]
                costs[move] = gold[word].waiting
                if gold[word].head == head:
                    labels[move] = gold[word].label
                elif gold[word].head != NO_WORD:
                    costs[move] += 1
        least = min(least, costs[move])
    for output in range(<int>SHIFT, outputs):
        move = move_of(output)
        if moves >> move & 1:
            verdicts[output] = WRONG_MOVE + (
                costs[move] == least and labels[move] in (-1, (output - LEFT_ARC) // 2)
            )
    return least < 0


cdef void follow_move(
    ParserState* s, GoldNode* gold, Py_ssize_t end, Py_ssize_t output
) noexcept nogil:
    cdef Py_ssize_t word = s.order[s.top - 1], other
    if output == SHIFT:
        shift_cost(s, gold, end, True)
    elif output != SWAP:
        give_up_arc(gold, word)
        for other in range(s.start, end if gold[word].waiting else 0):
            if gold[other].head == word:
                give_up_arc(gold, other)
    make_move(s, output)


def explore_moves(
    MoveScorer scorer not None,
    const float[:, ::1] products,
    const int32_t[::1] bounds,
    const int32_t[:, ::1] trees,
    double obedience=0,
):
    """Parse some sequences, and return each state's rows and verdicts.

    products: For each word, its row for each place, side by side.
    trees: (3, words). Each word's head, which is itself for a root, and its label, or
        -1 if unknown; and 1 if it starts a sentence, -1 if not, or 0 if unknown.
    obedience: The share of the sentences in which the parser makes only right moves.
        In the others it makes its own, but for swaps and sentence starts.
    """
    cdef StateFeatures features = scorer.features
    cdef Py_ssize_t size = products.shape[0], count = 0, sequence, end, output, i
    if (trees.shape[0], trees.shape[1], products.shape[1]) != (
        3, size, features.words * scorer.units
    ) or not (size and len(bounds)) or (numpy.diff(bounds) <= 0).any():
        raise ValueError("The trees, the sequences and the products do not fit")
    check_rows(&bounds[0], bounds.shape[0], size + 1)
    # Only the pages that are written take any memory.
    cdef Py_ssize_t most = size * (3 + 2 * SWAPS_PER_WORD)
    results = empty((most, features.size), "int32"), empty((most, scorer.outputs), "uint8")
    cdef int32_t[:, ::1] rows = results[0]
    cdef uint8_t[:, ::1] verdicts = results[1]
    cdef const uint8_t[::1] obeys = (numpy.random.random(size) < obedience).view("uint8")
    cdef const int32_t* starts = &trees[2, 0]
    cdef Buffer nodes = Buffer(size * sizeof(TreeNode)), order = Buffer(4 * size)
    cdef Buffer gold_nodes = Buffer(size * sizeof(GoldNode)), scratch = scorer.make_scratch()
    cdef GoldNode* gold = <GoldNode*>gold_nodes.data
    cdef float* scores = <float*>scratch.data
    cdef uint8_t* verdict
    cdef unsigned moves
    cdef ParserState s
    s.nodes, s.order = <TreeNode*>nodes.data, <int32_t*>order.data
    with nogil:
        for i in range(size):
            gold[i].label = max(trees[1, i], -1)
        for sequence in range(bounds.shape[0] - 1):
            end = bounds[sequence]
            begin_sequence(&s, end, bounds[sequence + 1])
            while reach_choice(&s):
                if s.start >= end:
                    end = s.start + 1
                    while end < s.stop and starts[end] != 1:
                        end += 1
                    prepare_gold(gold, &trees[0, 0], s.start, end)
                features.read(&s, scorer.table.shape[0], &rows[count, 0])
                verdict = &verdicts[count, 0]
                memset(verdict, IRRELEVANT, scorer.outputs)
                count += 1
                if meet_word(&s) and starts[s.front]:
                    verdict[<int>NEW_SENTENCE] = WRONG_MOVE + (s.front == end)
                    if s.front == end:
                        make_move(&s, NEW_SENTENCE)
                        continue
                moves = valid_moves(&s)
                if judge_moves(&s, gold, end, moves, verdict, scorer.outputs):
                    output = SWAP
                else:
                    moves &= ~(1 << <int>SWAP)
                    scorer.add_rows(&rows[count - 1, 0], &products[0, 0], scores)
                    scorer.multiply(moves, scores)
                    for i in range(scorer.outputs if obeys[s.start] else 0):
                        if verdict[i] != RIGHT_MOVE:
                            scores[i] = -INFINITY
                    output = scorer.best(scores, moves)
                follow_move(&s, gold, end, output)
    return results[0][:count], results[1][:count]
