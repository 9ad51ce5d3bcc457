import gzip
import io
import json
import math
from datetime import date, datetime
from pathlib import Path

import numpy
import pandas
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_deepnl import files
from spacy_deepnl.corpus import passages, tokens
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.pipelines import blank_pipeline

NLP = spacy.blank("en")
TEXTS = ["Zoë didn't leave.", "Rome, again"]
TOKENS = [["Zoë", "did", "n't", "leave", "."], ["Rome", ",", "again"]]
CONLLU = "".join(
    "# a comment\n"
    + "".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(words, 1))
    + "\n"
    for words in TOKENS
)
JSONL = "".join(json.dumps({"id": 1, "Text": text}) + "\n" for text in TEXTS)


def read(source, nlp=NLP, pretokenized=False, **columns):
    return TokenCorpus(
        PassageReader(**columns).read(source), nlp, pretokenized=pretokenized
    )


def records(corpus):
    ends, words = (
        corpus.ends.read().tolist(),
        [corpus.words[i] for i in corpus.ids.read()],
    )
    return [
        words[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\n".join(TEXTS)),
        ("a.txt", "\ufeff\r\n" + " \r\n \r\n".join(TEXTS) + "\r\n"),
        ("a.txt.gz", "\n".join(TEXTS)),
        ("a.jsonl", JSONL),
        ("a.txt", JSONL),
        ("a.jsonl", "\n".join(json.dumps({"text": words}) for words in TOKENS)),
        ("a.csv", 'My posts\n\nid;TEXT\n1;"Zoë\ndidn\'t leave."\n2;\n3;Rome, again'),
        ("a.tsv", "text\tlabel\n" + "\t1\n".join(TEXTS)),
        ("a.conllu", CONLLU),
        ("a", CONLLU),
        ("a", "id,text\n" + "".join(f'1,"{text}"\n' for text in TEXTS)),
        ("a.txt", "Text\tlabel\n" + "\t1\n".join(TEXTS)),
        (
            "a",
            "-DOCSTART- O\n\n"
            + "\n".join(" O\n".join([*w, ""]) for w in TOKENS).replace(
                "Rome O", "Rome B-LOC"
            ),
        ),
    ],
)
def test_every_format_gives_the_same_records(tmp_path, monkeypatch, name, text):
    data = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    assert records(read(str(tmp_path / name))) == records(read(tmp_path)) == TOKENS
    if not name.endswith("sv"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert records(read("-")) == TOKENS


def test_python_objects_and_docbins(tmp_path):
    docs = [NLP(text.replace(" ", "  ")) for text in TEXTS]
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    for source in (
        TEXTS,
        iter(TEXTS),
        (words for words in TOKENS),
        docs,
        [list(doc) for doc in docs],
        pandas.DataFrame({"text": [numpy.array(TOKENS[0]), docs[1]]}),
        [docs[0][:], "", None, [], {"text": TEXTS[1]}],
        pandas.DataFrame({"text": [TEXTS[0], None, TEXTS[1]]}),
        pandas.Series([TEXTS[0], None, TEXTS[1]]),
        pandas.DataFrame({"text": TOKENS}),
        tmp_path / "a.spacy",
    ):
        assert records(read(source)) == TOKENS


def test_counts_and_tokens_with_spaces():
    corpus = read([["New York", "\n", "a"], "a, a", ["\ud83d"]], pretokenized=True)
    assert dict(zip(corpus.words[1:], corpus.counts[1:], strict=True)) == {
        "New York": 1,
        "a": 2,
        "a,": 1,
        "\ufffd": 1,
    }


def test_labels_and_times_stay_with_their_records():
    times = ["1970-01-02", 3, "", "1970-01-01T01:00Z", date(1970, 1, 3), " 2.5 "]
    times.append(datetime.fromisoformat("1970-01-01T03:00+01:00"))
    rows = [
        {"text": "a b", "Label": i % 2, "time": time} for i, time in enumerate(times)
    ]
    rows.insert(1, {"text": " ", "label": "unused", "time": 0})
    corpus = read(rows, label_column="label", time_column="time")
    assert [corpus.label_names[i] for i in corpus.labels.read()] == list("0101010")
    assert corpus.times.read() == pytest.approx(
        [86400, 3, math.nan, 3600, 172800, 2.5, 7200], nan_ok=True
    )
    assert (corpus.blank_records, len(corpus.ends)) == (1, 7)


@pytest.mark.parametrize("in_file", [True, False])
def test_a_text_has_no_length_limit(tmp_path, monkeypatch, in_file):
    for module in (files, passages):
        monkeypatch.setattr(module, "PART_LENGTH", 50)
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 100)
    monkeypatch.setattr(tokens, "BATCH_LENGTH", 70)
    texts = ["En EE. UU. llueve, dijo. " * 300 + "x" * 170, " " * 200, "fin"]
    (tmp_path / "a.txt").write_text("\n".join(texts))
    nlp = spacy.blank("es")
    corpus = read(tmp_path / "a.txt" if in_file else texts, nlp)
    assert records(corpus) == [[t.text for t in nlp(text)] for text in texts[::2]]


def test_chinese_is_segmented_or_refused():
    texts = ["我们喜欢自然语言 spaCy", "北京欢迎你"]
    assert records(read(texts, blank_pipeline("zh")))[0] == [
        "我们",
        "喜欢",
        "自然语言",
        "spaCy",
    ]
    with pytest.raises(InputError, match="--lang zh"):
        read(texts)
    with pytest.raises(InputError, match="--lang zh"):
        read(["An English start. " * 15_000, *texts * 20_000])


@pytest.mark.parametrize(
    ("name", "data", "columns", "message"),
    [
        ("a.txt", "text".encode("utf-16-le"), {}, "a.txt:1: found NUL bytes"),
        ("a.txt", b"Just prose.", {"text_column": "body"}, "a.txt:1: .* a header"),
        ("a.txt", b"", {}, "a.txt:1: found no text"),
        ("a.txt", b" \n\n", {}, "a.txt:1: found no text"),
        ("a.txt", b"one\ntwo\ncaf\xe9\n", {}, "a.txt:3: .* --encoding"),
        ("a.csv", b"body\nhello\n", {}, "a.csv:1: .* --text-column"),
        (
            "a.csv",
            b"text\nhello\n",
            {"label_column": "label"},
            "a.csv:2: .* --label-column",
        ),
        (
            "a.csv",
            b"text,time\na,1/2/2024\n",
            {"time_column": 2},
            "a.csv:2: found the time",
        ),
        ("a.jsonl", b'{"text": "a"}\n{"text": [1]}', {}, "a.jsonl:2: found .1."),
    ],
)
def test_bad_files_are_named(tmp_path, monkeypatch, name, data, columns, message):
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(name, **columns)
