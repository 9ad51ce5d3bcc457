"""Refusing, before hours of training, an output for vectors that would lose data."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import srsly

from spacy_deepnl.files import (
    InputError,
    StrPath,
    check_output_directory,
    check_output_file,
    open_bytes,
)
from spacy_deepnl.vectors.files import is_vector_file


def check_vector_output(output: StrPath, corpus: Any, base: StrPath | None) -> None:
    if os.fspath(output) == "-":
        raise InputError("vectors cannot go to standard output; name a file or folder")
    if is_vector_file(output):
        _check_outside(output, corpus)
        _check_file(output)
    else:
        check_pipeline_output(output, corpus, base)


def check_pipeline_output(
    output: StrPath, corpus: Any, base: StrPath | None, replaced: Collection[str] = ()
) -> None:
    """replaced: The names of components that the new output may take the place of."""
    _check_outside(output, corpus)
    check_output_directory(output)
    target = Path(output).resolve()
    meta = target / "meta.json"
    saved = srsly.read_json(meta).get("components", []) if meta.is_file() else []
    names = [name for name in saved if name not in replaced]
    if names and (base is None or Path(base).resolve() != target):
        raise InputError(
            f"its components ({', '.join(names)}) would be lost; name it with --base "
            "too, to add to it, or choose another folder",
            output,
        )


def _check_outside(output: StrPath, corpus: Any) -> None:
    target = Path(output).resolve()
    if any(target.is_relative_to(path.resolve()) for path in _paths_in(corpus)):
        raise InputError(
            "the output would be part of the corpus; choose another place", output
        )


def _paths_in(corpus: Any) -> list[Path]:
    if isinstance(corpus, str):
        return [Path(corpus)]
    items = corpus if isinstance(corpus, list | tuple) else [corpus]
    return [Path(item) for item in items if isinstance(item, os.PathLike)]


def _check_file(output: StrPath) -> None:
    check_output_file(output)
    if os.path.isfile(output) and os.path.getsize(output):
        with open_bytes(output) as file:
            first_line = file.readline(64)
        if not re.fullmatch(rb"\d+ \d+\s*", first_line):
            raise InputError(
                "the file exists and does not hold word2vec vectors; "
                "choose another name, or delete it",
                output,
            )
