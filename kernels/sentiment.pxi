# The sentiment model's two loops: the keys of a word, and the reach of negation.

cdef enum:
    SHORTEST_PIECE = 3
    LONGEST_PIECE = 5
    SPELLED = 40  # characters of a word that are cut into pieces
    FIRST_WIDE = 0x2600  # symbols, emoji and the East Asian scripts

cdef enum:  # salts
    WORD_KEY = 1
    PIECE_KEY, PAIR_KEY


def spell_pieces(list words):
    """Each word's key; the keys of all words' pieces; and where each word's start.

    Words are read in lower case, with runs of a letter cut to two. All links are one
    word, and so are all @names. A piece is 3 to 5 characters of "<word>", or 1 to 2
    if it starts with a character that means something alone.
    """
    cdef Py_ssize_t room = 0, count = 0, w
    for word in words:
        room += LONGEST_PIECE * (min(len(<str?>word), SPELLED) + 2)
    arrays = empty(len(words), UINT64), empty(room, UINT64), empty(len(words) + 1, "int32")
    cdef uint64_t[::1] keys = arrays[0], pieces = arrays[1]
    cdef int32_t[::1] starts = arrays[2]
    for w in range(len(words)):
        starts[w] = count
        count += spell_word(<str>words[w], &keys[w], &pieces[count])
    starts[len(words)] = count
    return arrays[0], arrays[1][:count], arrays[2]


cdef Py_ssize_t spell_word(str word, uint64_t* key, uint64_t* pieces) except -1:
    """Returns the number of pieces."""
    cdef Py_UCS4 letters[SPELLED + 2]
    cdef Py_ssize_t i, j, count = 0, size = read_letters(word, letters, key)
    cdef uint64_t piece
    for i in range(size):
        piece = PIECE_KEY
        for j in range(i, min(size, i + LONGEST_PIECE)):
            piece = mix(mix(0, piece), letters[j])
            pieces[count] = piece
            count += j - i + 1 >= SHORTEST_PIECE or letters[i] >= FIRST_WIDE
    return count


cdef inline uint64_t pair_key(uint64_t before, uint64_t key) noexcept:
    return mix(mix(PAIR_KEY, before), key)


cdef Py_ssize_t read_letters(str word, Py_UCS4* letters, uint64_t* key) except -1:
    """Write the word's key and "<word>"; returns the length of that, or 0 if it has
    no pieces."""
    cdef Py_UCS4 c, last = 0
    cdef Py_ssize_t size = 1, run = 0
    cdef bint is_name = len(word) > 1 and word[0] == u"@"
    key[0] = mix(0, WORD_KEY)
    if is_name or (len(word) > 8 and word.startswith(("http://", "https://"))):
        key[0] = mix(key[0], 1 + is_name)
        return 0
    for c in word:
        if not u"a" <= c <= u"z":
            c = u"'" if c == u"\u2019" else Py_UNICODE_TOLOWER(c)
        run = run + 1 if c == last and not u"0" <= c <= u"9" else 1
        last = c
        if run <= 2:
            key[0] = mix(key[0], c)
            letters[size] = c
            size += size <= SPELLED
    letters[0], letters[size] = u"<", u">"
    return size + 1


def pair_keys(const uint64_t[::1] keys, const int32_t[::1] bounds):
    """The key of each word together with the one before it in its sequence."""
    check_sequences(bounds, keys.shape[0])
    result = empty(keys.shape[0], UINT64)
    cdef uint64_t[::1] pairs = result
    cdef uint64_t before
    cdef Py_ssize_t s, i
    for s in range(bounds.shape[0] - 1):
        before = 0
        for i in range(bounds[s], bounds[s + 1]):
            pairs[i] = pair_key(before, keys[i])
            before = keys[i]
    return result


def carry_shifts(
    const float[:, ::1] shifts, const float[:, ::1] keeps, const int32_t[::1] bounds
):
    """What reaches each word from its left and from its right; all are (words, 2).

    From the left, state[i + 1] = keeps[i] * state[i] + shifts[i], which starts from 0
    in each sequence. From the right, likewise.
    """
    check_sequences(bounds, shifts.shape[0])
    check_sides(shifts, keeps)
    result = empty((shifts.shape[0], 2), FLOAT32)
    cdef float[:, ::1] states = result
    cdef float left, right
    cdef Py_ssize_t s, i, j
    with nogil:
        for s in range(bounds.shape[0] - 1):
            left = right = 0
            for i in range(bounds[s], bounds[s + 1]):
                j = bounds[s] + bounds[s + 1] - 1 - i
                states[i, 0], states[j, 1] = left, right
                left = keeps[i, 0] * left + shifts[i, 0]
                right = keeps[j, 1] * right + shifts[j, 1]
    return result


cdef int check_sides(const float[:, ::1] a, const float[:, ::1] b) except -1:
    if not (a.shape[0] == b.shape[0] and a.shape[1] == b.shape[1] == 2):
        raise ValueError("Expected two arrays of the shape (words, 2)")
    return 0


cdef int check_sequences(const int32_t[::1] bounds, Py_ssize_t size) except -1:
    cdef Py_ssize_t s, last = bounds.shape[0] - 1
    cdef bint fits = last >= 0 and bounds[0] == 0 and bounds[last] == size
    for s in range(last):
        fits &= bounds[s] <= bounds[s + 1]
    if not fits:
        raise ValueError(f"The bounds do not rise from 0 to {size}")
    return 0
