"""`deepnl idioms`: from text to a pipeline that merges its idioms."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language

from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.phrases import read_phrases
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError, StrPath, atomic_directory
from spacy_deepnl.idioms.discovery import Discovery, discover
from spacy_deepnl.idioms.findings import Findings
from spacy_deepnl.idioms.patterns import split_phrase
from spacy_deepnl.idioms.settings import IdiomSettings
from spacy_deepnl.idioms.verdicts import IDIOM_FROM
from spacy_deepnl.pipeline.idiom_merger import IdiomMerger, find_merger
from spacy_deepnl.render.rows import write_rows
from spacy_deepnl.vectors.files import is_vector_file
from spacy_deepnl.vectors.methods import check_method
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.workers import Workers
from spacy_deepnl.workflows.pipelines import starting_pipeline
from spacy_deepnl.workflows.progress import progress, show_progress
from spacy_deepnl.workflows.vector_output import check_vector_output
from spacy_deepnl.workflows.vectors import check_names_are_paths

TABLE = "idioms.tsv"
# Few collocations are idioms, so merging one that nobody listed takes more evidence.
SURE = 0.85


def find_idioms(
    corpus: Any,
    output: StrPath | None = None,
    *,
    phrases: StrPath | Iterable[str] | None = None,
    lang: str | None = None,
    base: StrPath | None = None,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    count_column: str | int | None = None,
    dim: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    gpu_id: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Language:
    """Return a pipeline whose component "idioms" has the corpus's idioms and `table`.

    corpus: Paths, a DataFrame, or an iterable of texts, token lists, Docs or dicts.
    output: A folder for the pipeline and idioms.tsv.
    phrases: A file or list of phrases to judge, in place of all that are discovered.
    lang, base: The language, or a pipeline to copy, whose tokenizer is then used.
    count_column: The field that says how many times each record counts.
    options: threshold, min_count, discount, passes, connectors, neighbours,
        lm_threshold and min_idiomaticity.
    """
    if isinstance(base, Language):
        raise InputError("base must be a pipeline's folder or name, to be copied")
    settings = IdiomSettings(**options)
    training = Settings(
        dim=dim, epochs=epochs, seed=seed, threads=threads, gpu_id=gpu_id
    )
    check_method("skipgram", training, None)
    check_names_are_paths(corpus)
    if output is not None:
        _check_output(output, corpus, base)
    nlp = starting_pipeline(base, lang)
    merger = find_merger(nlp) or _add_merger(nlp)
    given = {} if phrases is None else _split(phrases, encoding, merger, pretokenized)
    with progress("Reading", "words") as bar:
        reader = PassageReader(encoding, text_column, count_column=count_column)
        tokens = TokenCorpus(
            reader.read(corpus),
            nlp,
            pretokenized=pretokenized,
            report=bar.update,
            workers=Workers(workers, scheduler),
        )
    with progress("Finding idioms", "words") as bar:
        grammar, report = merger.lexicon.grammar, partial(show_progress, bar)
        found = discover(tokens, grammar, given, settings, training, report)
    least = settings.min_idiomaticity
    _install(found, merger, (IDIOM_FROM if given else SURE) if least is None else least)
    if base is None:
        spellings = [*tokens.words, *merger.idioms]
        found.vectors.install(nlp.vocab, f"{nlp.lang}_phrases.vectors", spellings)
    if output is not None:
        with atomic_directory(output) as folder:
            nlp.to_disk(folder)
            write_rows(folder / TABLE, merger.table)
    return nlp


def _install(found: Discovery, merger: IdiomMerger, least: float) -> None:
    findings, lexicon, rows = found.findings, merger.lexicon, found.vectors.rows
    scores = _scores(findings).items()
    idioms = {phrase: score for phrase, score in scores if score >= least}
    merger.add_idioms(idioms)
    lexicon.set_vectors(
        {p: found.vectors.data[rows[p.lower()]] for p in idioms if p.lower() in rows}
    )
    lexicon.findings, lexicon.units = findings, lexicon.units | found.units


def _check_output(output: StrPath, corpus: Any, base: StrPath | None) -> None:
    """Of pipelines, only the base and an earlier run's own may be replaced."""
    if is_vector_file(output):
        raise InputError("the output is a folder; name one without that suffix", output)
    meta = Path(output, "meta.json")
    is_earlier_run = (
        meta.is_file()
        and Path(output, TABLE).is_file()
        and srsly.read_json(meta).get("components") == ["idioms"]
        and _is_as_discovered(output)
    )
    check_vector_output(output, corpus, output if is_earlier_run else base)


def _is_as_discovered(folder: StrPath) -> bool:
    """Whether nobody has since trained its merger, or added to it."""
    merger = find_merger(spacy.load(Path(folder), exclude=["vocab"]))
    if merger is None or merger.cfg["trained"] or merger.lexicon.forms:
        return False
    return merger.idioms.items() <= _scores(merger.lexicon.findings).items()


def _scores(findings: Findings) -> dict[str, float]:
    scores = findings.columns["idiomaticity"].tolist() if findings.phrases else []
    return dict(zip(findings.phrases, scores, strict=True))


def _add_merger(nlp: Language) -> IdiomMerger:
    name = "deepnl_idioms" if "idioms" in nlp.component_names else "idioms"
    merger = nlp.add_pipe("deepnl_idiom_merger", name)
    assert isinstance(merger, IdiomMerger)
    return merger


def _split(
    phrases: StrPath | Iterable[str],
    encoding: str,
    merger: IdiomMerger,
    at_spaces: bool,
) -> dict[str, list[str]]:
    """Each phrase's words. Of those that differ only in case, the first is kept."""
    given: dict[tuple[str, ...], str] = {}
    for phrase in read_phrases(phrases, encoding, check=merger.make_idiom):
        merger.make_idiom(phrase)  # refuse it now, and not after training
        words = split_phrase(phrase.split()) if at_spaces else merger.split(phrase)
        given.setdefault(tuple(words), phrase)
    if not given:
        raise InputError("found no phrases; give some, or leave `phrases` out")
    return {phrase: list(words) for words, phrase in given.items()}
