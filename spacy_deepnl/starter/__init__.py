"""The small trained English pipeline; README.md beside this file is its model card."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_path


def load(*, exclude: str | Iterable[str] = (), **overrides: Any) -> Language:
    """What `spacy.load("spacy_deepnl")` calls, with `disable`, `exclude` and so on."""
    # The config makes the same tokenizer, so reading the saved one only takes time.
    skipped = ["tokenizer", *([exclude] if isinstance(exclude, str) else exclude)]
    folder = Path(__file__).parent / "pipeline"
    return load_model_from_path(folder, exclude=skipped, **overrides)
