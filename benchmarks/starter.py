"""Builds the starter pipeline, from openly licensed data only.

python -m benchmarks.starter DATA WORK [COMPONENT...]

Components that are not named stay as they are; with none named, all are rebuilt. The
full-size models that WORK holds from the harness or an earlier call are reused.
"""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language

from spacy_deepnl.layers.table import EmbeddingTable
from spacy_deepnl.workflows.pipelines import blank_pipeline

from . import sentiment_starter, starter_idioms, starter_models, starter_roles
from .run import OURS, Run

PACKAGE = Path(__file__).parents[1] / "spacy_deepnl"
FOLDER = PACKAGE / "starter" / "pipeline"

# Features seen less often than this add much to the size and little to the scores.
LEAST_COUNTS = {"srl": 5}
LEAST_COUNT = 2
# Steps on either side of 0, in a row of embeddings and in any other matrix's row.
EMBEDDING_LEVELS, DENSE_LEVELS = 7, 63

META = {
    "name": "deepnl_starter",
    "version": "0.2.0",
    "description": "Tags, lemmas, entities, trees, semantic roles, sentiment, idioms "
    "and senses for English.",
    "license": "CC BY-SA 4.0",
    "sources": [
        *starter_models.SOURCES,
        *starter_roles.SOURCES,
        *sentiment_starter.SOURCES,
        *starter_idioms.SOURCES,
    ],
}


def rounded(matrix: Any, levels: int) -> Any:
    """In steps of a power of two, which leave whole bytes of each float at zero."""
    largest = abs(matrix).max(axis=-1, keepdims=True, initial=1e-20)
    step = np.exp2(np.floor(np.log2(largest / levels)))
    return (np.rint(matrix / step) * step).astype("float32")


def copy_pipe(source: Language, name: str, starter: Language) -> Any:
    """With a new vocabulary, which holds nothing of the training run."""
    trained: Any = source.get_pipe(name)
    config = dict(source.get_pipe_config(name))
    pipe: Any = starter.add_pipe(config.pop("factory"), name, config=config)
    return pipe.from_bytes(trained.to_bytes(exclude=["vocab"]), exclude=["vocab"])


def add_shrunk(name: str, starter: Language, run: Run) -> None:
    pipe = copy_pipe(spacy.load(starter_models.FULL_SIZE[name](run)), name, starter)
    for layer in pipe.model.walk():
        for shim in layer.shims:
            if isinstance(shim, EmbeddingTable):
                shim.shrink(LEAST_COUNTS.get(name, LEAST_COUNT), EMBEDDING_LEVELS)
        for key in filter(layer.has_param, layer.param_names):
            if (weights := layer.get_param(key)).size > 10_000:
                layer.set_param(key, rounded(weights, DENSE_LEVELS))


def add_senses(starter: Language, run: Run) -> None:
    """Disabled, since it would put a vector for every token on every Doc."""
    tables = copy_pipe(spacy.load(starter_models.senses(run)), "senses", starter).tables
    for matrix in (tables.encoder.table, tables.inventory.senses.directions):
        matrix[:] = rounded(matrix, 15)


# In order. Those before the parser give the same results in a pipeline that has none.
BUILDERS: dict[str, Callable[[Language, Run], None]] = {
    **{n: partial(add_shrunk, n) for n in ("tagger", "pos", "lemmatizer", "ner")},
    "sentiment": lambda nlp, run: sentiment_starter.add_sentiment(nlp, run.data),
    "senses": add_senses,
    **{n: partial(add_shrunk, n) for n in ("parser", "srl")},
    "idioms": lambda nlp, run: starter_idioms.add_idioms(nlp, run.data, run.work),
}


def build_starter(run: Run, names: list[str]) -> Language:
    starter = blank_pipeline("en", caching=True)
    starter.meta.update(META)
    present = spacy.load(FOLDER) if names else starter
    for name, build in BUILDERS.items():
        if names and name not in names:
            copy_pipe(present, name, starter)
        else:
            build(starter, run)
    starter.disable_pipe("senses")
    return starter


def save_starter(starter: Language) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    starter.to_disk(FOLDER)
    for name, pipe in starter.components:
        pipe.to_disk(FOLDER / name, exclude=["vocab"], compress=True)  # type: ignore[attr-defined]
    # `spacy info` looks for it beside the package's __init__.py.
    shutil.copy(FOLDER / "meta.json", PACKAGE)


if __name__ == "__main__":
    data, work = (Path(folder).resolve() for folder in sys.argv[1:3])
    if unknown := set(sys.argv[3:]) - set(BUILDERS):
        sys.exit(f"There is no {min(unknown)}; choose from {', '.join(BUILDERS)}.")
    work.mkdir(parents=True, exist_ok=True)
    run = Run(data, work, (OURS,), retrain=False, repeats=1)
    save_starter(build_starter(run, sys.argv[3:]))
