"""Reading labelled texts, through `convert` and `train`."""

import json

import pandas
import pytest
import spacy
from spacy.tokens import DocBin

import spacy_deepnl
from spacy_deepnl import InputError

CLASSES = ["positive", "negative", "neutral"]


def read(source, **options):
    docs = spacy_deepnl.convert(source, task="sentiment", **options)
    found = docs.get_docs(spacy.blank("en").vocab)
    return [(doc.text, max(doc.cats, key=doc.cats.get)) for doc in found]


def labelled(*labels):
    return [{"text": f"text {i}", "label": label} for i, label in enumerate(labels)]


@pytest.mark.parametrize(
    "labels",
    [
        ["Positive", " NEGATIVE", "neutral"],
        ["pos", "Neg"],
        [1, 0],
        [1.0, "0,0"],
        ["+1", "\u22121", 0],
        [["pos"], ["neg"]],
    ],
    ids=str,
)
def test_labels_that_need_no_map(labels):
    assert [label for _, label in read(labelled(*labels))] == CLASSES[: len(labels)]


def test_every_format_gives_the_same(tmp_path, write_csv):
    records = labelled("pos", "neg")
    records[0]["text"] = 'Two; "quoted",\n\nlines'
    expected = [(records[0]["text"], "positive"), ("text 1", "negative")]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    spacy_deepnl.convert(records, tmp_path / "a.spacy", task="sentiment")
    write_csv(tmp_path / "a.csv", records)
    write_csv(tmp_path / "b.csv", records, delimiter=";")
    write_csv(tmp_path / "a.tsv", records, delimiter="\t")
    for source in [*tmp_path.iterdir(), pandas.DataFrame(records)]:
        assert read(source) == expected
    (tmp_path / "bare.tsv").write_text("7\tpos\tSo good\n8\tneg\tSo bad\n")
    found = read(tmp_path / "bare.tsv", text_column=3, label_column=2)
    assert found == [("So good", "positive"), ("So bad", "negative")]


def test_blank_rows_are_skipped_and_counted(tmp_path, caplog):
    path = tmp_path / "a.csv"
    path.write_text('text,label\n\n"a\n\nb",1\n,\n ,0\nc,\nd,0\n\n')
    assert read(path) == [("a\n\nb", "positive"), ("d", "negative")]
    assert "Blank rows skipped: 4." in caplog.text
    assert "a.csv: texts with no label skipped: 1." in caplog.text


def test_a_map_and_the_mapping_shown(quick_train, caplog):
    caplog.set_level("INFO", "spacy_deepnl")
    nlp = quick_train(labelled(1, 5, 5, 3), labels="1=neg,5=Positive,3=_")
    assert nlp.pipe_labels["sentiment"] == CLASSES[:2]
    shown = "Labels: 1 -> negative (1), 3 -> dropped (1), 5 -> positive (2)."
    assert caplog.messages[0] == shown


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (
            "text,label\na,pos\nb,POSITIVE",
            {},
            r"a.csv:2: .*only the class 'positive'.*add",
        ),
        (
            "text,label\na,1\nb,0\nc,2",
            {},
            r"a.csv:4: found the label '2'.*--labels keep",
        ),
        ("text,label\na,True\nb,False", {}, r"a.csv:2: found the label 'True'"),
        ("text,label\na,2\nb,0", {"labels": "2=pos"}, r"a.csv:3: found the label '0'"),
        ("text,label\na,1\nb,5", {"labels": "1=neg,4=pos"}, "--labels names 4"),
        ("text,label\na,1\nb,5", {"labels": "1=neg,5=postive"}, "maps to postive"),
        (
            "text,label\na,1\nb,5",
            {"labels": "all"},
            "1=negative,5=positive, or the word",
        ),
        (
            "text,stars\na,1",
            {},
            r"a.csv:2: .*'stars'.*expected 'label'.*--label-column",
        ),
        ("review,label\na,1", {}, r"a.csv:1: .*--text-column"),
        ("text,label\n", {}, "a.csv:1: found no text that has a label"),
        ("", {}, "a.csv:1: found no text that has a label"),
        (
            "text,label\na,-1\nb,0",
            {"dev": labelled(0, 1)},
            "<input>:1: found 0 and no -1",
        ),
        (
            "text,label\na,1\nb,0",
            {"dev": labelled("neutral")},
            "<input>:1: .*only in the dev",
        ),
        (
            "text,label\na,1\nb,0",
            {"dev": labelled(0, 0)},
            "only the class 'negative' in the dev data",
        ),
        ("text,label\n房间很干净,1\n早餐太差了,0", {}, "--lang zh"),
    ],
)
def test_bad_data_stops_before_training(quick_train, tmp_path, rows, options, message):
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    with pytest.raises(InputError, match=message):
        quick_train(tmp_path / "a.csv", output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_stray_quotes_in_a_tsv_join_no_rows(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text('text\tlabel\n"Great\tpos\n\nbad\tneg\nit is 5"\tneg\nok\tpos\n')
    assert read(path) == [
        ('"Great', "positive"),
        ("bad", "negative"),
        ('it is 5"', "negative"),
        ("ok", "positive"),
    ]


@pytest.mark.parametrize("as_docs", [True, False])
def test_cats_with_one_key_or_a_tie(as_docs):
    def texts(*all_cats):
        for cats in all_cats:
            doc = spacy.tokens.Doc(spacy.vocab.Vocab(), words=["a"])
            doc.cats = cats
            yield doc if as_docs else {"text": "a", "cats": cats}

    found = read(texts({"POSITIVE": 1.0}, {"POSITIVE": 0.0}, {"neg": 0.2}))
    assert [label for _, label in found] == ["positive", "negative", "positive"]
    with pytest.raises(InputError, match="<input>:2: found a tie"):
        read(texts({"positive": 1}, {"positive": 1, "negative": 1}))


def test_own_labels_in_any_case():
    data = labelled("Fire", "fire", "fire", "flood")
    assert [k for _, k in read(data, labels="keep")] == ["fire"] * 3 + ["flood"]
    mapped = read(data, labels="fire=pos,FLOOD=neg")
    assert [k for _, k in mapped] == ["positive"] * 3 + ["negative"]


def test_a_map_shows_where_notes_do_not(caplog):
    caplog.set_level("WARNING", "spacy_deepnl")
    read(labelled("a", "b"), labels="a=pos,b=neg")
    assert caplog.messages == ["Labels: a -> positive (1), b -> negative (1)."]


def test_docs_keep_their_tokens_and_may_have_topics(tmp_path):
    vocab = spacy.blank("en").vocab
    docs = [spacy.tokens.Doc(vocab, words=["so-so", "film"]) for _ in range(2)]
    docs[0].cats = {"film": 1, "POSITIVE": 0.9, "NEGATIVE": 0.1}
    docs[1].cats = {"film": 1, "POSITIVE": 0, "NEGATIVE": 1}
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    converted = spacy_deepnl.convert(tmp_path / "a.spacy", task="sentiment")
    found = [(len(doc), doc.cats["positive"]) for doc in converted.get_docs(vocab)]
    assert found == [(2, 1), (2, 0)]
