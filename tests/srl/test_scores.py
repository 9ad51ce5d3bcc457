import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_deepnl.corpus.frames import store_extents
from spacy_deepnl.pipeline.role_scores import (
    count_from_gold_predicates,
    count_predicted,
)

VOCAB = Vocab()
WORDS = list("abcdefgh")
V, A, REST = (3, 4, "V"), (0, 2, "ARG1"), (5, 7, "C-ARG1")


def make_doc(extents, words=WORDS):
    doc = Doc(VOCAB, words=words)
    store_extents(doc, extents)
    return doc


def tally(score):
    return score.tp, score.fp, score.fn


@pytest.mark.parametrize(
    ("found", "gold", "expected"),
    [
        ([V, A, REST], [V, A, REST], (1, 0, 0)),
        ([V, A], [V, A, REST], (0, 1, 1)),
        ([V, A, (5, 7, "ARG1")], [V, A, REST], (0, 2, 1)),
        ([V, REST], [V, (5, 7, "ARG1")], (1, 0, 0)),
        ([V, A, (2, 3, "ARG1")], [V, A, (2, 3, "R-ARG1")], (1, 1, 1)),
        ([(3, 5, "V"), A], [V, A, (6, 7, "C-V")], (1, 0, 0)),
        ([(4, 5, "V"), A], [V, A], (0, 1, 1)),
        ([], [V, A], (0, 0, 1)),
    ],
)
def test_arguments_count_as_in_the_conll_scorer(found, gold, expected):
    example = Example(make_doc(found), make_doc(gold))
    assert tally(count_predicted([example], "frames").arguments) == expected


def test_predicates_are_counted_apart():
    example = Example(make_doc([V, (6, 7, "V")]), make_doc([(1, 2, "V"), (3, 5, "V")]))
    assert tally(count_predicted([example], "frames").predicates) == (1, 1, 1)


def test_the_two_sides_may_have_other_tokens():
    found = make_doc([(3, 4, "V"), (0, 1, "ARG1")], ["a b", "\n", "c", "d", "efgh"])
    example = Example(found, make_doc([V, A]))
    assert tally(count_predicted([example], "frames").arguments) == (1, 0, 0)


def test_a_doc_without_gold_frames_is_not_counted():
    example = Example(make_doc([V, A]), Doc(VOCAB, words=WORDS))
    assert tally(count_predicted([example], "frames").arguments) == (0, 0, 0)


def test_the_labeller_is_told_only_the_first_word_of_each_predicate():
    def labeller(docs, given):
        assert given == [[[V]]]
        return [[[V, A]]]

    example = Example(make_doc([]), make_doc([(3, 5, "V"), A]))
    counts = count_from_gold_predicates([example], "frames", labeller)
    assert tally(counts.arguments) == (1, 0, 0)
