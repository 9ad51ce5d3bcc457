# The random part of training word vectors: from token ids to examples.

cdef enum:
    BOUNDARY = -2  # the row of the end of a record

cdef enum:
    START, STOP, CENTRE  # columns of `Sampler.pairs`; the noise words follow

cdef struct Chance:
    uint32_t threshold  # out of 2^32
    int32_t row


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    """SplitMix64, by Steele, Lea and Flood (2014)."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline int32_t below(uint64_t limit, uint64_t bits) noexcept nogil:
    """A number under `limit`, from the high half of `bits`."""
    return <int32_t>((bits >> 32) * limit >> 32)


cdef chances(probabilities, rows):
    table = empty((len(rows), 2), "uint32")
    table[:, 0] = numpy.clip(probabilities, 0, 1) * UINT32_MAX
    table[:, 1] = numpy.asarray(rows, "int32").view("uint32")
    return table


cdef alias_table(weights):
    """Walker's method: pick a row evenly, then keep it or take its alias."""
    shares = numpy.asarray(weights, "float64") * (len(weights) / numpy.sum(weights))
    aliases = numpy.arange(len(weights), dtype="int32")
    cdef double[::1] share = shares
    cdef int32_t[::1] alias = aliases
    cdef list small = numpy.flatnonzero(shares < 1).tolist()
    cdef list large = numpy.flatnonzero(shares >= 1).tolist()
    cdef int32_t taker, giver
    while small and large:
        taker, giver = small.pop(), large[len(large) - 1]
        alias[taker] = giver
        share[giver] -= 1 - share[taker]
        if share[giver] < 1:
            small.append(large.pop())
    return chances(shares, aliases)


@cython.final
cdef class Sampler:
    """Draws training examples from stretches of a corpus. Threads may share it.

    rows: For each token id, its row; -1 if it has none, and -2 if it ends a record.
    keep: For each row, the probability that an occurrence is used.
    noise: For each row, its weight as a noise word.
    """

    cdef readonly object words, aliases  # rows of a threshold and a row
    cdef const uint32_t[:, ::1] word_table, alias_table
    cdef readonly Py_ssize_t size

    def __cinit__(self, rows, keep, noise):
        self.size = len(keep)
        if not (0 < self.size == len(noise) and -2 <= rows.min() <= rows.max() < self.size):
            raise ValueError("The rows and their weights do not match")
        keep = numpy.concatenate([keep, [0, 0]])
        self.word_table = self.words = chances(keep[rows], rows)
        self.alias_table = self.aliases = alias_table(noise)

    def pairs(self, const int32_t[::1] ids, int window, int negative, uint64_t seed):
        """For word2vec: (words, 3 + negative), a row for each word that is kept.

        A row holds `start`, `stop`, the word and its noise words. The word's context
        is the other words of the rows from `start` to `stop`.
        """
        if window < 1 or negative < 0:
            raise ValueError("The window is empty, or the number of noise words negative")
        result = empty((ids.shape[0], CENTRE + 1 + negative), "int32")
        cdef int32_t[:, ::1] out = result
        cdef const Chance* words = self._words(ids)
        cdef Chance word
        cdef Py_ssize_t i, j, k, reach, size = 0, first = 0
        with nogil:
            for i in range(ids.shape[0] + 1):
                word = words[ids[i]] if i < ids.shape[0] else Chance(0, BOUNDARY)
                if word.row != BOUNDARY:
                    out[size, CENTRE] = word.row
                    size += <uint32_t>random_bits(&seed) < word.threshold
                    continue
                if size == first + 1:  # alone in its record
                    size = first
                for j in range(first, size):
                    reach = 1 + below(window, random_bits(&seed))
                    out[j, START] = max(first, j - reach)
                    out[j, STOP] = min(size, j + reach + 1)
                    for k in range(CENTRE + 1, out.shape[1]):
                        out[j, k] = self._noise(out[j, CENTRE], &seed)
                first = size
        return result[:size]

    def windows(self, const int32_t[::1] ids, int window, uint64_t seed):
        """For ranking: the examples, and the position in `ids` of each one's centre.

        An example is the `window` words before the centre, those after it, the centre
        and a noise word. Only centres are subsampled. Among the others, the row `size`
        stands for a word that has none, and `size + 1` for a place outside the record.
        """
        if window < 1:
            raise ValueError("The window is empty")
        examples = empty((ids.shape[0], 2 * window + 2), "int32")
        positions = empty(ids.shape[0], "int32")
        cdef int32_t[:, ::1] out = examples
        cdef int32_t[::1] position = positions
        cdef const Chance* words = self._words(ids)
        cdef Py_ssize_t i, at, side, distance, size = 0
        cdef int32_t row
        with nogil:
            for i in range(ids.shape[0]):
                if <uint32_t>random_bits(&seed) >= words[ids[i]].threshold:
                    continue
                for side in range(2):
                    row = 0
                    for distance in range(1, window + 1):
                        at = i + distance if side else i - distance
                        if row != BOUNDARY:
                            row = words[ids[at]].row if 0 <= at < ids.shape[0] else BOUNDARY
                        out[size, window + at - i - side] = (
                            row if row >= 0 else self.size - 1 - row
                        )
                row = words[ids[i]].row
                out[size, 2 * window] = row
                out[size, 2 * window + 1] = self._noise(row, &seed)
                position[size] = i
                size += 1
        return examples[:size], positions[:size]

    cdef const Chance* _words(self, const int32_t[::1] ids) except NULL:
        if ids.shape[0]:
            check_rows(&ids[0], ids.shape[0], self.word_table.shape[0])
        return <const Chance*>&self.word_table[0, 0]

    cdef inline int32_t _noise(self, int32_t word, uint64_t* seed) noexcept nogil:
        cdef uint64_t bits = random_bits(seed)
        cdef int32_t row = below(self.size, bits)
        cdef Chance entry = (<const Chance*>&self.alias_table[0, 0])[row]
        # Without a branch, which would be a coin toss.
        row ^= (row ^ entry.row) & -<int32_t>(<uint32_t>bits >= entry.threshold)
        return row if row != word else (row + 1) % self.size
