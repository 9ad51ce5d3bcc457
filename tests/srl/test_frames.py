import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_deepnl import Frame
from spacy_deepnl.corpus.frames import frame_extents

EXPECTED = [
    ("kicked", [("ARG0", "The old man"), ("ARG1", "the bucket")]),
    ("left", [("ARG0", "The old man"), ("ARGM-TMP", "last night")]),
]


@pytest.fixture
def nlp():
    return spacy.blank("en")


@pytest.fixture
def doc(nlp):
    doc = nlp("The old man kicked the bucket and left last night.")
    man = Span(doc, 0, 3, "ARG0")
    doc._.frames = [
        Frame(doc[3:4], [Span(doc, 4, 6, "ARG1"), man]),
        Frame(doc[7:8], [man, Span(doc, 8, 10, "ARGM-TMP")]),
    ]
    return doc


def test_frames_are_a_view_of_a_span_group(nlp, doc, shown):
    assert shown(doc) == EXPECTED
    assert [span.label_ for span in doc.spans["frames"]][:4] == [
        "V",
        "ARG0",
        "ARG1",
        "V",
    ]
    del doc.spans["frames"]
    assert doc._.frames == []


def test_they_survive_saving_copying_and_joining(doc, shown):
    data = DocBin(docs=[doc]).to_bytes()
    (restored,) = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert shown(restored) == shown(doc.copy()) == EXPECTED
    assert shown(Doc.from_docs([doc, doc])) == EXPECTED * 2


def test_they_survive_merging_and_splitting(doc, shown):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
        retokenizer.merge(doc[8:10])
    assert shown(doc) == EXPECTED
    (restored,) = DocBin(docs=[doc]).get_docs(doc.vocab)
    assert shown(restored) == EXPECTED
    with restored.retokenize() as retokenizer:
        retokenizer.merge(restored[2:4])
    restored._.frames = restored._.frames
    assert shown(restored.copy()) == EXPECTED
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[3], ["buck", "et"], heads=[(doc[3], 0)] * 2)
    assert shown(doc) == EXPECTED


def test_a_token_merged_across_spans_goes_to_one_of_them(doc, shown):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:5])
    assert shown(doc)[0] == (
        "man kicked the",
        [("ARG0", "The old"), ("ARG1", "bucket")],
    )


def test_an_idiom_is_merged_and_becomes_the_predicate(nlp, doc, shown):
    merger = nlp.add_pipe("deepnl_idiom_merger")
    merger.add_idioms(["kick the bucket"])
    doc = merger(doc)
    assert doc[3].text == "kicked the bucket"
    assert shown(doc) == [("kicked the bucket", [("ARG0", "The old man")]), EXPECTED[1]]
    stored = [(span.start, span.end, span.label_) for span in doc.spans["frames"]]
    assert stored == [extent for frame in frame_extents(doc) for extent in frame]
    assert shown(doc.copy()) == shown(doc)


@pytest.mark.parametrize(
    ("start", "end", "label", "message"),
    [(2, 4, "ARG0", "overlap"), (5, 5, "ARG1", "empty"), (0, 1, "", "no role")],
)
def test_bad_frames_are_refused(doc, shown, start, end, label, message):
    with pytest.raises(ValueError, match=message):
        doc._.frames = [Frame(doc[3:4], [Span(doc, start, end, label)])]
    assert shown(doc) == EXPECTED


def test_another_use_of_the_key_is_left_alone(nlp):
    doc = nlp("A gilt frame")
    doc.spans["frames"] = [Span(doc, 1, 3, "PICTURE")]
    assert doc._.frames == []
