import csv
import gzip
import json
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span, Token

from spacy_deepnl import annotate, evaluate
from spacy_deepnl.files import InputError
from spacy_deepnl.render import strings
from spacy_deepnl.render import tokens as rendering
from spacy_deepnl.workflows import streaming

ADA = {"start": 0, "end": 3, "label": "PER", "text": "Ada", "confidence": None}


def written(nlp, source, path, **options):
    annotate(nlp, source, output=path, **options)
    return path.read_text("utf-8-sig")


def test_schema(ruler):
    assert list(annotate(ruler, [{"id": 7, "text": "Ada  née", "spans": [1]}, ""])) == [
        {
            "id": 7,
            "text": "Ada  née",
            "spans": [1],
            "ents": [ADA],
            "sents": [{"start": 0, "end": 8}],
            "token_text": ["Ada", " ", "née"],
            "token_start": [0, 4, 5],
            "token_end": [3, 5, 8],
            "token_tag": ["NNP", "X", "X"],
        },
        {"text": "", "ents": []},
    ]


@Language.component("test_set_everything")
def set_everything(doc):
    doc = Doc(
        doc.vocab,
        ["Ada", "left", "Go"],
        [True, True, False],
        heads=[1, 1, 2],
        deps=["nsubj", "ROOT", "ROOT"],
        lemmas=["Ada", "leave", "go"],
        morphs=["", "Tense=Past", ""],
    )
    doc.ents = [Span(doc, 0, 1, "PER", kb_id="Q7259")]
    doc.spans["sc"] = [Span(doc, 0, 2, "CLAUSE")]
    doc.spans["sc"].attrs["scores"] = np.array([0.25], "float32")
    doc.cats = {"news": np.float32(0.5)}
    doc[1]._.test_rank = {"big": 2**70, "array": np.arange(2), "nan": float("nan")}
    return doc


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_writes_everything_that_a_component_sets(tmp_path, request, name):
    Token.set_extension("test_rank", default=None)
    request.addfinalizer(lambda: Token.remove_extension("test_rank"))
    nlp = spacy.blank("en")
    nlp.add_pipe("test_set_everything")
    text = written(nlp, ["Ada left Go"], tmp_path / name)
    if name == "out.csv":
        (row,) = csv.DictReader(text.splitlines())
        record = {key: json.loads(cell) for key, cell in row.items() if key != "text"}
    else:
        record = json.loads(text)
    clause = {"start": 0, "end": 8, "label": "CLAUSE", "text": "Ada left"}
    value = {"big": 2**70, "array": [0, 1], "nan": None}
    expected = {
        "ents": [{**ADA, "kb_id": "Q7259"}],
        "cats": {"news": 0.5},
        "sents": [{"start": 0, "end": 8}, {"start": 9, "end": 11}],
        "span_groups": {"sc": [{**clause, "score": 0.25}]},
        "extensions": [
            {
                "name": "test_rank",
                "on": "token",
                "start": 4,
                "end": None,
                "value": value,
            }
        ],
        "token_lemma": ["Ada", "leave", "go"],
        "token_morph": ["_", "Tense=Past", "_"],
        "token_dep": ["nsubj", "ROOT", "ROOT"],
        "token_head": [1, 1, 2],
    }
    assert {key: record[key] for key in expected} == expected


def test_strings_are_right_when_their_cache_overflows(ruler, monkeypatch):
    monkeypatch.setattr(strings, "MAX_STRINGS", 10)
    monkeypatch.setattr(rendering, "decode", type(strings.decode)(10))
    texts = [[f"w{i * j % 31}" for j in range(i % 9)] for i in range(60)]
    found = annotate(ruler, map(" ".join, texts))
    assert [record.get("token_text", []) for record in found] == texts


def test_a_batch_of_the_starters_records_matches_its_docs():
    nlp = spacy.load("spacy_deepnl")
    texts = ["Ada Lovelace", "", "New York hates  red tape. Rome is lovely!", "Oslo"]
    for text, record in zip(
        texts, annotate(nlp, texts, with_vectors=True), strict=True
    ):
        doc = nlp(text)
        assert [(e["start"], e["end"], e["label"]) for e in record["ents"]] == [
            (e.start_char, e.end_char, e.label_) for e in doc.ents
        ]
        found = [record["polarity"], *record.get("token_polarity", ())]
        expected = [doc[:]._.polarity, *(token._.polarity for token in doc)]
        assert found == pytest.approx(expected, abs=1e-4)
        if text:
            vector = doc._.sentiment_vector
            assert record["sentiment_vector"] == pytest.approx(vector, abs=1e-4)
        assert ["vector" in idiom for idiom in record["idioms"]] == [True] * len(
            doc.spans["idioms"]
        )


def test_confidences_are_the_pipelines(nlp):
    (record,) = annotate(nlp, ["Ada left Rome."])
    expected = [ent._.confidence for ent in nlp("Ada left Rome.").ents]
    assert len(expected) == 2
    found = [ent["confidence"] for ent in record["ents"]]
    assert found == pytest.approx(expected, abs=1e-4)


def test_never_overwrites_a_field(ruler, caplog):
    record = {"text": "Ada", "ents": "second", "input_ents": "first"}
    result, _ = annotate(ruler, [record, record])
    assert result["ents"] == [ADA]
    assert (result["input_ents"], result["input_input_ents"]) == ("first", "second")
    assert caplog.text.count("'ents' is kept as 'input_input_ents'") == 1


def test_streams_an_endless_source_in_bounded_memory(ruler, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_KEPT_STRINGS", 100)
    ruler.batch_size = 50
    before = len(ruler.vocab.strings)
    records = annotate(ruler, (f"Ada word{i}" for i in count()))
    last = list(islice(records, 2000))[-1]
    assert (last["token_text"], last["ents"]) == (["Ada", "word1999"], [ADA])
    assert len(ruler.vocab.strings) - before < 400
    assert not ruler.vocab.in_memory_zone


def test_text_over_max_length(ner_folder):
    nlp = spacy.load(ner_folder)
    nlp.max_length = 100
    text = "Ada left New York. " * 30
    short, record, unbroken = annotate(nlp, ["Ada left Rome.", text, "x" * 250])
    assert [ent["text"] for ent in short["ents"]] == ["Ada", "Rome"]
    assert [ent["text"] for ent in record["ents"]] == ["Ada", "New York"] * 30
    assert all(0 < ent["confidence"] <= 1 for ent in record["ents"])
    assert unbroken["text"] == "x" * 250


def test_jsonl_keeps_values_exactly(tmp_path, ruler):
    record = {"text": "Ada 北京", "id": 2**70, "p": 1e-20, "cut": "\ud83d"}
    annotate(ruler, [record], output=tmp_path / "out.jsonl.gz")
    line = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).decode()
    assert "北京" in line
    assert record.items() < json.loads(line).items()


def test_dataframe_to_jsonl(tmp_path, ruler):
    day = pd.Timestamp("2020-01-02")
    frame = pd.DataFrame({"body": ["Ada"], "stars": [float("nan")], "day": [day]})
    record = json.loads(written(ruler, frame, tmp_path / "out", text_column="body"))
    assert (record["stars"], record["day"]) == (None, "2020-01-02 00:00:00")
    assert record["ents"] == [ADA]


def test_csv_keeps_text_as_text(tmp_path, ruler):
    records = [{"text": "Ada", "n": "-5"}, {"text": "=1+1", "@late": "+x,\ny"}]
    written(ruler, records, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["n"], first["'@late"], json.loads(first["ents"])) == ("-5", "", [ADA])
    assert (second["text"], second["'@late"]) == ("'=1+1", "'+x,\ny")


def test_conllu(tmp_path, ruler):
    records = [{"text": " "}, {"id": "a\nb", "text": "Ada.\nNew York"}]
    assert written(ruler, records, tmp_path / "out.conllu").splitlines() == [
        "# newdoc id = 2",
        "# meta::id = a b",
        "# sent_id = 2-1",
        "# text = Ada.",
        "1\tAda\t_\t_\tNNP\t_\t_\t_\t_\tNER=B-PER|SpaceAfter=No|TokenRange=0:3",
        "2\t.\t_\t_\tX\t_\t_\t_\t_\tNER=O|TokenRange=3:4",
        "",
        "# sent_id = 2-2",
        "# text = New York",
        "1\tNew\t_\t_\tNNP\t_\t_\t_\t_\tNER=B-LOC|TokenRange=5:8",
        "2\tYork\t_\t_\tNNP\t_\t_\t_\t_\tNER=I-LOC|TokenRange=9:13",
        "",
    ]


@Language.component("test_parse_with_a_space_as_head")
def parse_with_a_space_as_head(doc):
    words, deps = ["Ada", "\n", "left"], ["nsubj", "dep", "ROOT"]
    return Doc(doc.vocab, words, [False] * 3, heads=[1, 2, 2], deps=deps)


def test_conllu_tree_skips_white_space(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("test_parse_with_a_space_as_head")
    lines = written(nlp, ["Ada\nleft"], tmp_path / "out.conllu").splitlines()
    arcs = [line.split("\t")[6:8] for line in lines if line[:1].isdigit()]
    assert arcs == [["2", "nsubj"], ["0", "root"]]


@pytest.mark.parametrize(
    ("name", "options"),
    [("out.conllu", {}), ("out.spacy", {}), ("out.jsonl", {"label_column": "ents"})],
)
def test_output_reads_back_as_gold(tmp_path, nlp, name, options):
    annotate(nlp, ["Ada left New York."], output=tmp_path / name)
    total = evaluate(nlp, tmp_path / name, task="ner", **options)[0]
    assert (total["score"], total["support"]) == (1, 2)


def test_html_is_escaped(tmp_path, ruler):
    ruler.get_pipe("entity_ruler").add_patterns([{"label": "<i>", "pattern": "x"}])
    ruler.tokenizer.add_special_case("<b>", [{"ORTH": "<b>"}])
    record = {"text": "Ada <b> x", "<u>": "<s>"}
    page = written(ruler, [record], tmp_path / "out.txt", format="html")
    for tag in "bius":
        assert f"<{tag}>" not in page
        assert f"&lt;{tag}&gt;" in page
    assert page.count("<mark") == 2


def test_html_shows_tags_when_there_is_no_recogniser(tmp_path, ruler):
    ruler.remove_pipe("entity_ruler")
    assert ">NNP<" in written(ruler, ["Ada"], tmp_path / "out.html")


def test_spacy_keeps_confidences_and_fields(tmp_path, nlp):
    record = {"text": "Ada left Rome.", "id": 7}
    annotate(nlp, [record], output=tmp_path / "out.spacy")
    (doc,) = DocBin().from_disk(tmp_path / "out.spacy").get_docs(nlp.vocab)
    expected = [ent._.confidence for ent in nlp(record["text"]).ents]
    assert [ent._.confidence for ent in doc.ents] == expected != []
    assert json.loads(doc.user_data["record"]) == record


def test_a_failure_keeps_the_earlier_output(tmp_path, ruler):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    ruler.batch_size = 1
    with pytest.raises(InputError, match="--text-column"):
        annotate(ruler, ["Ada", {"body": "Ada"}], output=output)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_checks_files_and_format_at_once(tmp_path, ruler, dev_file):
    with pytest.raises(InputError, match="absent: no such file"):
        annotate(ruler, [dev_file, tmp_path / "absent"])
    with pytest.raises(InputError, match="found the format 'xlsx'"):
        annotate(ruler, ["Ada"], output=tmp_path / "out.xlsx")


def test_html_folds_each_further_annotation_beneath_the_text(tmp_path, nlp):
    nlp.add_pipe("sentiment", source=spacy.load("spacy_deepnl"))
    page = written(nlp, ["Ada left lovely Rome", ""], tmp_path / "out.html")
    text, _, folded = page.partition("<summary>Polarity</summary>")
    assert text.count("<mark") >= 2
    assert ">NNP<" in text
    assert 'class="dn-positive"' in folded
    assert "<script" not in page
