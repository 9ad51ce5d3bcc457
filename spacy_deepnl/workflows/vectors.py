"""`deepnl vectors`: from text to word vectors."""

import logging
import os
import re
import time
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe

from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import (
    InputError,
    StrPath,
    atomic_directory,
    check_output_directory,
    check_output_file,
    open_bytes,
)
from spacy_deepnl.vectors.files import is_vector_file
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import check_method, learn_vectors
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.workflows.pipelines import starting_pipeline
from spacy_deepnl.workflows.progress import progress

logger = logging.getLogger(__name__)


def train_vectors(
    corpus: Any,
    output: StrPath | None = None,
    *,
    lang: str | None = None,
    base: StrPath | None = None,
    **options: Any,
) -> Language:
    """Train word vectors, and return a pipeline that has them.

    corpus: Paths, a DataFrame, or an iterable of texts, token lists, Docs or dicts.
    output: A word2vec file (.txt, .vec or .bin), or else a folder for the pipeline.
    lang, base: The language, or a pipeline to copy, whose tokenizer is then used.
    options: method, vectors, pretokenized, encoding and text_column; and the settings
        dim, window, negative, sample, min_count, epochs, learn_rate, keep_case, seed,
        threads and gpu_id.
    """
    to_file = output is not None and is_vector_file(output)
    if output is not None:
        _check_output(output, corpus)
    if isinstance(base, Language):
        raise InputError("base must be a pipeline's folder or name, to be copied")
    nlp = starting_pipeline(base, lang)
    if nlp.vocab.vectors.size:
        _drop_dependents(nlp, base, allowed=to_file)
    table = train_into(nlp, corpus, **options)
    if output is not None and to_file:
        table.write(output)
    elif output is not None:
        with atomic_directory(output) as folder:
            nlp.to_disk(folder)
    return nlp


def train_into(
    nlp: Language,
    source: Any,
    *,
    method: str = "skipgram",
    vectors: Any = None,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    text_column: str | int = "text",
    **numbers: Any,
) -> KeyedTable:
    """Train with the tokenizer of `nlp`, and put the vectors in its Vocab."""
    settings = Settings(**numbers)
    start = None if vectors is None else KeyedTable.read(vectors, encoding)
    check_method(method, settings, start)
    with progress("Reading", "words") as bar:
        passages = PassageReader(encoding, text_column).read(source)
        corpus = TokenCorpus(
            passages, nlp, pretokenized=pretokenized, report=bar.update
        )
    began = time.perf_counter()
    with progress("Training", "words") as bar:
        report = partial(_show, bar)
        table, losses = learn_vectors(corpus, method, settings, start, report)
    tokens = int(corpus.counts.sum())
    logger.info(
        "Trained %s vectors on %s words in %.3f seconds.",
        f"{len(table.words):,}",
        f"{tokens:,}",
        time.perf_counter() - began,
    )
    table.install(nlp.vocab, f"{nlp.lang}_{method}.vectors", corpus.words)
    nlp.meta["vector_training"] = {"method": method, "tokens": tokens, "losses": losses}
    return table


def _show(bar: Any, done: int, total: int, loss: float | None = None) -> None:
    bar.total = total
    if loss is not None:
        bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
    bar.update(done - bar.n)


def _check_output(output: StrPath, corpus: Any) -> None:
    """Before training, which may take hours."""
    items = corpus if isinstance(corpus, list | tuple) else [corpus]
    for item in items:
        is_path = isinstance(item, os.PathLike) or (
            item is corpus and isinstance(item, str)
        )
        if is_path and Path(output).resolve().is_relative_to(Path(item).resolve()):
            raise InputError(
                "the output would be part of the corpus; choose another place", output
            )
    if not is_vector_file(output):
        check_output_directory(output)
        return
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


def _drop_dependents(nlp: Language, base: StrPath | None, allowed: bool) -> None:
    """Components that were trained beside one table may give nonsense with another."""
    names = [name for name, pipe in nlp.components if isinstance(pipe, TrainablePipe)]
    if names and not allowed:
        raise InputError(
            f"it has vectors already, which {', '.join(names)} may depend on; write "
            "the new ones to a .vec file, or give --lang in place of --base",
            base,
        )
    for name in names:
        nlp.remove_pipe(name)
