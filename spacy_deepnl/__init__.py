"""Fast, accurate spaCy components after Attardi's DeepNL.

spaCy imports this module whenever it builds a pipeline, so every public name is
imported only when it is first used.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# In a checkout's root this folder hides the installed one, which has the kernels.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from .files import InputError
    from .models.features import DocFeature, TextFeature
    from .pipeline.frames import Frame
    from .starter import load
    from .vectors.table import WordVectors
    from .widgets.tabs import explore
    from .workflows.annotate import annotate
    from .workflows.config import make_config
    from .workflows.convert import convert
    from .workflows.demo import demo
    from .workflows.evaluate import evaluate
    from .workflows.idioms import find_idioms
    from .workflows.morphs import resolve_morphs
    from .workflows.train import train
    from .workflows.vectors import train_vectors

_HOMES = {
    "DocFeature": "models.features",
    "Frame": "pipeline.frames",
    "InputError": "files",
    "TextFeature": "models.features",
    "WordVectors": "vectors.table",
    "annotate": "workflows.annotate",
    "convert": "workflows.convert",
    "demo": "workflows.demo",
    "evaluate": "workflows.evaluate",
    "explore": "widgets.tabs",
    "find_idioms": "workflows.idioms",
    "load": "starter",
    "make_config": "workflows.config",
    "resolve_morphs": "workflows.morphs",
    "train": "workflows.train",
    "train_vectors": "workflows.vectors",
}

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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
