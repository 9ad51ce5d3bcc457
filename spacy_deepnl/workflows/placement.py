"""Where a component goes in a base pipeline, and under what name."""

import re
from typing import NamedTuple

from spacy.language import Language

from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.earlier import free_name
from spacy_deepnl.workflows.tasks import Task

# A component is saved in a folder of its name, beside these two.
_RESERVED_NAMES = ("vocab", "tokenizer")


class Placement(NamedTuple):
    name: str
    pipeline: list[str]


def place_resumed(task: Task, base: Language, name: str | None) -> Placement:
    """Find the component of ours that --resume continues."""
    ours = [
        rival
        for rival in _rivals(task, base)
        if base.get_pipe_meta(rival).factory == task.factory
    ]
    chosen = [rival for rival in ours if name in (None, rival)]
    if not ours:
        raise InputError(
            f"--resume found no {task.factory} component for {task.name!r} in the base "
            "pipeline; leave it out to add one, or use --replace"
        )
    if len(chosen) != 1:
        raise InputError(f"--resume needs --name to be one of {', '.join(ours)}")
    return Placement(chosen[0], list(base.component_names))


def place_new(
    task: Task, base: Language, name: str | None, default_name: str, replace: bool
) -> Placement:
    """Name a new component, and put it where its annotations prevail."""
    rivals = _rivals(task, base)
    if replace and not rivals:
        raise InputError(
            f"--replace found no component just for {task.name!r} in the base "
            "pipeline; leave it out to add one"
        )
    removed = [] if not replace else [name] if name in rivals else rivals
    taken = [other for other in base.component_names if other not in removed]
    if name is None:
        name = free_name(default_name, set(taken))
    elif name in taken:
        raise InputError(
            f"the base pipeline already has a component named {name!r}; choose "
            "another --name, or use --replace or --resume"
        )
    elif name in _RESERVED_NAMES or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(
            f"found the name {name!r}, expected letters, digits, _ and -, and not "
            f"{' or '.join(_RESERVED_NAMES)}; choose another --name"
        )
    index = _position(task, base, rivals)
    before, after = base.component_names[:index], base.component_names[index:]
    return Placement(
        name,
        [n for n in before if n in taken] + [name] + [n for n in after if n in taken],
    )


def _rivals(task: Task, base: Language) -> list[str]:
    components = base.config["components"]
    return [name for name in base.component_names if task.is_done_by(components[name])]


def _position(task: Task, base: Language, rivals: list[str]) -> int:
    writers, consumers = [], []
    for i, name in enumerate(base.component_names):
        factory = base.get_pipe_meta(name).factory
        if name in rivals or factory in (*task.overwriters, *task.providers):
            writers.append(i)
        if factory in task.consumers:
            consumers.append(i)
    # Of recognisers the first has its way, and of taggers the last.
    if writers:
        return writers[0] if task.name == "ner" else writers[-1] + 1
    return min(consumers, default=len(base.component_names))
