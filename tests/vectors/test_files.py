import gzip

import numpy as np
import pytest
import spacy
from spacy.vectors import Vectors

from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.files import read_vectors

ROWS = "Web 2.0 0.125 -1.000\nzoë 0.250 2.000\n7 1e1 3.000\nzoë 0.000 0.000\n"
TABLE = {"Web 2.0": [0.125, -1], "zoë": [0.25, 2], "7": [10, 3]}


def as_dict(vectors):
    return {vectors.strings[key]: row.tolist() for key, row in vectors.items()}


def word2vec_binary(table, ending=b"\n"):
    rows = [f"{k} ".encode() + np.array(v, "<f4").tobytes() for k, v in table.items()]
    width = len(next(iter(table.values())))
    return f"{len(table)} {width}\n".encode() + ending.join(rows) + ending


@pytest.fixture
def read(tmp_path):
    def read(data, name="vectors.txt"):
        path = tmp_path / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_vectors(str(path))

    return read


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "4 2\n" + ROWS,
        "\ufeff" + ("4 2\n" + ROWS).replace("\n", " \r\n") + "\r\n",
        ROWS.replace("0 2.000", "0\t2.000").replace("1e1", " 1e1"),
    ],
)
def test_text(read, text):
    assert as_dict(read(text)) == TABLE
    assert as_dict(read(gzip.compress(text.encode()), "a.vec.gz")) == TABLE


@pytest.mark.parametrize("ending", [b"\n", b""])
def test_binary_across_blocks(read, ending):
    data = np.random.default_rng(0).normal(size=(3000, 100)).astype("f")
    table = {f"wörd{i}": row.tolist() for i, row in enumerate(data)}
    assert as_dict(read(word2vec_binary(table, ending), "a.bin")) == table


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c 0.125", "found 1 numbers .* expected 2"),
        ("c 0.125 0.125 0.125", "found 3 numbers .* expected 2"),
        ("c 0.125 nan", "found 'nan'"),
        ("c 0.125 0,5", "found '0,5'"),
        ("c 0.125 1e99", "finite"),
    ],
)
@pytest.mark.parametrize("header", ["", "5002 2\n"])
def test_faulty_rows_are_named_by_line(read, header, row, message):
    text = header + "a 0.125 0.250\n" * 5000 + row + "\nb 0.125 0.250\n"
    with pytest.raises(InputError, match=f":{5001 + bool(header)}: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        ("", "a.txt", "found no vectors"),
        ("just words\n", "a.txt", "found no vectors"),
        ("9 2\n" + ROWS, "a.txt", "found 4 vectors, but the header says 9"),
        (ROWS, "a.bin", "no word2vec header"),
        (word2vec_binary({"a": [1], "b": [2]})[:-3], "a.bin", "the header says 2"),
        (word2vec_binary({"a": [1], "b": [np.inf]}), "a.bin", ":3: the vector of 'b'"),
        (b"1 1\n\xe9 \0\0\0\0", "a.bin", ":2: .*--encoding"),
    ],
)
def test_faulty_files(read, data, name, message):
    with pytest.raises(InputError, match=message):
        read(data, name)


@pytest.mark.parametrize("settings", [{}, {"mode": "floret", "minn": 2, "maxn": 3}])
def test_saved_pipeline(tmp_path, settings):
    nlp = spacy.blank("xx")
    keys = None if settings else [nlp.vocab.strings.add(word) for word in "abc"]
    data = np.arange(6, dtype="f").reshape(3, 2)
    nlp.vocab.vectors = Vectors(data=data, keys=keys, name="mine", **settings)
    nlp.to_disk(tmp_path)
    (tmp_path / "config.cfg").unlink()  # no component is built
    vectors = read_vectors(str(tmp_path))
    assert (vectors.name, vectors.mode) == ("mine", nlp.vocab.vectors.mode)
    assert vectors.get_batch(["b"]).tolist() == [nlp.vocab.get_vector("b").tolist()]


def test_installed_pipeline(tmp_path, monkeypatch):
    package, info = tmp_path / "xx_tiny", tmp_path / "xx_tiny-1.dist-info"
    package.mkdir()
    info.mkdir()
    (package / "__init__.py").touch()
    (info / "METADATA").write_text("Name: xx_tiny\nVersion: 1\n")
    nlp = spacy.blank("xx")
    nlp.vocab.set_vector("a", np.ones(2, "f"))
    nlp.to_disk(package / "xx_tiny-1")
    monkeypatch.syspath_prepend(tmp_path)
    assert as_dict(read_vectors("xx_tiny")) == {"a": [1, 1]}


def test_sources_without_vectors(tmp_path):
    with pytest.raises(InputError, match="no such file, folder or installed pipeline"):
        read_vectors("xx_absent")
    with pytest.raises(InputError, match="no spaCy pipeline"):
        read_vectors(str(tmp_path))
    spacy.blank("xx").to_disk(tmp_path)
    with pytest.raises(InputError, match="has no vectors"):
        read_vectors(str(tmp_path))
