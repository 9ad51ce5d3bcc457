from importlib import import_module

import pytest
from spacy.tokens import Doc


@pytest.fixture
def suite(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    return import_module("benchmarks.suites.idioms")


def test_an_inflection_of_a_test_compound_is_an_overlap(suite):
    data = suite.idiom_data
    with pytest.raises(ValueError, match="grass roots"):
        data.check_disjoint(["grass roots"], ["grass root"])
    data.check_disjoint(data.own_ratings(), ["grass root"])


@pytest.mark.parametrize(("pos", "counts"), [("VERB", (1, 1, 0)), ("NOUN", (0, 0, 1))])
def test_hits_and_false_alarms_pass_one_filter(suite, merger, pos, counts):
    nlp = merger(["take root"], merge=False)
    doc = nlp(Doc(nlp.vocab, ["take", "root"] * 2, pos=[pos, "NOUN"] * 2))
    score = suite.score_verbal(doc, [[0, 1]])
    assert (score.tp, score.fp, score.fn) == counts
