import io
import itertools
import sys

import pytest

from spacy_deepnl.corpus.records import read_records
from spacy_deepnl.files import InputError

ROWS = [{"id": "1", "text": 'Zoë, "live"'}, {"id": "2", "text": "b"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,text\n1,"Zoë, ""live"""\n2,b'),
        ("a.csv", '\ufeffid;text;\r\n1;"Zoë, ""live""";\r\n;;\r\n\r\n2;b;\r\n'),
        ("a.CSV", 'Posts,\n\nid, text\n1, "Zoë, ""live"""\n2, b'),
        ("a.tsv", 'id\ttext\n1\tZoë, "live"\n2\tb'),
        ("a.tsv", 'id\ttext\n1\t"Zoë, ""live"""\n2\tb'),
        ("a.jsonl", '{"id":"1","text":"Zoë, \\"live\\""}\n \n{"id":"2","text":"b"}'),
    ],
)
def test_files_as_people_save_them(write_file, name, text):
    records = list(read_records(write_file(name, text)))
    assert records == [(row["text"], row) for row in ROWS]
    assert list(records[0].fields) == ["id", "text"]


def test_text_column(write_file):
    path = write_file("a.csv", "ID,Body\n1,a")
    assert list(read_records(path, text_column="body")) == [
        ("a", {"ID": "1", "Body": "a"})
    ]
    path = write_file("b.csv", "1;a\n2;text")
    assert [r.text for r in read_records(path, text_column="2")] == ["a", "text"]


def test_long_and_broken_fields(write_file):
    long = "word\n" * 100_000
    assert next(read_records(write_file("a.csv", f'text\n"{long}"'))).text == long
    path = write_file("a.tsv", 'text\tid\n"Hi\t1\n"So" he said\t2\nBye\t3')
    assert [r.text for r in read_records(path)] == ['"Hi', '"So" he said', "Bye"]
    path = write_file("a.jsonl", '{"text": "cut \\ud83d"}\n{"text": null}')
    assert [r.text for r in read_records(path)] == ["cut \ufffd", ""]


def test_folder_of_plain_text(write_file, tmp_path):
    write_file("b.txt", "{three}", "cp1252")
    write_file("a.txt", "café \r\n\r\ntwo", "cp1252")
    records = read_records(str(tmp_path), encoding="cp1252")
    assert [record.text for record in records] == ["café", "two", "{three}"]


@pytest.mark.parametrize("data", [b"Hi\n", b'{"text": "Hi"}\n'])
def test_standard_input(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert list(read_records("-")) == [("Hi", {"text": "Hi"})]


def test_iterables_are_streamed():
    records = read_records(itertools.cycle(["", ROWS[1]]))
    assert list(itertools.islice(records, 2)) == [("", {"text": ""}), ("b", ROWS[1])]


def test_data_frame():
    pandas = pytest.importorskip("pandas")
    records = list(read_records(pandas.DataFrame({"n": [1, 2], "Text": ["a", None]})))
    assert records[0] == ("a", {"n": 1, "Text": "a"})
    assert records[1].text == ""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "type,body\ntext,a\n", ":1: .*--text-column"),
        ("a.csv", "id,text\n1,a, b", ":2: found 3 fields, expected 2"),
        ("a.csv", 'id,text\n1,"a\n2,b', ":2: the row is not valid CSV"),
        ("a.csv", "id,id,text\n", ":1: the header has 'id' twice"),
        ("a.jsonl", '{"text": "a"}\n{"text": }', ":2: .*expected a JSON object"),
        ("a.jsonl", '{"body": "a"}', ":1: .*'body'.*--text-column"),
        ("a.jsonl", '{"text": ["a"]}', ":1: .*expected a string"),
    ],
)
def test_faults_are_named_by_line(write_file, name, text, message):
    with pytest.raises(InputError, match=message):
        list(read_records(write_file(name, text)))


@pytest.mark.parametrize("gap", ["", "\r\n  "])
def test_a_json_list(write_file, gap):
    text = f'[{gap}{{"text": "a"}},{gap}{{"text":{gap}"b]"}}{gap}]\n'
    assert [r.text for r in read_records(write_file("a.json", text))] == ["a", "b]"]
    assert list(read_records(write_file("a.json", f"[{gap}]"))) == []


@pytest.mark.parametrize("end", ['{"text": "b"}', '"b"]', '{"text": "b"}] []', "{]"])
def test_a_broken_json_list_names_the_line(write_file, end):
    with pytest.raises(InputError, match=r"a\.json:4: found .* whole JSON object"):
        list(read_records(write_file("a.json", f'\n[\n{{"text": "a"}},\n{end}')))
