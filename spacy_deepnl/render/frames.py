"""A Doc's semantic frames in the output formats."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote

from spacy.tokens import Doc

from spacy_deepnl.corpus.frames import frame_extents


def frame_records(doc: Doc, text: str) -> list[dict[str, Any]] | None:
    """None if the pipeline looks for no frames."""
    if (frames := frame_extents(doc)) is None:
        return None
    tokens = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).tolist()

    def record(first: int, stop: int) -> dict[str, Any]:
        start, end = tokens[first][0], sum(tokens[stop - 1])
        return {"start": start, "end": end, "text": text[start:end]}

    return [
        {
            "predicate": record(*predicate[:2]),
            "arguments": [{"label": role, **record(*span)} for *span, role in spans],
        }
        for predicate, *spans in frames
    ]


def add_frame_fields(doc: Doc, fields: list[str]) -> None:
    """For CoNLL-U's last column: each word's places in the frames, which are numbered
    through the Doc, as in Roles=1:B-ARG0;2:I-ARG1."""
    marks = defaultdict(list)
    for number, frame in enumerate(frame_extents(doc) or (), 1):
        for start, end, role in frame:
            name = quote(role, safe="")
            for token in range(start, end):
                marks[token].append(f"{number}:{'B' if token == start else 'I'}-{name}")
    for token, places in marks.items():
        fields[token] += f"Roles={';'.join(places)}|"
