"""What other components set on a Doc, and our vectors, as plain data."""

import json
from typing import Any

from spacy.tokens import Doc, Span, Token
from spacy.tokens.underscore import Underscore

from spacy_deepnl.corpus.frames import frame_keys
from spacy_deepnl.pipeline.annotations import MORPH_LABEL
from spacy_deepnl.pipeline.idiom_annotations import marked_idioms, stored_idiom
from spacy_deepnl.pipeline.polarity import get_sentiment_vector
from spacy_deepnl.render.sentiment import rounded, rounded_all
from spacy_deepnl.render.values import to_json


def span_groups(doc: Doc, text: str) -> dict[str, Any]:
    """Each group of `doc.spans` that has no field of its own."""
    groups = {}
    written = ["idioms", *frame_keys(doc)]
    for key, group in doc.spans.items():
        if key in written or group.attrs.get("holds") == MORPH_LABEL:
            continue
        if not (group and stored_idiom(group[-1]).idiomaticity):
            groups[key] = [_span_record(span, text) for span in group]
            scores = group.attrs.get("scores", ())  # as spaCy's spancat leaves them
            for record, score in zip(groups[key], scores, strict=False):
                record["score"] = rounded(score)
    return groups


def _span_record(span: Span, text: str) -> dict[str, Any]:
    start, end = span.start_char, span.end_char
    record = {"start": start, "end": end, "label": span.label_, "text": text[start:end]}
    return record | {k: v for k, v in (("kb_id", span.kb_id_), ("id", span.id_)) if v}


def stored_extensions() -> set[tuple[str, str]]:
    """The owner and name of each extension that holds values, and computes none."""
    tables = zip(("token", "span", "doc"), Underscore.get_state(), strict=True)
    return {
        (owner, name)
        for owner, table in tables
        for name, (_, method, getter, _) in table.items()
        if method is None and getter is None
    }


def extension_values(doc: Doc, stored: set[tuple[str, str]]) -> list[dict[str, Any]]:
    found = []
    data: dict[Any, Any] = doc.user_data
    for key, value in data.items():
        if type(key) is tuple and len(key) >= 4 and key[0] == "._.":
            name, start, end = key[1:4]
            owner = "doc" if start is None else "token" if end is None else "span"
            if (owner, name) in stored:
                # A Span in a value would not outlive its batch.
                plain = json.loads(to_json(value), parse_constant=lambda _: None)
                place = {"name": name, "on": owner, "start": start, "end": end}
                found.append(place | {"value": plain})
    return found


def vectors(doc: Doc, idioms: list[dict[str, Any]] | None) -> dict[str, Any]:
    """Those of our components, each if it is set. An idiom's joins its record."""
    for record, span in zip(idioms or (), marked_idioms(doc) or (), strict=True):
        vector = span._.phrase_vector if stored_idiom(span).vector else None
        record["vector"] = None if vector is None else rounded_all(vector)
    found = {"sentiment_vector": get_sentiment_vector(doc)}
    if Token.has_extension("sense_vector"):
        found["token_sense_vector"] = doc._.sense_vectors
    return {name: rounded_all(rows) for name, rows in found.items() if rows is not None}
