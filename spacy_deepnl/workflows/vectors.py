"""`deepnl vectors`: from text to word vectors."""

import logging
import os
import time
from functools import partial
from pathlib import Path
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe

from spacy_deepnl.corpus.labelled import LabelledReader
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import (
    InputError,
    StrPath,
    atomic_directory,
)
from spacy_deepnl.vectors.files import is_vector_file, names_vector_files
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import check_method, learn_vectors
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.workers import Workers
from spacy_deepnl.workflows.labelled import labelled_corpus
from spacy_deepnl.workflows.labels import LabelMap
from spacy_deepnl.workflows.pipelines import starting_pipeline
from spacy_deepnl.workflows.progress import progress, show_progress
from spacy_deepnl.workflows.vector_output import check_vector_output
lazy from spacy_deepnl.workflows.senses import train_senses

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
        threads and gpu_id. For sentiment, also label_column, labels, alpha and ngrams.
        For senses, also network, senses and sense_min_count. As for `annotate`,
        workers and scheduler share out the reading.
    """
    if isinstance(base, Language):
        raise InputError("base must be a pipeline's folder or name, to be copied")
    check_names_are_paths(corpus)
    to_file = output is not None and is_vector_file(output)
    if output is not None:
        check_vector_output(output, corpus, base)
    if lang is None and base is None:
        lang = _language_of(options.get("vectors"))
    # A pipeline that has only vectors loads without this package.
    nlp = starting_pipeline(base, lang, caching=options.get("method") == "senses")
    if options.get("method") == "senses":
        del options["method"]
        return train_senses(nlp, corpus, output, **options)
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
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    labels: LabelMap = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **numbers: Any,
) -> KeyedTable:
    """Train with the tokenizer of `nlp`, and put the vectors in its Vocab."""
    if method == "senses":
        raise InputError(
            "senses belong to a component, not to the Vocab; add deepnl_senses to the "
            "config, and name the corpus in its [initialize] section"
        )
    if numbers.keys() & {"network", "senses", "sense_min_count"}:
        raise InputError(
            "--network, --senses and --sense-min-count need --method senses"
        )
    settings = Settings(**numbers)
    start = None if vectors is None else KeyedTable.read(vectors)
    check_method(method, settings, start)
    own = label_column, labels, settings.alpha, settings.ngrams
    if method != "sentiment" and own != (None,) * len(own):
        raise InputError(
            "--label-column, --labels, --alpha and --ngrams need --method sentiment"
        )
    with progress("Reading", "words") as bar:
        reading: dict[str, Any] = {"pretokenized": pretokenized, "report": bar.update}
        reading["workers"] = Workers(workers, scheduler)
        if method == "sentiment":
            reader = LabelledReader(encoding, text_column, label_column)
            corpus = labelled_corpus(source, nlp, reader, labels, **reading)
        else:
            passages = PassageReader(encoding, text_column).read(source)
            corpus = TokenCorpus(passages, nlp, **reading)
    began = time.perf_counter()
    with progress("Training", "words") as bar:
        report = partial(show_progress, bar)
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


def _language_of(vectors: Any) -> str | None:
    """That of the pipeline whose vectors are continued, if they come from one."""
    if isinstance(vectors, Language):
        return vectors.lang
    if not isinstance(vectors, str | os.PathLike) or names_vector_files(vectors):
        return None
    name = os.fspath(vectors)
    is_package = (
        not os.path.exists(name) and name.isidentifier() and util.is_package(name)
    )
    meta = (util.get_package_path(name) if is_package else Path(name)) / "meta.json"
    return util.load_meta(meta)["lang"] if meta.is_file() else None


def check_names_are_paths(corpus: Any) -> None:
    is_short_list = isinstance(corpus, list | tuple) and 0 < len(corpus) < 10_000
    if is_short_list and all(isinstance(s, str) and os.path.isfile(s) for s in corpus):
        raise InputError(
            "in a list, a string is a text, but these all name files; "
            "give each as a pathlib.Path"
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
