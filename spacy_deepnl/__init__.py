"""Fast, accurate spaCy components after Attardi's DeepNL.

spaCy imports this module whenever it builds a pipeline, so every public name is
imported only when it is first used.
"""

from pkgutil import extend_path

lazy from .exploring import explore
lazy from .files import InputError
lazy from .models.features import DocFeature, TextFeature
lazy from .pipeline.frames import Frame
lazy from .starter import load
lazy from .vectors.table import WordVectors
lazy from .workflows.annotate import annotate
lazy from .workflows.config import make_config
lazy from .workflows.convert import convert
lazy from .workflows.demo import demo
lazy from .workflows.evaluate import evaluate
lazy from .workflows.idioms import find_idioms
lazy from .workflows.morphs import resolve_morphs
lazy from .workflows.train import train
lazy from .workflows.vectors import train_vectors

# In a checkout's root this folder hides the installed one, which has the kernels.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "DocFeature",
    "Frame",
    "InputError",
    "TextFeature",
    "WordVectors",
    "annotate",
    "convert",
    "demo",
    "evaluate",
    "explore",
    "find_idioms",
    "load",
    "make_config",
    "resolve_morphs",
    "train",
    "train_vectors",
]
