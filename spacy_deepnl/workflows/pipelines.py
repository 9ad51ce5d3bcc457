"""Loading the pipelines that users name, with errors that they can act on."""

import os
from collections.abc import Iterable
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.util import find_matching_language, get_lang_class

from spacy_deepnl.corpus.chinese import CHINESE_TOKENIZER
from spacy_deepnl.corpus.tokenizer import TOKENIZER
from spacy_deepnl.devices import use_gpu, wants_gpu
from spacy_deepnl.files import InputError, StrPath
from spacy_deepnl.pipeline.component import Component

Pipeline = StrPath | Language


def load_pipeline(pipeline: Pipeline, exclude: Iterable[str] = ()) -> Language:
    """Load a folder or an installed package; a Language is returned as it is."""
    if isinstance(pipeline, Language):
        return pipeline
    name = pipeline if isinstance(pipeline, str) else Path(pipeline)
    try:
        return spacy.load(name, exclude=exclude)
    # Loading imports a package and parses its files, which can fail in any way.
    except Exception as error:
        if not os.path.exists(pipeline) and "[E050]" in str(error):
            message = (
                "no such pipeline; name a folder that `deepnl train` wrote, or an "
                "installed package such as spacy_deepnl"
            )
        else:
            reason = str(error).strip().partition("\n")[0]
            message = f"cannot be loaded as a spaCy pipeline ({reason})"
        raise InputError(message, pipeline) from error


def choose_device(pipeline: object, gpu_id: int | None) -> None:
    """For a pipeline that is about to be loaded."""
    if wants_gpu(gpu_id) and isinstance(pipeline, Language):
        raise InputError(
            "gpu_id cannot move a pipeline that is loaded already; give its path, or "
            "call spacy.require_gpu() before loading it"
        )
    use_gpu(gpu_id)


def set_threads(nlp: Language, threads: int | None) -> Language:
    """Change the `threads` setting of our components, unless it is None."""
    if threads is not None:
        if threads < 1:
            raise InputError(f"found {threads} threads, expected 1 or more")
        for _, pipe in nlp.components:
            if isinstance(pipe, Component):
                pipe.threads = threads
    return nlp


def blank_pipeline(lang: str, *, caching: bool = False) -> Language:
    """spaCy's blank pipeline, except that Chinese is split into words.

    caching: Use our tokenizer in place of spaCy's rule-based one. The pipeline then
        needs this package, as it would with any of our components.
    """
    try:
        name = _tokenizer_name(lang, caching)
        return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": name}}})
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"cannot load the language {lang!r}; give --lang a code that spaCy knows, "
            f"such as en or de, or xx for any language ({error})"
        ) from error


def _tokenizer_name(lang: str, caching: bool) -> str:
    if _language_code(lang) == "zh":
        return CHINESE_TOKENIZER
    name = get_lang_class(lang).default_config["nlp"]["tokenizer"]["@tokenizers"]
    return TOKENIZER if caching and name == "spacy.Tokenizer.v1" else name


def starting_pipeline(
    base: Pipeline | None, lang: str | None, *, caching: bool = True
) -> Language:
    """The pipeline that --base and --lang describe; blank English without either."""
    if base is None:
        return blank_pipeline(lang or "en", caching=caching)
    nlp = load_pipeline(base)
    if lang is not None and nlp.lang not in (lang, _language_code(lang)):
        raise InputError(
            f"--lang is {lang!r}, but the base pipeline's language is {nlp.lang!r}; "
            "leave --lang out"
        )
    return nlp


def _language_code(lang: str) -> str:
    """The code that an alias, such as "zho", stands for."""
    return find_matching_language(lang) or lang
