"""What other components set on a Doc, and our vectors, as plain data."""

import json
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token

from spacy_deepnl.pipeline.annotations import MORPH_LABEL
from spacy_deepnl.pipeline.idiom_annotations import marked_idioms, stored_idiom
from spacy_deepnl.pipeline.polarity import get_sentiment_vector
from spacy_deepnl.render.sentiment import DIGITS
from spacy_deepnl.render.values import to_json

_OWNERS: dict[str, Any] = {"doc": Doc, "token": Token, "span": Span}
_GETTER = 2  # in what `get_extension` returns


def span_groups(doc: Doc, text: str, written: list[str]) -> dict[str, Any]:
    """Each group of `doc.spans` that has no field of its own, and is not `written`."""
    groups = {}
    for key, group in doc.spans.items():
        is_idioms = key == "idioms" or (group and stored_idiom(group[-1]).idiomaticity)
        if is_idioms or key in written or group.attrs.get("holds") == MORPH_LABEL:
            continue
        groups[key] = [span_record(span, text) for span in group]
        for span, score in zip(
            groups[key], group.attrs.get("scores", ()), strict=False
        ):
            span["score"] = round(float(score), DIGITS)
    return groups


def span_record(span: Span, text: str) -> dict[str, Any]:
    """`text` is the Doc's own, which spaCy would rebuild token by token."""
    start, end = span.start_char, span.end_char
    record = {"start": start, "end": end, "label": span.label_, "text": text[start:end]}
    if span.kb_id:
        record["kb_id"] = span.kb_id_
    if span.id:
        record["id"] = span.id_
    return record


def extensions(doc: Doc) -> list[dict[str, Any]]:
    """The values that were set on extensions that have no getter."""
    found = []
    data: dict[Any, Any] = doc.user_data
    for key in data:
        if type(key) is tuple and len(key) >= 4 and key[0] == "._.":
            name, start, end = key[1:4]
            kind = "doc" if start is None else "token" if end is None else "span"
            extension = _OWNERS[kind].get_extension(name)
            if extension and not extension[_GETTER]:
                place = {"name": name, "on": kind, "start": start, "end": end}
                found.append(place | {"value": _plain(data[key])})
    return found


def vectors(doc: Doc, idioms: list[dict[str, Any]] | None) -> dict[str, Any]:
    """Those of our components, each if it is set. An idiom's joins its record."""
    for record, span in zip(idioms or (), marked_idioms(doc) or (), strict=True):
        record["vector"] = _rounded(span._.phrase_vector)
    found = {"sentiment_vector": get_sentiment_vector(doc)}
    if Token.has_extension("sense_vector"):
        found["token_sense_vector"] = doc._.sense_vectors
    return {name: _rounded(rows) for name, rows in found.items() if rows is not None}


def _rounded(array: Any) -> Any:
    return None if array is None else np.round(array.astype(float), DIGITS).tolist()


def _plain(value: Any) -> Any:
    """As JSON that any encoder takes."""
    text = to_json(value).encode(errors="replace")
    return json.loads(text, parse_int=_bounded, parse_constant=lambda _: None)


def _bounded(digits: str) -> int | str:
    return number if -(2**63) <= (number := int(digits)) < 2**64 else digits
