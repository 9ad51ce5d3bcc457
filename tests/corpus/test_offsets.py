import json

import pytest

from spacy_deepnl.corpus.gold import GoldReport
from spacy_deepnl.files import InputError

TEXT = "Zoë left  New York."


def jsonl(*records):
    return "".join(json.dumps({"text": TEXT, **record}) + "\n" for record in records)


def iob(doc):
    return "".join(token.ent_iob_ or "?" for token in doc)


@pytest.mark.parametrize(
    "record",
    [
        {"spans": [{"start": 10, "end": 18, "label": "LOC"}], "answer": "accept"},
        {"label": [[10, 18, "LOC"]]},
        {"labels": [[10.0, "18", "LOC"]], "label": "news"},
        {"entities": [{"start_offset": 10, "end_offset": 18, "label": "LOC"}]},
        {"spans": [[8, 18, "LOC"]]},
    ],
)
def test_exports(read, record):
    (doc,) = read(jsonl(record), task="ner")
    assert (doc.text, iob(doc)) == (TEXT, "OOOBIO")
    assert [(e.text, e.label_) for e in doc.ents] == [("New York", "LOC")]


def test_prodigy_answers(read):
    spans = [[0, 3, "PER"]]
    text = jsonl(
        {"spans": spans, "answer": "reject"},
        {"spans": spans, "answer": "ignore"},
        {"answer": "accept"},
        {"spans": spans, "answer": "accept", "_view_id": "ner"},
        {},
    )
    assert [iob(doc) for doc in read(text)] == ["OOOOOO", "B?????", "??????"]


def test_given_tokens_and_their_tags(read):
    tokens = [{"text": w, "tag": w[0]} for w in ("Zoë", "left", " ", "New York", ".")]
    (doc,) = read(jsonl({"tokens": tokens, "spans": [[10, 18, "LOC"]]}))
    assert (doc.text, iob(doc)) == (TEXT, "OOOBO")
    assert [token.tag_ for token in doc] == ["Z", "l", "", "N", "."]


def test_spans_as_tags(read):
    text = jsonl({"spans": [[0, 3, "PROPN"], [4, 8, "VERB"]]})
    (doc,) = read(text, task="pos", label_column="spans")
    assert [token.pos_ for token in doc[:3]] == ["PROPN", "VERB", ""]


def test_unusable_spans_are_reported(read):
    report = GoldReport()
    text = jsonl(
        {"spans": [[10, 13, "ORG"], [10, 18, "LOC"], [10, 18, "LOC"]]},
        {"spans": [[0, 3, "PER"], [11, 18, "LOC"]]},
    )
    docs = read(text, task="ner", report=report)
    assert [iob(doc) for doc in docs] == ["OOOBIO", "BOO??O"]
    assert (report.docs, report.tokens, report.unlabelled_tokens) == (2, 12, 2)
    assert (report.misaligned_spans, report.overlapping_spans) == (1, 1)
    assert str(report.misaligned_examples[0]).endswith("gold.txt:2: 'ew York'")


def test_empty_text(read):
    docs = read(jsonl({"text": "", "spans": []}, {"spans": []}), task="ner")
    assert [iob(doc) for doc in docs] == ["", "OOOOOO"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"spans": [[10, 99, "LOC"]]}, "from 10 to 99, expected .* <= 19"),
        ({"spans": [{"start": 0, "end": 3}]}, "expected a span such as"),
        ({"label": "positive"}, "found 'positive', expected a span"),
        ({"tokens": ["Zoë", "went"]}, "do not spell the text"),
    ],
)
def test_faults_are_named_by_line(read, record, message):
    with pytest.raises(InputError, match=f":2: .*{message}"):
        read(jsonl({"spans": []}, record), task="ner")
