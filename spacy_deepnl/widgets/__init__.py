"""Notebook explorers. `spacy_deepnl.explore` opens all that suit a pipeline."""

from importlib.util import find_spec

if not all(map(find_spec, ["anywidget", "ipywidgets", "vl_convert"])):
    raise ImportError(
        "The explorers need the extra `notebook`. In a clone of spacy-deepnl, run "
        'pip install ".[notebook]", and then restart Jupyter.'
    )

from .annotations import AnnotationExplorer
from .errors import ErrorExplorer
from .explorer import Explorer
from .idioms import IdiomExplorer
from .morphs import MorphExplorer
from .senses import SenseExplorer
from .sentiment import SentimentExplorer
from .tabs import Explorers
from .training import TrainingExplorer
from .vectors import VectorExplorer

__all__ = [
    "AnnotationExplorer",
    "ErrorExplorer",
    "Explorer",
    "Explorers",
    "IdiomExplorer",
    "MorphExplorer",
    "SenseExplorer",
    "SentimentExplorer",
    "TrainingExplorer",
    "VectorExplorer",
]
