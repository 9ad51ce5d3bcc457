import contextlib
import pickle

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_deepnl.corpus.examples import create_corpus, make_example
from spacy_deepnl.corpus.gold import read_gold
from spacy_deepnl.files import InputError


@pytest.fixture
def foreign_doc():
    """A Doc whose strings the reading pipeline has never seen."""
    words, ents = ["Xanadu's", "fell"], ["B-REALM", "O"]
    return Doc(spacy.blank("xx").vocab, words=words, spaces=[True, False], ents=ents)


def test_files_and_objects_mix(english, write_file, foreign_doc, tmp_path):
    write_file("data/b.conll", "Oslo B-B\n")
    write_file("data/a.conll", "Rome B-A\n")
    write_file("data/README.md", "Two cities.")
    write_file("data/.DS_Store", "?")
    DocBin(docs=[foreign_doc]).to_disk(tmp_path / "data" / "c.spacy")
    source = [
        foreign_doc,
        str(tmp_path / "data"),
        Example(foreign_doc, foreign_doc),
        {"text": "Bonn", "spans": [(0, 4, "C")]},
    ]
    docs = list(read_gold(iter(source), english, task="ner"))
    labels = [doc.ents[0].label_ for doc in docs]
    assert labels == ["REALM", "A", "B", "REALM", "REALM", "C"]
    assert all(doc.vocab is english.vocab for doc in docs)


def test_data_frame(english):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([{"Body": "Rome", "gold": [(0, 4, "LOC")]}, {"Body": "?"}])
    docs = read_gold(frame, english, text_column="body", label_column="gold")
    assert [doc[0].ent_iob_ for doc in docs] == ["B", ""]


def test_unusable_sources(english, write_file, foreign_doc):
    for source, task, message in [
        (write_file("a.spacy", "text"), None, "not a whole DocBin"),
        ([foreign_doc], "tag", "no labels for the task 'tag'"),
        ([foreign_doc, 7], None, ":2: found 7"),
        ([], None, "found no text"),
        ([foreign_doc], "parse", "expected one of pos, tag, ner"),
    ]:
        with pytest.raises(InputError, match=message):
            list(read_gold(source, english, task=task))


PIECES = [
    "\n",
    "\n\n",
    "\t",
    " ",
    "#",
    "1",
    "2",
    "1-2",
    "_",
    "O",
    "B-X",
    "NOUN",
    '"',
    "北0",
]
PIECES += ["-DOCSTART-", "# text = a", "word tag", "1\ta\t_\tX\t_\t_\t0\troot\t_\t_"]


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from([None, "pos", "tag", "ner"]),
)
def test_any_file_gives_docs_or_a_message(read, text, task):
    with contextlib.suppress(InputError):
        assert all(len(doc) for doc in read(text, task=task, documents=True))


def test_example_tokens(english, foreign_doc):
    example = make_example(foreign_doc, english)
    assert [t.text_with_ws for t in example.predicted] == ["Xanadu's ", "fell"]
    assert not example.predicted.has_annotation("ENT_IOB")
    example = make_example(foreign_doc, english, gold_tokens=False)
    assert [t.text for t in example.predicted] == ["Xanadu", "'s", "fell"]


def test_corpus_parses_and_warns_once(english, write_file, caplog):
    path = write_file("a.jsonl", '{"text": "To Rome", "spans": [[3, 5, "LOC"]]}')
    corpus = create_corpus([str(path)], "ner")
    (first,), (second,) = corpus(english), corpus(english)
    assert first.reference is second.reference
    assert first.predicted is not second.predicted
    assert caplog.text.count("a.jsonl:1: 'Ro'") == 1

    other = spacy.blank("xx")
    for reader in (pickle.loads(pickle.dumps(corpus)), corpus):
        (example,) = reader(other)
        assert (example.text, example.reference.vocab) == ("To Rome", other.vocab)


def test_corpus_needs_a_path_only_when_called(english):
    corpus = create_corpus(None, "ner")
    with pytest.raises(InputError, match=r"paths\.train"):
        corpus(english)
