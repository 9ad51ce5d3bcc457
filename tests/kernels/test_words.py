import numpy
import spacy
from numpy.testing import assert_allclose
from spacy.tokens import Doc

VOCAB = spacy.blank("en").vocab


def test_white_space_is_left_out_but_its_sentence_starts_count(simd):
    starts = [True, False, True, False]
    docs = [
        Doc(VOCAB, ["a", "b", "\n", "c"], sent_starts=starts),
        Doc(VOCAB, [" "]),
        Doc(VOCAB, ["\t", "d", "e"]),
    ]
    words = simd.Words(docs)
    assert words.texts() == list("abcde")
    assert words.positions.tolist() == [0, 1, 3, 6, 7]
    assert words.bounds.tolist() == [0, 2, 3, 5]
    assert words.doc_bounds.tolist() == [0, 3, 3, 5]
    words.cut(numpy.array([False, True, False, False, True]))
    assert words.bounds.tolist() == [0, 1, 4, 5]


def test_scores_are_shared_within_long_docs_only(simd):
    rng = numpy.random.default_rng(0)
    choices = ["a", "A", "\n", *map(str, range(60))]
    texts = [rng.choice(choices, size).tolist() for size in (100, 30, 0, 200)]
    words = simd.Words([Doc(VOCAB, text) for text in texts])
    keys = [
        (number, word.lower(), place if len(text) < 80 else 0)
        for number, text in enumerate(texts)
        for place, word in enumerate(text)
        if word != "\n"
    ]
    assert words.repeats().tolist() == [keys.index(key) for key in keys]

    scores = rng.normal(size=(len(keys), 7)).astype("f")
    others = numpy.array([[a == b for a in keys] for b in keys]) - numpy.eye(len(keys))
    shared = others @ scores[:, 3:6] / others.sum(axis=1, keepdims=True).clip(1)
    expected = scores[:, :3] + shared
    simd.add_mean_of_others(words, scores, 3)
    assert_allclose(scores[:, :3], expected, atol=1e-5)
