"""Records that mark spans by character offsets, as Prodigy and doccano export them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.labels import (
    BEGIN,
    INSIDE,
    OUTSIDE,
    UNKNOWN,
    Annotations,
    check_universal,
)
from spacy_deepnl.corpus.records import (
    Record,
    find_field,
    is_missing,
    make_record,
    whole_characters,
)
from spacy_deepnl.corpus.report import GoldReport, MisalignedSpan
from spacy_deepnl.corpus.sentences import align_words, annotate
from spacy_deepnl.files import InputError, StrPath, excerpt

SPAN_FIELDS = ("spans", "entities", "label", "labels")

_OFFSET = re.compile(r"(-?[0-9]{1,15})(?:\.0)?")  # pandas turns 5 into 5.0

_Span = tuple[int, int, str]


def read_offsets(
    rows: Iterable[tuple[int, Mapping[str, Any]]],
    path: StrPath,
    nlp: Language,
    task: str | None,
    text_column: str | int | None,
    label_column: str | int | None,
    report: GoldReport,
) -> Iterator[Doc]:
    """Yield a Doc for each numbered record that the annotator did not set aside."""
    for line, fields in rows:
        if str(fields.get("answer")) in ("reject", "ignore"):
            continue
        # Some releases of doccano call the text "data".
        default = "data" if "data" in fields and "text" not in fields else "text"
        record = make_record(fields, text_column or default, path, line)
        doc, annotations = _read_tokens(record, nlp, path, line)
        # Prodigy's part-of-speech recipes mark each tag as a span.
        as_tags = task in ("pos", "tag") and label_column is not None
        if as_tags or task in ("ner", None):
            spans = _read_spans(record, label_column, path, line)
            if spans is not None:
                # Accepting one suggested span says nothing about the other tokens.
                rest = UNKNOWN if str(fields.get("_view_id")) == "ner" else OUTSIDE
                iobs, types = _place_spans(spans, doc, rest, report, path, line)
                if task and as_tags:
                    annotations[task.upper()] = types
                else:
                    annotations |= {"ENT_IOB": iobs, "ENT_TYPE": types}
        if "POS" in annotations:
            check_universal(annotations["POS"], path, [line] * len(doc))
        yield annotate(doc, annotations)


def _as_list(value: Any) -> list[Any] | None:
    """Lists come as arrays from a DataFrame that was read from Parquet."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple) else None


def _read_tokens(
    record: Record, nlp: Language, path: StrPath, line: int
) -> tuple[Doc, Annotations]:
    """The record's own tokens, with any tags they carry, or else the tokenizer's."""
    tokens = _as_list(record.fields.get("tokens"))
    if not tokens:
        return nlp.tokenizer(record.text), {}
    tokens = [t if isinstance(t, Mapping) else {"text": t} for t in tokens]
    aligned = align_words([str(token.get("text")) for token in tokens], record.text)
    if aligned is None:
        raise InputError(
            "the tokens do not spell the text; correct them, or remove the field "
            "'tokens' to use the pipeline's tokenizer",
            path,
            line,
        )
    words, spaces = aligned
    annotations: Annotations = {}
    for key in ("pos", "tag"):
        tags = [str(t.get(key) or "") for t in tokens if str(t.get("text")).strip()]
        if any(tags):
            rest = map(whole_characters, tags)
            annotations[key.upper()] = [next(rest) if w.strip() else "" for w in words]
    return Doc(nlp.vocab, words=words, spaces=spaces), annotations


def _read_spans(
    record: Record, label_column: str | int | None, path: StrPath, line: int
) -> list[_Span] | None:
    """The record's spans, or None if it was not annotated."""
    columns = SPAN_FIELDS if label_column is None else [label_column]
    values = [record.fields.get(find_field(record.fields, c)) for c in columns]
    values = [value for value in values if not is_missing(value)]
    if not values:
        # Prodigy leaves the field out when an accepted text has no entities.
        return [] if str(record.fields.get("answer")) == "accept" else None
    lists = [items for items in map(_as_list, values) if items is not None]
    items = next(filter(None, lists), []) if lists else values
    return [_parse_span(item, record.text, path, line) for item in items]


def _parse_span(item: Any, text: str, path: StrPath, line: int) -> _Span:
    if isinstance(item, Mapping):
        offsets = [item.get(k, item.get(f"{k}_offset")) for k in ("start", "end")]
        parts = [*offsets, item.get("label")]
    else:
        parts = _as_list(item) or []
    numbers = list(filter(None, (_OFFSET.fullmatch(str(p)) for p in parts[:2])))
    label = parts[2].strip() if len(parts) == 3 and isinstance(parts[2], str) else ""
    if len(numbers) < 2 or not label:
        raise InputError(
            f'found {excerpt(item)}, expected a span such as [0, 5, "PER"] or '
            '{"start": 0, "end": 5, "label": "PER"}; correct it, or name the '
            "spans' field with --label-column",
            path,
            line,
        )
    start, end = (int(number[1]) for number in numbers)
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"found a span from {start} to {end}, expected 0 <= start < end <= "
            f"{len(text)}, the text's length; count characters from 0",
            path,
            line,
        )
    covered = text[start:end]
    if covered.strip():
        start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
    return start, end, whole_characters(label)


def _place_spans(
    spans: list[_Span],
    doc: Doc,
    rest: int,
    report: GoldReport,
    path: StrPath,
    line: int,
) -> tuple[list[int], list[str]]:
    """Each token's `ent_iob` and type. Of spans that overlap, the longest is kept."""
    starts, ends = doc.to_array(["IDX", "LENGTH"]).cumsum(axis=1).T.tolist()
    text = doc.text if spans else ""
    iobs, types = [rest] * len(doc), [""] * len(doc)
    for start, end, label in sorted(set(spans), key=lambda s: (s[0] - s[1], s)):
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        fits = first < stop and (starts[first], ends[stop - 1]) == (start, end)
        if not fits or text[start:end].isspace():
            report.add_misaligned(MisalignedSpan(str(path), line, text[start:end]))
            for i in range(first, stop):
                iobs[i] = iobs[i] if types[i] else UNKNOWN
        elif any(types[first:stop]):
            report.overlapping_spans += 1
        else:
            iobs[first:stop] = [BEGIN] + [INSIDE] * (stop - first - 1)
            types[first:stop] = [label] * (stop - first)
    return iobs, types
