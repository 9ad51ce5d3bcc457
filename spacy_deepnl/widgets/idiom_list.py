"""A list of idioms under review: a threshold, and decisions that overrule it."""

import copy
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_deepnl.idioms.lexicon import Idiom
from spacy_deepnl.idioms.patterns import Word
from spacy_deepnl.idioms.text import fold
from spacy_deepnl.pipeline.idiom_merger import IdiomMerger
from spacy_deepnl.pipeline.merging import merge_spans


class IdiomList:
    """Every phrase that a merger lists or has judged. The judged come first, in the
    order of its findings. At `start_threshold`, the chosen are those that it lists.

    decisions: For each phrase, 1 if accepted, -1 if rejected, else 0.
    """

    def __init__(self, merger: IdiomMerger) -> None:
        self.merger, findings, listed = merger, merger.lexicon.findings, merger.idioms
        self.judged = len(findings.phrases)
        self.phrases = list(dict.fromkeys([*findings.phrases, *listed]))
        self.numbers = {phrase: i for i, phrase in enumerate(self.phrases)}
        added = self.phrases[self.judged :]
        scores = [
            *findings.columns.get("idiomaticity", ()),
            *(listed[p] for p in added),
        ]
        self.scores = np.nan_to_num(np.array(scores, "float64"))
        self._lower = list(map(fold, self.phrases))
        alphabetical = sorted(range(len(self.phrases)), key=self._lower.__getitem__)
        keys = {"phrase": np.argsort(alphabetical), "idiomaticity": self.scores}
        for name in ("count", "type") if self.judged else ():
            keys[name] = np.pad(findings.columns[name], (0, len(added)))
        self.columns = list(keys)
        self.orders = {  # by column, and whether descending
            (name, sign < 0): np.argsort(sign * key.astype("float64"), kind="stable")
            for name, key in keys.items()
            for sign in (1, -1)
        }

        is_listed = np.array([phrase in listed for phrase in self.phrases], bool)
        self.start_threshold = _fitting_threshold(self.scores, is_listed)
        passes = self.scores >= self.start_threshold
        self.decisions = is_listed.astype("int8") - passes
        known = merger.lexicon.idioms
        self._idioms = [
            known.get(phrase) or Idiom(phrase, findings.words[i].split(" "), score)
            for i, (phrase, score) in enumerate(zip(self.phrases, scores, strict=True))
        ]
        self._index_by_ends()

    def chosen(self, threshold: float) -> NDArray[np.bool_]:
        return np.where(self.decisions, self.decisions > 0, self.scores >= threshold)

    def containing(self, text: str) -> NDArray[np.bool_]:
        text = fold(text)
        return np.array([text in phrase for phrase in self._lower], bool)

    def rows(self, numbers: Iterable[int]) -> list[dict[str, Any]]:
        findings = self.merger.lexicon.findings
        return [
            next(findings.rows(slice(i, i + 1)))
            if i < self.judged
            else {"phrase": self.phrases[i], "idiomaticity": self.scores.item(i)}
            for i in numbers
        ]

    def scored(self, threshold: float) -> dict[str, float]:
        numbers = np.flatnonzero(self.chosen(threshold)).tolist()
        return {self.phrases[i]: self.scores.item(i) for i in numbers}

    def apply(self, threshold: float) -> dict[str, float]:
        """Make the merger list the chosen phrases, and return those."""
        wanted, listed = self.scored(threshold), self.merger.idioms
        self.merger.add_idioms({p: s for p, s in wanted.items() if p not in listed})
        self.merger.remove_idioms((listed.keys() & self.numbers) - wanted.keys())
        return wanted

    def preview(self, text: str, threshold: float) -> tuple[Doc, Doc]:
        """The text as marked, and as merged, by the chosen phrases.

        Compiling a long list takes seconds, so the merger is lent a list of only those
        whose first and last words are in the text.
        """
        merger, nlp = self.merger, self.merger.nlp
        doc = nlp(text, disable=nlp.pipe_names[nlp.pipe_names.index(merger.name) :])
        forms = {fold(form) for token in doc for form in (token.text, token.lemma_)}
        chosen = self.chosen(threshold)
        numbers = {
            number
            for form in forms
            for number in self._by_first.get(form, ())
            if chosen[number] and not forms.isdisjoint(self._lasts[number])
        }
        lexicon, merge = merger.lexicon, merger.merge
        short = copy.copy(lexicon)
        short.idioms = {self.phrases[i]: self._idioms[i] for i in sorted(numbers)}
        try:
            merger.model.attrs["lexicon"], merger.merge = short, False
            merger(doc)
        finally:
            merger.model.attrs["lexicon"], merger.merge = lexicon, merge
        # Merging may add vectors, which the user's Vocab must not get from a preview.
        merged = Doc(Vocab()).from_bytes(doc.to_bytes(exclude=["tensor", "user_data"]))
        merged.user_data = {k: v for k, v in doc.user_data.items() if "idiom" in k}
        pairs = zip(
            doc.spans[merger.spans_key], merged.spans[merger.spans_key], strict=True
        )
        unbroken = [
            new for old, new in pairs if len(old._.idiom_tokens) == len(old) > 1
        ]
        merge_spans(merged, unbroken, lambda span: span[0])
        return doc, merged

    def _index_by_ends(self) -> None:
        self._by_first: dict[str, list[int]] = defaultdict(list)
        self._lasts: list[tuple[str, ...]] = []
        for number, idiom in enumerate(self._idioms):
            elements = self.merger.lexicon.grammar.parse(idiom.words)
            words = [(e.text, *e.forms) for e in elements if isinstance(e, Word)] or [
                ()
            ]
            self._lasts.append(words[-1])
            for form in words[0]:
                self._by_first[form].append(number)


def _fitting_threshold(scores: NDArray[Any], is_listed: NDArray[np.bool_]) -> float:
    """In hundredths, the highest of those that need the fewest decisions."""
    thresholds = np.arange(100, -1, -1) / 100
    return min(thresholds.tolist(), key=lambda t: ((scores >= t) != is_listed).sum())
