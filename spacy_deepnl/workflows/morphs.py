"""`deepnl morphs`: from posts to a pipeline that resolves nicknames."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language

from spacy_deepnl.files import InputError, StrPath, atomic_directory
from spacy_deepnl.pipeline.morph_resolver import MorphResolver
from spacy_deepnl.render.rows import write_rows
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline, starting_pipeline
from spacy_deepnl.workflows.progress import progress, show_progress
from spacy_deepnl.workflows.vector_output import check_pipeline_output
from spacy_deepnl.workflows.vectors import check_names_are_paths

logger = logging.getLogger(__name__)

FACTORY = "deepnl_morph_resolver"
TABLE = "morphs.tsv"


def resolve_morphs(
    corpus: Any,
    output: StrPath | None = None,
    *,
    morphs: Any = None,
    candidates: Any = None,
    ner: Pipeline | None = None,
    lang: str | None = None,
    base: StrPath | None = None,
    **options: Any,
) -> Language:
    """Find what nicknames stand for, and return a pipeline that marks them.

    corpus: Paths, a DataFrame, or an iterable of texts, token lists, Docs or dicts.
    output: A folder for the pipeline and for the table `morphs.tsv`.
    morphs, candidates: A file, or the names. Without `morphs`, some are proposed.
    ner: A pipeline whose entities are candidates.
    lang, base: The language, or a pipeline to add to a copy of. A resolver in it is
        built anew, and keeps what was confirmed and rejected, and its lists unless
        others are given.
    options: slot, encoding, text_column and time_column; and the settings method,
        window, context_terms, dim, width, depth, context_weight, steps, epochs,
        min_count, seed and threads.
    """
    if isinstance(base, Language):
        raise InputError("base must be a pipeline's folder or name, to be copied")
    check_names_are_paths(corpus)
    if output is not None:
        _check_output(output, corpus, base)
    recogniser = None if ner is None else load_pipeline(ner)
    if lang is None and base is None and recogniser is not None:
        lang = recogniser.lang
    nlp = starting_pipeline(base, lang)
    resolver: Any = find_resolver(nlp) or nlp.add_pipe(FACTORY)
    with progress("Reading and training", "words") as bar:
        resolver.build(
            corpus,
            nlp,
            morphs=morphs,
            candidates=candidates,
            ner=recogniser,
            report=partial(show_progress, bar),
            **options,
        )
    if not resolver.index.periods:
        logger.info("Found no times, so every post counts; see --time-column.")
    if output is not None:
        rows = resolver.table() + (resolver.discover() if morphs is None else [])
        with atomic_directory(output) as folder:
            nlp.to_disk(folder)
            write_rows(folder / TABLE, rows)
    return nlp


def find_resolver(nlp: Language) -> MorphResolver | None:
    pipes = (pipe for _, pipe in nlp.components)
    return next((pipe for pipe in pipes if isinstance(pipe, MorphResolver)), None)


def _check_output(output: StrPath, corpus: Any, base: StrPath | None) -> None:
    """A resolver may take the place of another, unless that holds decisions."""
    cfg = Path(output, FACTORY, "cfg")
    saved = srsly.read_json(cfg) if cfg.is_file() else {}
    has_decisions = saved.get("confirmed") or saved.get("rejected")
    check_pipeline_output(output, corpus, base, [] if has_decisions else [FACTORY])
