"""The small trained English pipeline; README.md beside this file is its model card."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_path

type Names = str | Iterable[str]

# Each of these reads what another component sets.
_NEEDS = {"lemmatizer": "tagger", "srl": "parser"}


def load(*, exclude: Names = (), enable: Names = (), **overrides: Any) -> Language:
    """What `spacy.load("spacy_deepnl")` calls, with `disable`, `exclude` and so on.

    A component goes off with the one that it needs, unless `enable` names it.
    """
    enabled = _listed(enable)
    if enabled:  # spaCy refuses to enable what the config disables
        config = dict(overrides.get("config", {}))
        overrides |= {"enable": enabled, "config": {"nlp.disabled": [], **config}}
    # The config makes the same tokenizer, so reading the saved one only takes time.
    skipped = ["tokenizer", *_listed(exclude)]
    folder = Path(__file__).parent / "pipeline"
    nlp = load_model_from_path(folder, exclude=skipped, **overrides)
    running = nlp.pipe_names
    for name, needed in _NEEDS.items():
        if name in running and needed not in running and name not in enabled:
            nlp.disable_pipe(name)
    return nlp


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
