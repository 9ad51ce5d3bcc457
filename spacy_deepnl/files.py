"""Opening files, errors by file and line, and outputs that appear whole or not at all.

The command line imports this before it parses its options, so it uses the standard
library only.
"""

import bz2
import filecmp
import gzip
import io
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]

MAX_LINE_LENGTH = 200_000_000
PART_LENGTH = 1 << 18
# Lists what we wrote to an output folder, which is all that we may later replace.
MANIFEST = ".deepnl-files"

_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


class InputError(ValueError):
    """A fault that the user can mend: what was found, what was expected, the fix."""

    def __init__(
        self, message: str, path: StrPath | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(p) for p in (self.path, self.line) if p is not None)
        text = f"{place}: {self.message}" if place else self.message
        return " ".join(text.splitlines())


def excerpt(value: object, width: int = 60) -> str:
    """Quote a value for a message, however long it is."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def uncompressed(path: StrPath) -> Path:
    """The path without its compression suffix, so that its suffix names the format."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path


@contextmanager
def open_bytes(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a file, decompressed according to its suffix, or "-" for standard input."""
    try:
        if os.fspath(path) == "-":
            yield sys.stdin.buffer
        else:
            opener = _COMPRESSORS.get(Path(path).suffix.lower(), open)
            with opener(path, "rb") as stream:
                yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if isinstance(error, FileNotFoundError):
            message = "no such file; check the path"
        elif os.path.isdir(path):
            message = "found a folder, expected a file; name a file inside it"
        elif isinstance(error, OSError) and error.errno:
            message = f"cannot be read ({error.strerror}); check the path and its mode"
        else:
            message = (
                f"not a whole {Path(path).suffix} archive ({error}); copy it again, "
                "or drop the suffix if it is not compressed"
            )
        raise InputError(message, path) from None


def read_lines(
    path: StrPath, encoding: str | None = "utf-8"
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without the line ending."""
    return join_parts(read_parts(path, encoding), path)


def join_parts(
    parts: Iterator[tuple[int, str]], path: StrPath
) -> Iterator[tuple[int, str]]:
    """Turn the output of `read_parts` into that of `read_lines`."""
    earlier: list[str] = []
    for number, part in parts:
        if part.endswith("\n"):
            yield number, "".join([*earlier, part[:-1]]) if earlier else part[:-1]
            earlier.clear()
            continue
        earlier.append(part)
        if sum(map(len, earlier)) > MAX_LINE_LENGTH:
            raise InputError(
                f"the line is over the limit of {MAX_LINE_LENGTH:,} "
                "characters; split it into several",
                path,
                number,
            )


def read_parts(
    path: StrPath, encoding: str | None = "utf-8"
) -> Iterator[tuple[int, str]]:
    """Yield numbered lines, a long one in parts. Each line ends in a line feed."""
    with open_bytes(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"unknown encoding {encoding!r}; give --encoding a name such as "
                "utf-8, utf-16, cp1252 or gb18030",
                path,
            ) from None
        number, part = 1, ""
        try:
            for read in iter(partial(text.readline, PART_LENGTH), ""):
                part = read if part else read.removeprefix("\ufeff")
                yield number, part
                number += part.endswith("\n")
            if part and not part.endswith("\n"):
                yield number, "\n"
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                # Decoding runs a block ahead of the lines handed out.
                number += error.object.count(b"\n", 0, error.start)
            raise decoding_error(encoding, path, number) from None
        finally:
            if not stream.closed:
                text.detach()  # or the wrapper would close standard input


def decoding_error(encoding: str | None, path: StrPath, line: int) -> InputError:
    """encoding: None for a file that must be UTF-8, since --encoding is for others."""
    fix = "name the file's encoding with --encoding (such as cp1252, utf-16 or gb18030)"
    return InputError(
        f"found bytes that are not {encoding or 'utf-8'} text; "
        f"{fix if encoding else 'convert the file to UTF-8'}",
        path,
        line,
    )


@contextmanager
def atomic_file(path: StrPath, binary: bool = False) -> Iterator[IO[Any]]:
    """Write UTF-8 text or bytes, compressed according to the suffix.

    The file takes the place of any earlier one only when the block succeeds.
    """
    with ExitStack() as stack:
        check_output_file(path)
        if os.path.exists(path) and not os.path.isfile(path):
            draft = Path(path)  # a pipe or a device cannot be replaced
        else:
            target = Path(path).resolve()
            draft = stack.enter_context(_workspace(target)) / uncompressed(path).name
            stack.enter_context(_replacing(target, draft))
        opener = _COMPRESSORS.get(Path(path).suffix.lower(), open)
        # Half a surrogate pair, which JSON allows, is written as JSON's own escape.
        text = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
        yield stack.enter_context(
            opener(draft, "wb") if binary else opener(draft, "wt", **text)
        )


@contextmanager
def atomic_directory(path: StrPath) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` when the block succeeds.

    Files that the user added to an earlier output are carried over.
    """
    check_output_directory(path)
    target = Path(path).resolve()
    with _workspace(target) as workspace:
        draft, earlier = workspace / "new", workspace.with_suffix(".earlier")
        draft.mkdir()
        yield draft
        check_output_directory(path)  # training leaves time for the folder to change
        (draft / MANIFEST).write_text("\n".join(_contents(draft)) + "\n", "utf-8")
        try:
            if target.exists():
                _carry_over_or_keep(target, draft)
                shutil.copymode(target, draft)
                target.rename(earlier)
            draft.rename(target)
        finally:
            if earlier.exists():  # the workspace is where it gets deleted
                earlier.rename(target if draft.exists() else workspace / "old")


def check_output_file(path: StrPath) -> None:
    """Raise InputError unless `atomic_file` may write to `path`."""
    if os.path.isdir(path):
        raise InputError("found a folder, expected a file; name a file", path)
    if os.path.isfile(path) or not os.path.exists(path):
        _check_parent(Path(path).resolve())


def check_output_directory(path: StrPath) -> None:
    """Raise InputError unless `atomic_directory` may write to `path`."""
    target = Path(path).resolve()
    _check_parent(target)
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError("found a file, expected a folder; choose another name", path)
    if any(target.iterdir()) and not (target / MANIFEST).is_file():
        raise InputError(
            "the folder holds files that deepnl did not write; "
            "choose a new or empty folder",
            path,
        )
    if os.path.ismount(target) or Path.cwd().is_relative_to(target):
        raise InputError(
            "the working folder or a mount point cannot be replaced; "
            "name a new folder inside it",
            path,
        )


def _check_parent(target: Path) -> None:
    parent = next((p for p in target.parents if os.path.exists(p)), target)
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(
            f"{parent} is not a folder that you can write to; choose another place",
            target,
        )


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """A hidden folder beside `target`: a rename is atomic only within a file system."""
    workspace = target.with_name(f".deepnl-{os.urandom(6).hex()}.tmp")
    workspace.mkdir(parents=True)
    try:
        yield workspace
    finally:
        shutil.rmtree(workspace, ignore_errors=True)


@contextmanager
def _replacing(target: Path, draft: Path) -> Iterator[None]:
    yield
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _contents(folder: Path) -> list[str]:
    return sorted(item.relative_to(folder).as_posix() for item in folder.rglob("*"))


def _carry_over_or_keep(folder: Path, draft: Path) -> None:
    """The draft may have taken hours, so a clash must not cost it."""
    try:
        _copy_added_files(folder, draft)
    except InputError as error:
        kept = draft.rename(folder.with_name(f"{folder.name}-{os.urandom(3).hex()}"))
        message = f"{error.message}; the new output is in {kept} instead"
        raise InputError(message, error.path) from None


def _copy_added_files(folder: Path, draft: Path) -> None:
    ours = {MANIFEST}
    if (folder / MANIFEST).exists():
        ours.update(name for _, name in read_lines(folder / MANIFEST))
    for name in _contents(folder):
        if name in ours:
            continue
        added, copy = folder / name, draft / name
        if added.is_dir() and not added.is_symlink() and not copy.is_file():
            copy.mkdir(parents=True, exist_ok=True)
        elif copy.is_file() and filecmp.cmp(added, copy, shallow=False):
            continue
        elif copy.exists():
            raise InputError(
                "deepnl did not write this, and the new output has the same name",
                added,
            )
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(added, copy, follow_symlinks=False)
