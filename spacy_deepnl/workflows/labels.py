"""`--labels`: renaming and dropping the labels of gold data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_deepnl.corpus.frames import (
    PREDICATE,
    frame_extents,
    frame_keys,
    store_extents,
)
from spacy_deepnl.corpus.labels import OUTSIDE, SRL, UNIVERSAL_TAGS, UNKNOWN
from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.workflows.tasks import Task

LabelMap = str | Mapping[str, str] | None

# A label's first character may be anything, since "," is a Penn Treebank tag.
_PAIR = re.compile(r"\s*(\S[^=,]*?)\s*=\s*(\S[^=,]*?)\s*(?:,|$)")


def parse_label_map(labels: LabelMap) -> dict[str, str]:
    if not isinstance(labels, str):
        return dict(labels or {})
    if _PAIR.sub("", labels):
        raise InputError(
            f"found --labels {excerpt(labels)}, expected pairs such as "
            "PER=PERSON,MISC=O"
        )
    return dict(_PAIR.findall(labels))


def labels_in(docs: Iterable[Doc], task: Task) -> set[str]:
    if task.name == SRL:
        groups = (doc.spans[key] for doc in docs for key in frame_keys(doc))
        return {span.label_ for group in groups for span in group}
    return {
        doc.vocab.strings[key]
        for doc in docs
        for key in set(doc.to_array(task.label_attr).tolist())
        if key
    }


def check_label_map(
    renames: Mapping[str, str], docs: Sequence[Doc], tasks: Iterable[Task]
) -> None:
    """Refuse a map that names a label the data lacks, which is usually a typo."""
    found = {label for task in tasks for label in labels_in(docs, task)}
    if absent := sorted(renames.keys() - found):
        raise InputError(
            f"--labels names {', '.join(absent)}, but the data's labels are "
            f"{', '.join(sorted(found))}; correct the map"
        )


def relabel(doc: Doc, renames: Mapping[str, str], task: Task) -> Doc:
    """A copy with other labels: "_" means unknown, and "O" outside any entity."""
    if task.name == SRL:
        return _rename_roles(doc, renames)
    array: Any = doc.to_array([task.label_attr, "ENT_IOB"])
    labels, iobs = array.T
    before = labels.copy()  # so that A=B,B=A swaps the two
    for old, new in renames.items():
        tokens = np.flatnonzero(before == doc.vocab.strings[old])
        if not len(tokens):
            continue
        if task.name == "ner" and new in ("_", "O"):
            labels[tokens], iobs[tokens] = 0, OUTSIDE if new == "O" else UNKNOWN
        elif new == "_":
            labels[tokens] = 0
        elif task.name == "pos" and new not in UNIVERSAL_TAGS:
            raise InputError(
                f"--labels maps {old} to {new}, expected a Universal POS tag or _; "
                "the task 'tag' takes any tag set"
            )
        else:
            labels[tokens] = doc.vocab.strings.add(new)
    return doc.copy().from_array([task.label_attr, "ENT_IOB"], array)


def _rename_roles(doc: Doc, renames: Mapping[str, str]) -> Doc:
    """C-X and R-X follow X. A role that becomes "O" or "_" is left out."""
    if PREDICATE in (*renames, *renames.values()):
        raise InputError(f"--labels cannot rename {PREDICATE}, which marks predicates")
    dropped = {old for old, new in renames.items() if new in ("O", "_")}
    names = {
        f"{prefix}{old}": "" if old in dropped else f"{prefix}{new}"
        for prefix in ("C-", "R-", "")
        for old, new in renames.items()
    }
    doc = doc.copy()
    for key in frame_keys(doc):
        spans = (span for frame in frame_extents(doc, key) or () for span in frame)
        renamed = [(start, end, names.get(role, role)) for start, end, role in spans]
        store_extents(doc, [span for span in renamed if span[2]], key)
    return doc
