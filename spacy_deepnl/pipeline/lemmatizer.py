"""`deepnl_lemmatizer`: each token's lemma, from its text and its tag."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import noop

from spacy_deepnl.files import InputError
from spacy_deepnl.models.endings import find_lemma, learn_rules
from spacy_deepnl.pipeline.component import StaticComponent

type Lemmas = NDArray[numpy.uint64]

MAX_CACHED = 100_000

_COLUMNS: Any = [IDS[name] for name in ("ORTH", "TAG", "LEMMA")]


class Lemmatizer(StaticComponent):
    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        overwrite: bool,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(vocab, noop(), name, threads=1, scorer=scorer)
        self.model.attrs["rules"] = {}
        self.overwrite = overwrite
        # It holds text, since a lemma's id ends with the memory zone that made it.
        self._cache: dict[tuple[int, int], str] = {}

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
    ) -> None:
        rules = learn_rules(
            (token.text, token.tag_, token.lemma_)
            for example in get_examples()
            for token in example.reference
            if token.tag and token.lemma
        )
        if not rules:
            raise InputError(
                f"the training data has no lemmas for {self.name!r}; give data with "
                "both lemmas and tags, such as CoNLL-U with its XPOS column filled"
            )
        self.model.attrs["rules"] = rules
        self.after_loading()

    def after_loading(self) -> None:
        self._cache = {}

    def predict(self, docs: Iterable[Doc]) -> list[Lemmas]:
        if not self.model.attrs["rules"]:
            raise InputError(
                f"the component {self.name!r} is not trained. Train it with `spacy "
                "train`, or take the starter's"
            )
        return list(map(self._lemmas, docs))

    def set_annotations(self, docs: Iterable[Doc], found: list[Lemmas]) -> None:
        for doc, lemmas in zip(docs, found, strict=True):
            doc.from_array(_COLUMNS[-1:], lemmas)  # type: ignore[arg-type]

    def _lemmas(self, doc: Doc) -> Lemmas:
        orths, tags, given = doc.to_array(_COLUMNS).T
        if not tags.any():
            if len(doc):
                warnings.warn(
                    f"{self.name!r} sets no lemmas without token.tag_; put a tagger "
                    "before it, or disable it too",
                    stacklevel=1,
                )
            return given.copy()
        known, add = self._cache.get, doc.vocab.strings.add
        keys = zip(orths.tolist(), tags.tolist(), strict=True)
        lemmas = numpy.array(
            [add(known(key) or self._find(key, doc)) for key in keys], "uint64"
        )
        return lemmas if self.overwrite else numpy.where(given, given, lemmas)

    def _find(self, key: tuple[int, int], doc: Doc) -> str:
        if len(self._cache) >= MAX_CACHED:
            self._cache.clear()
        word, tag = (doc.vocab.strings[part] for part in key)
        lemma = self._cache[key] = find_lemma(self.model.attrs["rules"], word, tag)
        return lemma
