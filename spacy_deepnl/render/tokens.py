"""The tokens, entities and sentences of a batch of Docs, read as whole arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc

from spacy_deepnl.corpus.labels import BEGIN, INSIDE
from spacy_deepnl.pipeline.annotations import confidence_at
from spacy_deepnl.pipeline.polarity import batch_polarities
from spacy_deepnl.pipeline.sense_annotations import get_senses
from spacy_deepnl.render.sentiment import rounded, rounded_all
from spacy_deepnl.render.strings import decode

_LABELS = ("pos", "tag", "lemma", "morph", "dep")
_ENTITY = ("ent_type", "ent_kb_id", "ent_id")
_NUMBERS = ("idx", "length", "head", "sent_start", "ent_iob", "is_space")
_NAMES = ("orth", *_LABELS, *_ENTITY, *_NUMBERS)
_ATTRS: Any = [IDS[name.upper()] for name in _NAMES]


class TokenTable:
    """Each method takes a Doc's place in the batch. The Docs share a Vocab.

    polarities: By place, those of the Docs that have one.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self._docs, self._strings = docs, docs[0].vocab.strings
        sizes = list(map(len, docs))
        self._bounds = np.cumsum([0, *sizes])
        self._slices = [slice(*pair) for pair in pairwise(self._bounds.tolist())]
        rows = np.concatenate([doc.to_array(_ATTRS) for doc in docs])
        self._keys = dict(zip(_NAMES, rows.T, strict=True))
        numbers = {name: self._keys[name].view("int64") for name in _NUMBERS}
        places = np.arange(len(rows)) - np.repeat(self._bounds[:-1], sizes)

        self._has = {name: self._counts(self._keys[name] != 0) for name in _LABELS}
        self._lists = {
            "text": decode(self._keys["orth"], self._strings),
            "start": numbers["idx"].tolist(),
            "end": (numbers["idx"] + numbers["length"]).tolist(),
        }
        for name in _LABELS:
            if any(self._has[name]):
                self._lists[name] = decode(self._keys[name], self._strings)
        if "dep" in self._lists:
            self._lists["head"] = (places + numbers["head"]).tolist()

        is_word = numbers["is_space"] == 0
        self.polarities, values = batch_polarities(docs, self._keys["orth"], is_word)
        if self.polarities:
            self._lists["polarity"] = rounded_all(values)
        self._entities = self._find_entities(numbers["ent_iob"])
        # spaCy itself marks a Doc's first token, so that one says nothing.
        marks = numbers["sent_start"]
        self._has_sentences = self._counts((marks != 0) & (places > 0))
        firsts = np.flatnonzero((marks == 1) | (places == 0))
        self._sentences = self._by_doc(firsts, firsts.tolist())

    def columns(self, i: int, *, always: bool = False) -> dict[str, list[Any]]:
        """A list for each attribute that is set; none for bare tokens unless `always`.

        Lists, because a dict for each token would take longer than tagging it.
        """
        names = [name for name in _LABELS if self._has[name][i]]
        if i in self.polarities and len(self._docs[i]):
            names.append("polarity")
        if "dep" in names:
            names.append("head")
        senses, own = get_senses(self._docs[i]), self._slices[i]
        if not (always or names or senses):
            return {}
        columns = {n: self._lists[n][own] for n in ("text", "start", "end", *names)}
        return columns | {"sense": senses} if senses else columns

    def entities(self, i: int, text: str) -> list[dict[str, Any]]:
        """`text` is the Doc's own, which spaCy would rebuild token by token."""
        starts, ends, records = self._lists["start"], self._lists["end"], []
        for first, last, key, label, kb_id, name in self._entities[i]:
            start, end = starts[first], ends[last]
            value = confidence_at(self._docs[i], start, end, key)
            record = {
                "start": start,
                "end": end,
                "label": label,
                "text": text[start:end],
                "confidence": rounded(value),
            }
            if kb_id:
                record["kb_id"] = kb_id
            if name:
                record["id"] = name
            records.append(record)
        return records

    def sentences(self, i: int) -> list[dict[str, int]] | None:
        """None if the pipeline marks none."""
        if not (self._has_sentences[i] or self._has["dep"][i]):
            return None
        starts, ends = self._lists["start"], self._lists["end"]
        return [
            {"start": starts[first], "end": ends[stop - 1]}
            for first, stop in pairwise([*self._sentences[i], self._slices[i].stop])
        ]

    def _find_entities(self, iobs: Any) -> list[list[Any]]:
        """As `doc.ents` does, but making no Span."""
        firsts = np.flatnonzero((iobs == BEGIN) & (self._keys["ent_type"] != 0))
        others = np.append(np.flatnonzero(iobs != INSIDE), len(iobs))
        lasts = others[np.searchsorted(others, firsts, "right")] - 1
        keys = np.stack([self._keys[name][firsts] for name in _ENTITY])
        fields = firsts.tolist(), lasts.tolist(), keys[0].tolist()
        found = zip(*fields, *decode(keys, self._strings), strict=True)
        return self._by_doc(firsts, list(found))

    def _counts(self, is_counted: Any) -> list[int]:
        """For each Doc."""
        return np.diff(np.flatnonzero(is_counted).searchsorted(self._bounds)).tolist()

    def _by_doc(self, tokens: Any, items: list[Any]) -> list[list[Any]]:
        cuts = tokens.searchsorted(self._bounds).tolist()
        return [items[start:stop] for start, stop in pairwise(cuts)]
