"""Labels as files spell them, checked and turned into spaCy's token attributes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from spacy.parts_of_speech import IDS

from spacy_deepnl.files import InputError, StrPath, excerpt

TASK_ATTRS = {"pos": "POS", "tag": "TAG", "ner": "ENT_IOB", "parser": "DEP"}
SRL = "srl"  # whose labels are spans
GOLD_TASKS = (*TASK_ATTRS, SRL)
UNIVERSAL_TAGS = frozenset(IDS) - {""}
UNKNOWN, INSIDE, OUTSIDE, BEGIN = range(4)  # the values of `Token.ent_iob`

# By spaCy attribute, a string or an integer for each token. "" and 0 mean unknown.
Annotations = dict[str, Sequence[Any]]


def known(values: Iterable[str]) -> list[str]:
    return ["" if value == "_" else value for value in values]


def check_universal(tags: Sequence[str], path: StrPath, lines: Sequence[int]) -> None:
    if UNIVERSAL_TAGS.issuperset(tags):
        return
    for tag, line in zip(tags, lines, strict=True):
        if tag and tag not in UNIVERSAL_TAGS:
            raise InputError(
                f"found {excerpt(tag)}, expected a Universal POS tag such as NOUN or "
                "VERB; correct it, or use the task 'tag', which takes any tag set",
                path,
                line,
            )


@lru_cache(maxsize=4096)
def split_entity_tag(tag: str) -> tuple[str, str] | None:
    """The prefix and type of a tag such as "B-PER", or None if it is not one."""
    if tag in ("O", "_", "-"):
        return tag, ""
    if len(tag) > 2 and tag[1] == "-" and tag[0] in "BIMELSU":
        return tag[0], tag[2:]
    return None


def decode_entities(
    tags: Sequence[str], path: StrPath, lines: Sequence[int]
) -> Annotations:
    """Read IO, IOB1, IOB2, BIOES, BMES or BILUO tags.

    One rule covers them all, as in the CoNLL scorer: a token continues an entity if
    that entity is still open, has its type, and the token's prefix does not start one.
    """
    iobs, types = [OUTSIDE] * len(tags), [""] * len(tags)
    open_type, open_at = "", -1
    for i, tag in enumerate(tags):
        if tag == "O":
            continue
        parts = split_entity_tag(tag)
        if parts is None:
            raise InputError(
                f"found {excerpt(tag)}, expected an entity tag such as O, B-PER or "
                "I-PER; correct it, or choose another column with --label-column",
                path,
                lines[i],
            )
        prefix, types[i] = parts
        continues = i == open_at and types[i] == open_type and prefix in "IMEL"
        iobs[i] = INSIDE if continues else BEGIN if types[i] else UNKNOWN
        if prefix in "BIM":
            open_type, open_at = types[i], i + 1
    return {"ENT_IOB": iobs, "ENT_TYPE": types}
