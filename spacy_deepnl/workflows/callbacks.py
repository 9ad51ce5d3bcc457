"""Keeping a base pipeline's components from running while another one trains."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry

SWITCH_PIPES = "spacy_deepnl.SwitchPipes.v1"


@registry.callbacks(SWITCH_PIPES)
def create_pipe_switch(names: list[str], enabled: bool) -> Callable[..., Language]:
    """Disable components in `before_update`, and enable them in `before_to_disk`.

    spaCy would run frozen ones at every evaluation, which is slow, and would count
    their entities in the new component's score.
    """
    return partial(_switch, names, enabled)


def _switch(names: list[str], enabled: bool, nlp: Language, *_: Any) -> Language:
    for name in names:
        (nlp.enable_pipe if enabled else nlp.disable_pipe)(name)
    return nlp
