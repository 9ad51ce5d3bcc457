import gzip

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.vectors import Vectors

from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.files import is_vector_file, read_vectors, write_vectors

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
        (b"1 1\n\xe9 \0\0\0\0", "a.bin", ":2: .*convert the file to UTF-8"),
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


def test_numbers_are_read_as_python_reads_them(read):
    numbers = ["+1", "-.5", "2.", "1E+2", "1e-50", "0." + "0" * 30 + "7", "9" * 30]
    vectors = read("a " + " ".join(numbers))
    assert vectors.data.tolist() == [np.array(numbers, "d").astype("f").tolist()]


@pytest.mark.parametrize("name", ["a.txt", "a.VEC", "a.Bin", "a.vec.gz", "a.bin.XZ"])
def test_written_files_come_back_unchanged(tmp_path, name):
    words = ["New York", "New_York", " ", "a\tb\r\n", "Web 2.000", "␠␢", "\xa0", "1.5"]
    table = np.random.default_rng(0).normal(size=(len(words), 3)).astype("f")
    assert is_vector_file(name)
    write_vectors(tmp_path / name, words, table)
    expected = dict(zip(words, table.tolist(), strict=True))
    assert as_dict(read_vectors(str(tmp_path / name))) == expected


@given(st.lists(st.text(min_size=1), min_size=1, unique=True))
def test_any_key_survives(tmp_path_factory, words):
    for name in ("keys.txt", "keys.bin"):
        path = tmp_path_factory.getbasetemp() / name
        write_vectors(path, words, np.ones((len(words), 1), "f"))
        assert list(as_dict(read_vectors(str(path)))) == words


def test_text_keeps_every_bit(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2**32, 200_000, "uint32")
    tens = (10.0 ** np.arange(-45, 39)).astype("f")
    edges = [tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf)]
    values = np.concatenate([*edges, bits.view("f")])
    table = values[np.isfinite(values)][:190_000].reshape(-1, 100)
    path = tmp_path / "a.txt"
    write_vectors(path, [f"w{i}" for i in range(len(table))], table)
    assert np.array_equal(read_vectors(str(path)).data, table)
    by_numpy = np.loadtxt(path, "f", skiprows=1, usecols=range(1, 101))
    assert np.array_equal(by_numpy, table)


def test_what_other_tools_see(tmp_path):
    table = {"New␠York": [0.5, -0.001953125], "é": [0, 12]}
    for name in ("a.txt", "a.bin"):
        write_vectors(tmp_path / name, ["New York", "é"], np.array([*table.values()]))
    assert (tmp_path / "a.bin").read_bytes() == word2vec_binary(table)
    assert (tmp_path / "a.txt").read_text("utf-8") == (
        "2 2\nNew␠York 0.500000000 -0.00195312500\né 0.0 1.20000000e+01\n"
    )


@pytest.mark.parametrize(
    ("name", "words", "row", "message"),
    [
        ("a.csv", ["a"], [1], "ends in .txt"),
        ("a.txt", ["a", "b"], [1], "2 words and a table"),
        ("a.txt", [""], [1], "none of them empty"),
        ("a.bin", ["a"], [np.nan], "the vector of 'a'"),
    ],
)
def test_a_refused_table_leaves_the_earlier_file(tmp_path, name, words, row, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match=message):
        write_vectors(tmp_path / name, words, np.array([row], "f"))
    assert (tmp_path / name).read_text() == "earlier"


@pytest.fixture
def senna(tmp_path):
    files = {
        "hash/words.lst": "0\r\n,\r\nNew York\r\n",
        "embeddings/embeddings.txt": "0.5 -1\n 2\t3e-0 \n4 5\n\n",
    }
    for name, text in files.items():
        (tmp_path / "a,b" / name).parent.mkdir(parents=True)
        (tmp_path / "a,b" / name).write_text(text, newline="")
    return tmp_path / "a,b", *(tmp_path / "a,b" / name for name in files)


def test_word_list_and_matrix(senna):
    folder, words, matrix = senna
    expected = {"0": [0.5, -1], ",": [2, 3], "New York": [4, 5]}
    assert as_dict(read_vectors(str(folder))) == expected
    assert as_dict(read_vectors(f"{words},{matrix}")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3 4\n", "found 2 rows, but .*words.lst has 3 words"),
        ("1 2\n3\n5 6\n", ":2: found 1 numbers, expected 2"),
        ("1 2\n3 x\n5 6\n", ":2: found 'x'"),
        ("a\nb\nc\n", ":1: .*word list first"),
        ("", "word list first"),
    ],
)
def test_faulty_matrices(senna, text, message):
    folder, _, matrix = senna
    matrix.write_text(text)
    with pytest.raises(InputError, match=message):
        read_vectors(str(folder))


def test_half_a_pair(senna):
    with pytest.raises(InputError, match=r"^absent\.txt: no such file"):
        read_vectors(f"{senna[1]},absent.txt")


@pytest.mark.parametrize(
    "text", ["0.5 -1.25\n1 2.5\n", "0.5\n0.25\n", "1 0 0\n0 1 0\n", "2 2\n.5 1\n1 2\n"]
)
def test_a_bare_matrix_is_refused(read, text):
    with pytest.raises(InputError, match=r"only numbers.*WORDS,vectors\.txt"):
        read(text)


def test_keys_may_be_ids(read):
    assert as_dict(read("7 0.5 1\n12 2 3\n")) == {"7": [0.5, 1], "12": [2, 3]}
