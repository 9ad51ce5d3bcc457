"""Saving a trained pipeline, whether its training ended or was interrupted."""

import logging
import os
from itertools import chain, count
from pathlib import Path

from spacy.language import Language

from spacy_deepnl.files import StrPath, atomic_directory

logger = logging.getLogger(__name__)

INTERRUPTED = "training_interrupted"  # in `nlp.meta`


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the best pipeline so far in `nlp`."""

    def __init__(self, nlp: Language) -> None:
        super().__init__("the best pipeline so far is this exception's `nlp`")
        self.nlp = nlp


def finish(nlp: Language, output: StrPath | None) -> Language:
    """An unfinished model never takes the place of `output`, but goes beside it."""
    was_interrupted = INTERRUPTED in nlp.meta
    if output is not None:
        place = _beside(output) if was_interrupted else output
        with atomic_directory(place) as folder:
            nlp.to_disk(folder)
        if was_interrupted:
            logger.warning(
                "The best model so far is in %s; --base and --resume continue it.",
                place,
            )
    if was_interrupted:
        raise TrainingInterrupted(nlp)
    return nlp


def _beside(output: StrPath) -> str:
    first = f"{Path(output).resolve()}-interrupted"
    names = chain([first], (f"{first}-{number}" for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))
