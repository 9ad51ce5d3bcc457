"""An annotated Doc as CoNLL-U."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import Record
from spacy_deepnl.render.frames import add_frame_fields
from spacy_deepnl.render.idioms import add_idiom_fields
from spacy_deepnl.render.records import entities, morphs, token_columns
from spacy_deepnl.render.sentiment import text_scores
from spacy_deepnl.render.values import other_fields, to_json

_FIELDS = ("text", "lemma", "pos", "tag", "morph")


def render_conllu(doc: Doc, record: Record, number: int) -> str:
    """The Doc as the document `number`. CoNLL-U has no white-space tokens."""
    columns = token_columns(doc, always=True)
    words, starts, ends = columns["text"], columns["start"], columns["end"]
    blank = [""] * len(doc)
    cells = list(zip(*(columns.get(key, blank) for key in _FIELDS), strict=True))
    misc = _misc(doc, record.text, starts, ends)
    for i, polarity in enumerate(columns.get("polarity", ())):
        misc[i] = misc[i] if polarity is None else f"Sentiment={polarity}|{misc[i]}"
    for i, sense in enumerate(columns.get("sense", ())):
        if sense is not None:
            misc[i] = f"Sense={'_'.join(sense.replace('|', ' ').split())}|{misc[i]}"
    lines = []
    for count, tokens in enumerate(_sentences(doc, words), 1):
        if count == 1:
            lines.append(f"# newdoc id = {number}")
            for key, value in other_fields(record).items():
                lines.append(_one_line(f"# meta::{key} = {value}"))
            lines += [f"# {k} = {to_json(v)}" for k, v in text_scores(doc).items()]
        text = record.text[starts[tokens[0]] : ends[tokens[-1]]]
        lines += [f"# sent_id = {number}-{count}", f"# text = {_one_line(text)}"]
        ids = {token: position for position, token in enumerate(tokens, 1)}
        for token, position in ids.items():
            labels = "\t".join([cell or "_" for cell in cells[token]])
            arc = "_\t_"
            if "dep" in columns:
                arc = _arc(token, columns["head"], columns["dep"], ids)
            lines.append(f"{position}\t{labels}\t{arc}\t_\t{misc[token]}")
        lines.append("")
    return "".join([f"{line}\n" for line in lines])


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _sentences(doc: Doc, words: list[str]) -> Iterator[list[int]]:
    """The indices of each sentence's words."""
    starts = np.flatnonzero(doc.to_array("SENT_START")[1:] == 1) + 1
    for start, end in pairwise([0, *starts.tolist(), len(doc)]):
        if tokens := [i for i in range(start, end) if not words[i].isspace()]:
            yield tokens


def _arc(token: int, heads: list[int], deps: list[str], ids: dict[int, int]) -> str:
    head = heads[token]
    while head not in ids and heads[head] != head:  # the head is white space
        head = heads[head]
    if head == token or head not in ids:
        return "0\troot"
    return f"{ids[head]}\t{deps[token] or '_'}"


def _misc(doc: Doc, text: str, starts: list[int], ends: list[int]) -> list[str]:
    tags = ["NER=O|" if doc.has_annotation("ENT_IOB") else ""] * len(doc)
    for span, entity in zip(doc.ents, entities(doc, text), strict=True):
        tags[span.start : span.end] = [f"NER=I-{span.label_}|"] * len(span)
        tags[span.start] = f"NER=B-{span.label_}|"
        if entity["confidence"] is not None:
            tags[span.start] += f"NERConfidence={entity['confidence']}|"
    for morph in morphs(doc) or ():
        tags[starts.index(morph["start"])] += (
            f"MorphTarget={'_'.join(morph['target'].replace('|', ' ').split())}|"
            f"MorphRange={morph['start']}:{morph['end']}|"
            f"MorphConfidence={morph['confidence']}|"
        )
    add_idiom_fields(doc, tags)
    add_frame_fields(doc, tags)
    return [
        f"{tag}{'SpaceAfter=No|' if text[end : end + 1].strip() else ''}"
        f"TokenRange={start}:{end}"
        for tag, start, end in zip(tags, starts, ends, strict=True)
    ]
