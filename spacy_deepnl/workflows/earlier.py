"""The components that a ready config lists before its own, which that one reads.

Each is trained alongside it, or sourced and frozen. A base pipeline that does the same
task stands in for it.
"""

from itertools import chain, count
from typing import Any

from spacy.language import Language
from thinc.api import Config

from spacy_deepnl.workflows.tasks import TASKS, Task


def fit_earlier_components(config: Config, base: Language, name: str) -> bool:
    """Drop those that the base can stand in for, and give the rest names that neither
    it nor the new component has. Returns whether any was dropped."""
    *earlier, own = config["nlp"]["pipeline"]
    base_components = [base.get_pipe_config(other) for other in base.pipe_names]
    taken = {*base.component_names, name, own}
    for old in earlier:
        task = _task_of(old, config["components"][old])
        if task and any(map(task.is_done_by, base_components)):
            rename_component(config, old, None)
            weights = config["training"]["score_weights"]
            weights |= {k: None for k in weights if k.startswith(task.score_prefix)}
        elif old in taken:
            rename_component(config, old, free_name(old, {*taken, *earlier}))
    return len(config["nlp"]["pipeline"]) <= len(earlier)


def free_name(name: str, taken: set[str]) -> str:
    numbered = (f"deepnl_{name}_{number}" for number in count(2))
    return next(n for n in chain([name, f"deepnl_{name}"], numbered) if n not in taken)


def rename_component(config: Config, old: str, new: str | None) -> None:
    """Wherever the config names it. With no new name, it is removed."""
    training = config["training"]
    for names in (
        config["nlp"]["pipeline"],
        training["frozen_components"],
        training["annotating_components"],
    ):
        names[:] = filter(None, [new if name == old else name for name in names])
    for sections in (config["components"], config["initialize"]["components"]):
        if (section := sections.pop(old, None)) is not None and new is not None:
            sections[new] = section


def _task_of(name: str, section: dict[str, Any]) -> Task | None:
    """A sourced component is known by having the name that its task gives."""
    for task in TASKS.values():
        if "factory" in section:
            if task.is_done_by(section):
                return task
        elif task.ready_config()["nlp"]["pipeline"][-1] == name:
            return task
    return None
