"""`deepnl annotate`: texts or records in, the same with annotations out."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from itertools import chain
from typing import Any

from spacy_deepnl.corpus.language import checking_language
from spacy_deepnl.corpus.records import read_records
from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.devices import chosen_gpu
from spacy_deepnl.files import InputError, StrPath, atomic_file
from spacy_deepnl.render.records import RecordMaker
from spacy_deepnl.render.writers import FORMATS, Format
from spacy_deepnl.workers import Workers
from spacy_deepnl.workflows.pipelines import (
    Pipeline,
    choose_device,
    load_pipeline,
    set_threads,
)
from spacy_deepnl.workflows.streaming import render_parts


def annotate(
    pipeline: Pipeline,
    source: Any,
    *,
    output: StrPath | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    threads: int | None = None,
    gpu_id: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    with_vectors: bool = False,
) -> Iterator[dict[str, Any]]:
    """Annotate texts, and either return them as records or write them to `output`.

    source: A path, a DataFrame, or an iterable of texts, dicts or `Path`s.
    output: A file, or "-" for standard output. It is written before the call
        returns, and no records are returned then.
    format: "conllu", "jsonl", "csv", "html" or "spacy"; by default, the suffix of
        `output`.
    threads: Changes that setting of the pipeline's `deepnl_*` components.
    gpu_id: Calls `spacy.require_gpu` with this before loading the pipeline.
    workers: Share the texts between this many processes.
    scheduler: The address of a Dask scheduler, whose workers are used.
    with_vectors: Also give the sentiment, sense and phrase vectors.
    """
    pool = Workers(workers, scheduler)
    if pool.are_separate and chosen_gpu(gpu_id) is not None:
        raise InputError(
            "--workers and --scheduler run on the CPU; leave them or --gpu-id out"
        )
    choose_device(pipeline, gpu_id)
    if output is not None:
        format = _choose_format(output, format)
    elif format is not None:
        raise InputError("a format needs an output; give one, or leave it out")
    if isinstance(source, list | tuple):
        _check_files(source)
    nlp = set_threads(load_pipeline(pipeline), threads)
    records = read_records(source, text_column=text_column, encoding=encoding)
    records = checking_language(nlp, records, _first_file(source), trained=True)
    maker = RecordMaker(with_vectors=with_vectors)
    kind = (FORMATS[format] if format else Format)(nlp, maker)
    parts = render_parts(kind, records, pool)
    if output is None:
        return chain.from_iterable(parts)
    _write(kind, parts, output)
    return iter(())


def _check_files(items: list[Any] | tuple[Any, ...]) -> None:
    """Report a missing file now, not after the hours that those before it take."""
    for item in items:
        if isinstance(item, os.PathLike) and not (
            os.fspath(item) == "-" or os.path.exists(item)
        ):
            raise InputError("no such file; check the path", item)


def _first_file(source: Any) -> StrPath | None:
    if isinstance(source, list | tuple) and source:
        return source[0] if isinstance(source[0], os.PathLike) else None
    return source if isinstance(source, str | os.PathLike) else None


def _choose_format(output: StrPath, format: str | None) -> str:
    format = format or format_suffix(output).removeprefix(".") or "jsonl"
    if format not in FORMATS:
        raise InputError(
            f"found the format {format!r}, expected one of {', '.join(FORMATS)}; "
            "change the suffix, or give --format",
            output,
        )
    return format


def _write(kind: Format, parts: Generator[Any], output: StrPath) -> None:
    to_stdout = os.fspath(output) == "-"
    file = nullcontext(sys.stdout.buffer) if to_stdout else atomic_file(output, True)
    with file as stream, closing(parts):
        kind.write(parts, stream)
        stream.flush()
