"""Training word vectors as part of a config's `[initialize]` section."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry

from spacy_deepnl.corpus.sources import iter_items
from spacy_deepnl.files import InputError
lazy from spacy_deepnl.workflows.vectors import train_into


@registry.callbacks("spacy_deepnl.TrainVectors.v1")
def create_vector_trainer(
    corpus: str | list[str],
    method: str | None = None,
    vectors: str | None = None,
    dim: int | None = None,
    window: int | None = None,
    negative: int | None = None,
    sample: float | None = None,
    min_count: int | None = None,
    epochs: int | None = None,
    learn_rate: float | None = None,
    keep_case: bool | None = None,
    pretokenized: bool | None = None,
    encoding: str | None = None,
    text_column: str | int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    label_column: str | int | None = None,
    labels: str | None = None,
    alpha: float | None = None,
    ngrams: int | None = None,
) -> Callable[[Language], Language]:
    """For `before_init`. None is the default of `train_vectors`, or the config's seed.

    spaCy checks a section against the signature, so that must list every option.
    """
    options = {name: value for name, value in locals().items() if value is not None}
    paths = [Path(path) for path in iter_items(options.pop("corpus"))]
    return partial(_train, paths, options)


def _train(corpus: list[Path], options: dict[str, Any], nlp: Language) -> Language:
    # Loading the trained pipeline imports this module too, and needs no trainer.
    config = nlp.config.interpolate()
    if config["initialize"]["vectors"] is not None:
        raise InputError(
            "[initialize] vectors would replace the trained ones; set it to null, and "
            "to continue from those vectors, name them in the callback's `vectors`"
        )
    train_into(nlp, corpus, **{"seed": config["training"]["seed"] or 0, **options})
    return nlp
