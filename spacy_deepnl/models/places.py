"""The places in a parser's state that features are read from, as configs name them."""

import re
from typing import Any

from spacy_deepnl.kernels import Place

_PLACE = re.compile(r"(stack|buffer)(\d{1,2})((?:\.(?:left|right)[12]){0,2})")
_STARTS = {"stack": Place.ON_STACK, "buffer": Place.IN_BUFFER}


def parse_places(
    words: list[str], labels: list[str], distances: list[list[str]]
) -> dict[str, list[Any]]:
    """The arguments of the kernels' `StateFeatures`."""
    if not words:
        raise ValueError("The parser reads no words; list places such as 'stack0'")
    if any(len(pair) != 2 for pair in distances):
        raise ValueError(
            f"Got the distances {distances}; give pairs such as ['stack0', 'buffer0']"
        )
    if headless := [name for name in labels if "." not in name]:
        raise ValueError(
            f"The word at {headless[0]!r} has no label yet; under `labels`, name one "
            "of its children, such as 'stack0.left1'"
        )
    return {
        "words": list(map(_parse_place, words)),
        "labels": list(map(_parse_place, labels)),
        "distances": [list(map(_parse_place, pair)) for pair in distances],
    }


def _parse_place(name: str) -> list[int]:
    if not (match := _PLACE.fullmatch(name)):
        raise ValueError(
            f"{name!r} is no place; write stackN or bufferN, with N from 0 to 99, and "
            "then up to two of .left1, .left2, .right1 and .right2"
        )
    steps = [Place[step.upper()] for step in match[3].split(".")[1:]]
    return list(map(int, [_STARTS[match[1]], match[2], *steps]))
