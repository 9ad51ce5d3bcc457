import math

import pytest
import spacy
from spacy.tokens import Doc

from spacy_deepnl.pipeline.polarity import get_doc_polarity, token_polarities

TEXT = "The film was not great . The  meal was superb ."


def polarities(tokens):
    return [token._.polarity for token in tokens]


def merge(span, **attrs):
    with span.doc.retokenize() as retokenizer:
        retokenizer.merge(span, attrs=attrs)


def test_a_doc_that_was_not_annotated_has_none(nlp):
    doc = spacy.blank("en")(TEXT)
    assert doc[0]._.polarity is doc[:2]._.polarity is doc._.sentiment_vector is None


@pytest.mark.parametrize(("start", "stop"), [(3, 5), (6, 11)])
def test_a_merged_token_has_the_total_of_its_parts(nlp, start, stop):
    doc = nlp(TEXT)
    before, vector = polarities(doc), doc[3:5]._.sentiment_vector
    merge(doc[start:stop])
    total = math.tanh(sum(map(math.atanh, before[start:stop])))
    expected = pytest.approx([*before[:start], total, *before[stop:]], abs=1e-5)
    assert polarities(doc) == expected
    assert token_polarities(doc) == expected
    if start == 3:
        assert doc[3]._.sentiment_vector == pytest.approx(vector)
        assert get_doc_polarity(doc) == pytest.approx(
            get_doc_polarity(nlp(TEXT)), abs=1e-5
        )


def test_the_parts_of_a_split_token_have_none(nlp):
    doc = nlp(TEXT)
    before = polarities(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[4], ["gr", "eat"], heads=[(doc[4], 1), doc[3]])
    assert polarities(doc) == [*before[:4], None, None, *before[5:]]
    assert doc[:]._.polarity is doc[4]._.sentiment_vector is None


def test_values_follow_their_tokens_when_docs_are_cut_and_joined(nlp):
    doc, other = nlp(TEXT), nlp("So dull")
    doc[4]._.polarity = 0.25
    part = doc[3:6].as_doc(copy_user_data=True)
    assert polarities(part) == polarities(doc[3:6])
    assert polarities(doc[3:6].as_doc()) == [None] * 3
    joined = Doc.from_docs([other, part, nlp.make_doc("A film"), other])
    expected = [*polarities(other), *polarities(part), None, None, *polarities(other)]
    assert polarities(joined) == token_polarities(joined) == expected

    again = nlp(joined)[5:].as_doc(copy_user_data=True)
    assert polarities(again) == polarities(joined[5:])
    assert None not in polarities(again)


def test_a_polarity_that_is_set_counts_until_the_token_changes(nlp):
    doc = nlp("The film was so good")
    merge(doc[3:], _={"polarity": -0.9})
    assert doc[3]._.polarity == token_polarities(doc)[3] == -0.9
    assert doc[:]._.polarity == get_doc_polarity(doc) < 0
    doc[3]._.polarity = None
    assert doc[3]._.polarity > 0
    doc[2]._.polarity = -1
    merge(doc[2:])
    assert doc[2]._.polarity > 0
    for wrong in (2, math.nan, "good"):
        with pytest.raises(ValueError, match="from -1 to 1"):
            doc[0]._.polarity = wrong


def test_a_doc_that_the_first_release_stored(nlp, all_values):
    doc = nlp(TEXT)
    expected = all_values([doc])
    ((key, (*values, vectors, longest, _, _)),) = doc.user_data.items()
    doc.user_data[key] = (*values, b"".join(vectors), longest)
    assert all_values([doc]) == expected
