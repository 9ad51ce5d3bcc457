"""`deepnl vectors --method senses`: from text to a pipeline with `deepnl_senses`."""

from functools import partial
from typing import Any

from spacy.language import Language

from spacy_deepnl.files import InputError, StrPath, atomic_directory
from spacy_deepnl.pipeline.senses import SenseTagger
from spacy_deepnl.vectors.descriptions import list_senses
from spacy_deepnl.vectors.files import is_vector_file
from spacy_deepnl.vectors.senses import make_plan
from spacy_deepnl.workflows.progress import progress, show_progress

NAME = "senses"


def train_senses(
    nlp: Language, source: Any, output: StrPath | None, **options: Any
) -> Language:
    """Add the component to `nlp`, whose own vectors stay as they are."""
    plan = make_plan(**options)
    to_file = output is not None and is_vector_file(output)
    pipe = _own_component(nlp, to_file)
    with progress("Reading", "words") as bar:
        corpus = plan.read(source, nlp, bar.update)
    with progress("Training", "words") as bar:
        losses = pipe.learn(corpus, plan, partial(show_progress, bar))
    nlp.meta["sense_training"] = {
        "network": plan.network,
        "tokens": int(corpus.counts.sum()),
        "losses": losses,
    }
    if output is not None and to_file:
        if not pipe.words:
            raise InputError("there are no senses to list; lower --sense-min-count")
        list_senses(pipe.tables, pipe.context_share).write(output)
    elif output is not None:
        with atomic_directory(output) as folder:
            nlp.to_disk(folder)
    return nlp


def _own_component(nlp: Language, to_file: bool) -> SenseTagger:
    """One that the base has is trained anew, unless that would lose a user's work."""
    if NAME not in nlp.component_names:
        nlp.add_pipe("deepnl_senses", NAME)
    pipe = nlp.get_pipe(NAME)
    if not isinstance(pipe, SenseTagger) or (pipe.cfg["taught"] and not to_file):
        raise InputError(
            f"the base's component {NAME!r} is of another kind, or has been taught "
            "senses that would be lost; choose another --base, or give --lang"
        )
    nlp.enable_pipe(NAME)
    return pipe
