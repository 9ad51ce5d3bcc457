"""All that the idiom merger knows apart from its weights."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import srsly

from spacy_deepnl.idioms.findings import Findings
from spacy_deepnl.idioms.matcher import IdiomMatcher
from spacy_deepnl.idioms.patterns import Grammar
from spacy_deepnl.idioms.segmenter import Segmenter


class Idiom(NamedTuple):
    phrase: str  # its dictionary form
    words: Sequence[str]
    idiomaticity: float = 1.0
    vector: bytes | None = None  # of little-endian 16-bit floats


class Compiled(NamedTuple):
    idioms: list[Idiom]  # as the matcher numbers them
    matcher: IdiomMatcher


class Lexicon:
    """It compiles its matcher and its segmenter when they are first needed."""

    def __init__(self, lang: str, stop_words: Iterable[str], max_gap: int) -> None:
        self.idioms: dict[str, Idiom] = {}
        self.forms: dict[str, list[str]] = {}
        self.findings = Findings()
        self.grammar = Grammar(lang, frozenset(stop_words), self.forms)
        self.max_gap = max_gap
        self._units, self._worths = "", np.zeros(0, "float16")
        self._compiled: Compiled | None = None
        self._segmenter: Segmenter | None = None

    def add(self, idioms: Iterable[Idiom]) -> None:
        self.idioms |= {idiom.phrase: idiom for idiom in idioms}
        self._compiled = None

    def remove(self, phrases: Iterable[str]) -> None:
        for phrase in phrases:
            del self.idioms[phrase]
        self._compiled = None

    def set_vectors(self, vectors: Mapping[str, Any]) -> None:
        self.add(
            [
                self.idioms[phrase]._replace(vector=np.asarray(row, "<f2").tobytes())
                for phrase, row in vectors.items()
            ]
        )

    def add_forms(self, forms: Mapping[str, Iterable[str]]) -> None:
        for word, new in forms.items():
            self.forms[word] = sorted({*self.forms.get(word, ()), *new})
        self._compiled = None

    @property
    def units(self) -> dict[str, float]:
        """What the segmenter takes. One string holds them, so that loading is quick."""
        return dict(zip(self._units.split("\n"), self._worths.tolist(), strict=False))

    @units.setter
    def units(self, units: Mapping[str, float]) -> None:
        self._units = "\n".join(units)
        self._worths = np.array(list(units.values()), "float16")
        self._segmenter = None

    def compiled(self) -> Compiled:
        if self._compiled is None:
            idioms = list(self.idioms.values())
            words = (idiom.words for idiom in idioms)
            self._compiled = Compiled(
                idioms, IdiomMatcher(words, self.grammar, self.max_gap)
            )
        return self._compiled

    def segmenter(self) -> Segmenter:
        if self._segmenter is None:
            self._segmenter = Segmenter(self.units)
        return self._segmenter

    def to_bytes(self) -> bytes:
        saved = {
            "idioms": list(map(tuple, self.idioms.values())),
            "forms": self.forms,
            "findings": vars(self.findings),
            "units": [self._units, self._worths],
        }
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, data: bytes) -> Lexicon:
        saved = srsly.msgpack_loads(data)
        self.idioms = {row[0]: Idiom(*row) for row in saved["idioms"]}
        self.forms.clear()
        self.add_forms(saved["forms"])
        self.findings = Findings(**saved["findings"])
        self._units, self._worths = saved["units"]
        self._segmenter = None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None, "_segmenter": None}
