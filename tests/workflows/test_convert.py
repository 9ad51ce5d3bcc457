import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_deepnl import convert
from spacy_deepnl.files import InputError


def test_sentences_or_documents(tmp_path, dev_file):
    convert(dev_file, tmp_path / "dev.spacy")
    docs = list(DocBin().from_disk(tmp_path / "dev.spacy").get_docs(Vocab()))
    assert len(docs) == 12
    assert [ent.label_ for ent in docs[0].ents] == ["PER", "LOC"]
    assert (docs[0][0].pos_, docs[0][0].tag_) == ("PROPN", "NNP")
    assert len(convert(dev_file, documents=True)) == 3


def test_uses_the_tokenizer_of_the_base(stock_folder):
    records = [{"text": "gimme", "spans": [[3, 5, "PER"]]}]
    (doc,) = convert(records, base=stock_folder).get_docs(Vocab())
    assert [ent.text for ent in doc.ents] == ["me"]


def test_a_failure_keeps_the_earlier_output(tmp_path, dev_file):
    output = tmp_path / "dev.spacy"
    output.write_bytes(b"earlier")
    with pytest.raises(InputError, match="no such file"):
        convert([dev_file, tmp_path / "absent.conllu"], output)
    assert output.read_bytes() == b"earlier"


def test_refuses_another_suffix(dev_file):
    with pytest.raises(InputError, match=r"ends in \.spacy"):
        convert(dev_file, dev_file)
