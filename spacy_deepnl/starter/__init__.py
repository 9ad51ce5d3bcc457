"""The small trained English pipeline; README.md beside this file is its model card."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_path


def load(**overrides: Any) -> Language:
    """What `spacy.load("spacy_deepnl")` calls, with `disable`, `exclude` and so on."""
    return load_model_from_path(Path(__file__).parent / "pipeline", **overrides)
