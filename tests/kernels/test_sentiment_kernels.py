from itertools import pairwise

import numpy
import pytest

BOUNDS = numpy.array([0, 1, 1, 6, 15], "int32")


def test_shifts_match_numpy(simd):
    shifts, keeps = numpy.random.default_rng(0).random((2, 15, 2), "float32")
    expected = numpy.zeros((15, 2))
    for start, stop in pairwise(BOUNDS):
        for i in range(start, stop):
            for j in range(start, i):
                expected[i, 0] += shifts[j, 0] * keeps[j + 1 : i, 0].prod()
            for j in range(i + 1, stop):
                expected[i, 1] += shifts[j, 1] * keeps[i + 1 : j, 1].prod()
    found = simd.carry_shifts(shifts, keeps, BOUNDS)
    numpy.testing.assert_allclose(found, expected, rtol=1e-5)


def test_arrays_that_do_not_fit_are_refused(simd):
    sides = numpy.zeros((15, 2), "float32")
    for bounds in ([], [0, 14], [0, 16], [1, 15], [0, 20, 15]):
        with pytest.raises(ValueError, match="bounds"):
            simd.carry_shifts(sides, sides, numpy.array(bounds, "int32"))
    with pytest.raises(ValueError, match="shape"):
        simd.carry_shifts(sides, sides[1:], BOUNDS)
    with pytest.raises(ValueError, match="bounds"):
        simd.pair_keys(numpy.ones(3, "uint64"), BOUNDS)


def numbered(items):
    """Each item's first position, which is all that a key says."""
    items = list(items)
    return [items.index(item) for item in items]


def test_pieces_are_equal_just_when_their_letters_are(simd):
    words = ["unkind", "kindly", "a", "", "不干净", "干", "😀", "abcdefghij" * 9]
    expected = [
        [
            marked[i : i + n]
            for i in range(len(marked))
            for n in range(1 if marked[i] >= "\u2600" else 3, 6)
            if i + n <= len(marked)
        ]
        for marked in (f"<{word[:40]}>" for word in words)
    ]
    _, pieces, starts = simd.spell_pieces(words)
    assert numpy.diff(starts).tolist() == list(map(len, expected))
    assert numbered(pieces.tolist()) == numbered(p for ps in expected for p in ps)


def test_which_words_are_read_alike(simd):
    words = "good GOOD goooood god n't n\u2019t @a @b http://a.b https://c.d 100 1000 @"
    keys, _, _ = simd.spell_pieces(words.split())
    assert numbered(keys.tolist()) == [0, 0, 0, 3, 4, 4, 6, 6, 8, 8, 10, 11, 12]


def test_pairs_have_an_order_and_stay_in_their_sequence(simd):
    keys = numpy.array([1, 2, 1, 2, 2, 1], "uint64")
    pairs = simd.pair_keys(keys, numpy.array([0, 4, 5, 6], "int32"))
    assert numbered(pairs.tolist()) == [0, 1, 2, 1, 4, 0]


@pytest.mark.parametrize("size", [1, 5, 30, 300])
@pytest.mark.parametrize(("words", "longest"), [(2, 20), (9, 200), (999, 20), (2, 0)])
def test_text_scores_match_numpy(simd, size, words, longest):
    rng = numpy.random.default_rng(size)
    total, orths = rng.normal(size=3), rng.integers(1, words + 1, size, "uint64")
    pairs = len(set(pairwise([0, *orths])))
    counted = min(size, longest, 1.25 * pairs) if longest else size
    shed = 0.8 * (1 - longest / size) * (0 < longest < size)
    expected = total / size * counted**0.5 + [-shed / 2, shed / 2, 0]
    found = simd.text_scores(total, orths, longest, 0.8)
    numpy.testing.assert_allclose(found, expected, atol=1e-5)


def test_blocks_are_cut_by_the_docs_lengths(simd):
    docs, fields = ["ab", "", "c"], ("all", b"aabbcc", (1, 2, 3))
    assert simd.cut_blocks(docs, fields, (0, 2, 1)) == [
        ("all", b"aabb", (1, 2)),
        ("all", b"", ()),
        ("all", b"cc", (3,)),
    ]
    with pytest.raises(ValueError, match="have changed"):
        simd.cut_blocks([*docs, "d"], fields, (0, 2, 1))


@pytest.mark.parametrize(("neutral", "blank"), [(-1, [1 / 3] * 3), (2, [0, 0, 1])])
def test_class_probabilities_match_numpy(simd, neutral, blank):
    scores = numpy.array([[0, 0, 0], [1, 0, -2], [300, 299, 0]], "float32")
    bias = numpy.array([0.5, -1, 2], "float32")
    odds = numpy.exp((scores + bias).astype("float64"))
    expected = [blank, *(odds / odds.sum(axis=1, keepdims=True))[1:]]
    found = simd.class_probabilities(scores, bias, neutral)
    numpy.testing.assert_allclose(found, expected, atol=1e-6)
