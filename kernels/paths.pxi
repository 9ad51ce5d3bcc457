# How each word stands to a predicate: its distance, and the path between them in the
# dependency tree. Saved models depend on these exact keys.
#
# A word's junction is the lowest ancestor that it shares with the predicate. Its branch
# is the junction's dependent that leads to it, and is most often the head of the
# argument that it is in (Xue and Palmer, 2004); its twig is the next word on that path.

cdef enum:
    PATH_KEYS = 8
    RELATIVES = 4  # the word, the predicate, the branch and the junction


cdef struct Route:
    int32_t junction, branch, twig
    int32_t ups, downs  # steps from the predicate to the junction, and on to the word
    uint64_t climb  # a hash of the labels on the way up


def describe_pairs(
    const int32_t[::1] heads,
    const uint64_t[::1] labels,
    const int32_t[::1] starts,
    const int32_t[::1] bounds,
    const int32_t[::1] anchors,
):
    """Keys (pairs, 8) and relatives (pairs, 4), for sequences as `surround` takes them.

    Sequence s pairs the predicate at its anchor with the words from starts[s] on.
    `heads` are words; one that is its own, or lies outside the sequence, marks a root.
    """
    cdef Py_ssize_t count = anchors.shape[0], s, t, length, longest = 0
    if starts.shape[0] != count or bounds.shape[0] != count + 1:
        raise ValueError("Each sequence needs a start, bounds and an anchor")
    check_anchors(bounds[count], bounds, anchors)
    for s in range(count):
        length = bounds[s + 1] - bounds[s]
        longest = max(longest, length)
        if not 0 <= starts[s] <= min(heads.shape[0], labels.shape[0]) - length:
            raise ValueError(f"A sequence from word {starts[s]} is outside the words")
    keys = empty((bounds[count], PATH_KEYS), UINT64)
    relatives = empty((bounds[count], RELATIVES), "int32")
    cdef uint64_t[:, ::1] keys_ = keys
    cdef int32_t[:, ::1] relatives_ = relatives
    cdef Buffer memory = Buffer(longest * (sizeof(Route) + sizeof(int32_t)))
    cdef Route* routes = <Route*>memory.data
    cdef int32_t* stack = <int32_t*>(routes + longest)
    cdef int32_t* related
    cdef int32_t start, predicate
    with nogil:
        for s in range(count):
            start, predicate = starts[s], anchors[s] - bounds[s]
            length = bounds[s + 1] - bounds[s]
            find_routes(&heads[start], &labels[start], start, length, predicate, routes, stack)
            for t in range(length):
                write_path_keys(
                    routes, &labels[start], length, predicate, t, &keys_[bounds[s] + t, 0]
                )
                related = &relatives_[bounds[s] + t, 0]
                related[0], related[1] = start + t, start + predicate
                related[2], related[3] = start + routes[t].branch, start + routes[t].junction
    return keys, relatives


cdef void find_routes(
    const int32_t* heads,
    const uint64_t* labels,
    int32_t start,
    int32_t length,
    int32_t predicate,
    Route* routes,
    int32_t* stack,
) noexcept nogil:
    """Each word is visited once, however deep the tree. A cycle is cut where it closes."""
    cdef int32_t t, word = predicate, head, top = predicate, ups = 0, depth
    cdef int32_t unseen = -1, on_stack = -2
    cdef uint64_t climb = 0
    cdef Route route
    for t in range(length):
        routes[t].ups = unseen
    while 0 <= word < length and routes[word].ups == unseen:
        routes[word] = Route(word, word, word, ups, 0, climb)
        if ups < 3:
            climb = mix(climb + 1, labels[word])
        top, word, ups = word, heads[word] - start, ups + 1
    for t in range(length):
        word, depth = t, 0
        while 0 <= word < length and routes[word].ups == unseen:
            routes[word].ups = on_stack
            stack[depth] = word
            word, depth = heads[word] - start, depth + 1
        if 0 <= word < length and routes[word].ups != on_stack:
            route = routes[word]
        else:  # another tree, which hangs from a step above the predicate's root
            route = Route(top, top, top, ups, 0, 1)
        while depth:
            depth -= 1
            word = stack[depth]
            route.downs += 1
            if route.downs == 1:
                route.branch = word
            if route.downs <= 2:
                route.twig = word
            routes[word] = route


cdef inline uint64_t distance_band(Py_ssize_t distance) noexcept nogil:
    """Exact up to 5, and then three bands for each doubling."""
    cdef uint64_t band = 0
    while distance > 5:
        distance, band = distance // 2, band + 3
    return band + distance


cdef inline void write_path_keys(
    const Route* routes,
    const uint64_t* labels,
    Py_ssize_t length,
    Py_ssize_t predicate,
    Py_ssize_t t,
    uint64_t* keys,
) noexcept nogil:
    cdef Route route = routes[t]
    cdef uint64_t side = (t > predicate) + (t >= predicate), ups = min(route.ups, 4)
    cdef uint64_t place = side + 4 * min(route.ups, 2) + 16 * (route.downs == 0)
    cdef uint64_t branch = labels[route.branch], twig = labels[route.twig]
    cdef uint64_t branch_edges = 0, twig_edges = 0
    if t == 0 or routes[t - 1].branch != route.branch:
        branch_edges += 1
    if t == length - 1 or routes[t + 1].branch != route.branch:
        branch_edges += 2
    if t == 0 or routes[t - 1].twig != route.twig:
        twig_edges += 1
    if t == length - 1 or routes[t + 1].twig != route.twig:
        twig_edges += 2
    cdef uint64_t outside = (t > route.junction) + (t >= route.junction)
    cdef uint64_t downs = min(route.downs, 3)
    cdef int j
    keys[0] = side + 4 * distance_band(max(t - predicate, predicate - t))
    keys[1] = side + 4 * outside + 16 * ups + 128 * downs
    keys[2] = place + 32 * branch_edges + 128 * twig_edges
    keys[3] = mix(place + 1, branch)
    keys[4] = mix(route.climb + side + 4 * outside, branch if route.ups < 3 else 0)
    keys[5] = mix(1 + twig_edges + 4 * (t > route.branch) + 8 * (route.ups > 0), twig)
    keys[6] = mix(1 + downs, labels[t])
    keys[7] = mix(route.climb + side + 4 * (route.downs == 0), ups) if ups < 3 else side
    for j in range(PATH_KEYS):
        keys[j] = mix(j + 1, keys[j])


def find_span_heads(const int32_t[::1] heads, const int32_t[::1] starts, const int32_t[::1] ends):
    """For each span of words, that with most dependents in it among those whose head
    is not; and likewise among that word's dependents, or itself if it has none."""
    cdef Py_ssize_t count = starts.shape[0], s, t, start, end, best, inner
    if ends.shape[0] != count:
        raise ValueError("Each span needs a start and an end")
    for s in range(count):
        if not 0 <= starts[s] < ends[s] <= heads.shape[0]:
            raise ValueError(f"The span from {starts[s]} to {ends[s]} is outside the words")
    result = empty((count, 2), "int32")
    cdef int32_t[:, ::1] found = result
    cdef Buffer memory = Buffer(heads.shape[0] * sizeof(int32_t))
    cdef int32_t* dependents = <int32_t*>memory.data
    with nogil:
        for s in range(count):
            start, end, best, inner = starts[s], ends[s], -1, -1
            memset(dependents + start, 0, (end - start) * sizeof(int32_t))
            for t in range(start, end):
                if start <= heads[t] < end and heads[t] != t:
                    dependents[heads[t]] += 1
            for t in range(start, end):
                if heads[t] == t or not start <= heads[t] < end:
                    if best < 0 or dependents[t] > dependents[best]:
                        best = t
            best = max(best, start)
            for t in range(start, end):
                if heads[t] == best != t and (inner < 0 or dependents[t] > dependents[inner]):
                    inner = t
            found[s, 0], found[s, 1] = best, inner if inner >= 0 else best
    return result
