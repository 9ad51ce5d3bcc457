import bz2
import gzip
import io
import lzma
import os
import pickle
import stat
import subprocess
import sys
from compression import zstd
from contextlib import suppress

import pytest

from spacy_deepnl import files
from spacy_deepnl.files import (
    InputError,
    atomic_directory,
    atomic_file,
    check_output_directory,
    read_lines,
)

ARCHIVES = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def test_error_is_one_line_and_pickles():
    error = pickle.loads(pickle.dumps(InputError("found\nthis", "a.txt", 3)))
    assert (str(error), error.path, error.line) == ("a.txt:3: found this", "a.txt", 3)
    assert str(InputError("no place")) == "no place"


def test_import_is_light():
    code = "import sys, spacy_deepnl.files; print({'numpy','spacy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "gb18030"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_byte_order_mark_and_line_endings(tmp_path, encoding, ending):
    path = tmp_path / "a.txt"
    path.write_bytes(f"\ufeffZoë{ending}{ending}a\u2028b ".encode(encoding))
    assert list(read_lines(path, encoding)) == [(1, "Zoë"), (2, ""), (3, "a\u2028b ")]


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\nb\n")))
    assert list(read_lines("-")) == [(1, "a"), (2, "b")]
    assert not sys.stdin.closed


@pytest.mark.parametrize("good_lines", [0, 2, 5000])
def test_undecodable_bytes_name_their_line(tmp_path, good_lines):
    path = tmp_path / "a.txt"
    path.write_bytes(b"fine\n" * good_lines + b"caf\xe9\nfine\n")
    with pytest.raises(InputError, match=f"a.txt:{good_lines + 1}: .*--encoding"):
        list(read_lines(path))


def test_unreadable_inputs(tmp_path):
    (tmp_path / "a.txt").touch()
    with pytest.raises(InputError, match="no such file"):
        list(read_lines(tmp_path / "absent.txt"))
    with pytest.raises(InputError, match="found a folder"):
        list(read_lines(tmp_path))
    with pytest.raises(InputError, match="unknown encoding 'utf-9'"):
        list(read_lines(tmp_path / "a.txt", "utf-9"))


@pytest.mark.parametrize("suffix", ARCHIVES)
def test_archives(tmp_path, suffix):
    path = tmp_path / f"a.txt{suffix}"
    with atomic_file(path) as file:
        file.write("Zoë\n")
    assert ARCHIVES[suffix].decompress(path.read_bytes()) == "Zoë\n".encode()
    assert list(read_lines(path)) == [(1, "Zoë")]
    for damaged in (path.read_bytes()[:-6], b"never compressed"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"not a whole {suffix} archive"):
            list(read_lines(path))


def test_line_length(tmp_path, monkeypatch):
    path = tmp_path / "a.txt"
    path.write_text("short\n" + "word " * 1_000_000)
    assert [len(line) for _, line in read_lines(path)] == [5, 5_000_000]
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 5)
    with pytest.raises(InputError, match=":2: the line is over the limit of 5"):
        list(read_lines(path))


def test_interrupted_file_leaves_the_earlier_one(tmp_path):
    path = tmp_path / "new" / "a.bin"
    with atomic_file(path, binary=True) as file:
        file.write(b"first")
    with suppress(KeyboardInterrupt), atomic_file(path) as file:
        file.write("second")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"first"
    assert os.listdir(path.parent) == ["a.bin"]


def save(path, **contents):
    with atomic_directory(path) as draft:
        for name, text in contents.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def snapshot(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and p.name != files.MANIFEST)
    return {p.relative_to(folder).as_posix(): p.read_text() for p in paths}


def test_directory_replaces_our_files_and_keeps_the_users(tmp_path):
    out = tmp_path / "out"
    save(out, **{"meta": "1", "old/model": "1"})
    (out / "old" / "notes").write_text("mine")
    for version in "23":
        save(out, meta=version)
        assert snapshot(out) == {"meta": version, "old/notes": "mine"}
    assert os.listdir(tmp_path) == ["out"]


def test_directory_never_overwrites_an_added_file(tmp_path):
    out = tmp_path / "out"
    save(out, meta="1")
    (out / "notes").write_text("mine")
    with pytest.raises(InputError, match="notes: deepnl did not write this"):
        save(out, meta="2", notes="ours")
    assert snapshot(out) == {"meta": "1", "notes": "mine"}
    (kept,) = tmp_path.glob("out-*")
    assert snapshot(kept) == {"meta": "2", "notes": "ours"}


def test_interrupted_directory_leaves_the_earlier_one(tmp_path):
    save(tmp_path / "out", meta="1")
    with suppress(KeyboardInterrupt), atomic_directory(tmp_path / "out") as draft:
        (draft / "meta").write_text("2")
        raise KeyboardInterrupt
    assert snapshot(tmp_path) == {"out/meta": "1"}


def test_interrupt_between_the_two_renames(tmp_path, monkeypatch):
    out = tmp_path / "out"
    save(out, meta="1")
    rename = type(out).rename

    def interrupted(self, target):
        if (self / "meta").read_text() == "2":
            raise KeyboardInterrupt
        return rename(self, target)

    monkeypatch.setattr(type(out), "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(out, meta="2")
    assert snapshot(tmp_path) == {"out/meta": "1"}


def test_places_that_are_refused(tmp_path, monkeypatch):
    (tmp_path / "thesis").write_text("mine")
    (tmp_path / "empty").mkdir()
    check_output_directory(tmp_path / "empty")
    monkeypatch.chdir(tmp_path / "empty")
    for path, message in [
        (tmp_path, "did not write"),
        (tmp_path / "thesis", "found a file"),
        (tmp_path / "thesis" / "out", "not a folder that you can write to"),
        (".", "working folder"),
    ]:
        with pytest.raises(InputError, match=message):
            save(path, meta="1")
    with pytest.raises(InputError, match="found a folder"), atomic_file(tmp_path):
        pass
    assert snapshot(tmp_path) == {"thesis": "mine"}


@posix_only
def test_outputs_have_ordinary_permissions(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain.txt").touch()
    (tmp_path / "private.txt").touch(0o600)
    save(tmp_path / "out")
    for name in ("out.txt", "private.txt"):
        with atomic_file(tmp_path / name):
            pass
    modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in tmp_path.iterdir()}
    assert modes["out"] == modes["plain"]
    assert modes["out.txt"] == modes["plain.txt"]
    assert modes["private.txt"] == 0o600


@posix_only
def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        for name in ("link", "pipe"):
            with atomic_file(tmp_path / name) as file:
                file.write(name)
        assert pipe.read() == "pipe"
    assert (tmp_path / "real").read_text() == "link"
