import pytest
import spacy

from spacy_deepnl.corpus.gold import read_gold


@pytest.fixture(scope="module")
def english():
    return spacy.blank("en")


@pytest.fixture
def write_file(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def read(english, write_file):
    """The gold Docs of a file with this text."""

    def read(text, name="gold.txt", **options):
        return list(read_gold(write_file(name, text), english, **options))

    return read
