"""`deepnl_idiom_merger`: marks and merges the figurative uses of idioms."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from thinc.api import (
    Model,
    deserialize_attr,
    serialize_attr,
    set_dropout_rate,
)

from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.idioms.lexicon import Idiom, Lexicon
from spacy_deepnl.idioms.patterns import Word, split_phrase
from spacy_deepnl.idioms.text import fold
from spacy_deepnl.kernels import Words
from spacy_deepnl.models.figurative import FigurativeModel, Use, is_initialized
from spacy_deepnl.pipeline.component import Component
from spacy_deepnl.pipeline.idiom_annotations import (
    IdiomGroup,
    Stored,
    register_idiom_extensions,
    store_idiom,
)
from spacy_deepnl.pipeline.idiom_matches import Found, locate, uses_of
lazy from spacy_deepnl.corpus.phrases import read_phrases
lazy from spacy_deepnl.idioms.chunking import segment_query
lazy from spacy_deepnl.pipeline.idiom_gold import LABEL, GoldIdioms
lazy from spacy_deepnl.pipeline.merging import merge_spans

logger = logging.getLogger(__name__)

LONGEST_IDIOM, WIDEST_GAP = 40, 8  # within the longest match that the kernel makes


class IdiomMerger(Component):
    def __init__(
        self,
        nlp: Language,
        model: FigurativeModel,
        name: str,
        *,
        spans_key: str,
        merge: bool,
        max_gap: int,
        threshold: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp.vocab, model, name, threads=1, scorer=scorer)
        if not 0 <= max_gap <= WIDEST_GAP:
            raise ValueError(f"max_gap is {max_gap}; use 0 to {WIDEST_GAP}")
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is {threshold}; use 0 to 1")
        self.nlp = nlp  # for its tokenizer
        self.spans_key, self.merge, self.threshold = spans_key, merge, threshold
        self.cfg["trained"] = False
        # As part of the model, it is saved and loaded in all the ways that weights are.
        model.attrs["lexicon"] = Lexicon(
            nlp.lang or "", nlp.Defaults.stop_words, max_gap
        )
        register_idiom_extensions()

    @property
    def lexicon(self) -> Lexicon:
        return self.model.attrs["lexicon"]

    @property
    def labels(self) -> tuple[str, ...]:
        return (LABEL,)

    @property
    def idioms(self) -> dict[str, float]:
        """Each dictionary form, and its idiomaticity."""
        return {i.phrase: i.idiomaticity for i in self.lexicon.idioms.values()}

    @property
    def table(self) -> list[dict[str, Any]]:
        """The rows of idioms.tsv, if the component comes from `find_idioms`."""
        return list(self.lexicon.findings.rows())

    def evidence(self, phrase: str) -> dict[str, Any]:
        """A row of `table`, with the count and log probability of each variant."""
        findings = self.lexicon.findings
        words = " ".join(self.split(phrase))
        if phrase in findings.phrases:
            return findings.evidence(findings.phrases.index(phrase))
        if words not in findings.words:
            raise InputError(
                f"{excerpt(phrase)} was not judged; list it under --phrases"
            )
        return findings.evidence(findings.words.index(words))

    def add_idioms(self, idioms: Iterable[str] | os.PathLike[str]) -> None:
        """idioms: Dictionary forms, a dict of them and their scores, or a Path."""
        if isinstance(idioms, str):
            raise InputError(f"found {excerpt(idioms)}, expected a list or a Path")
        scores = read_phrases(idioms, only_idioms=True, check=self.make_idiom)
        self.lexicon.add([self.make_idiom(*pair) for pair in scores.items()])

    def remove_idioms(self, idioms: Iterable[str]) -> None:
        phrases = dict.fromkeys([idioms] if isinstance(idioms, str) else idioms)
        if unknown := [p for p in phrases if p not in self.lexicon.idioms]:
            raise InputError(f"{excerpt(unknown[0])} is not among the idioms")
        self.lexicon.remove(phrases)

    def add_forms(self, forms: Mapping[str, Iterable[str]]) -> None:
        """Let a word of any idiom be inflected so: {"beißen": ["biss", "gebissen"]}."""
        for word, others in forms.items():
            listed = [others] if isinstance(others, str) else others
            self.lexicon.add_forms({fold(word): map(fold, listed)})

    def split(self, phrase: str) -> list[str]:
        return split_phrase(token.text for token in self.nlp.make_doc(phrase))

    def segment(self, query: str) -> list[str]:
        """The query's units: names, collocations, idioms and single words."""
        return segment_query(query, self.lexicon, self.nlp)

    def predict(self, docs: Iterable[Doc]) -> list[Found]:
        words = Words(docs)
        idioms, matcher = self.lexicon.compiled()
        matches = matcher(words)
        if not matches:
            return []
        found = list(locate(words, matches, idioms))
        if not self.cfg["trained"]:
            return found
        uses = uses_of(words, matches, idioms)
        chances = self.model.ops.sigmoid(self.model.predict(uses))[:, 0].tolist()
        return [
            item._replace(figurative=chance)
            for item, chance in zip(found, chances, strict=True)
            if chance >= self.threshold
        ]

    def set_annotations(self, docs: Sequence[Doc], found: list[Found]) -> None:
        """Spans that the group has already stay, so a second run changes nothing."""
        register_idiom_extensions()
        key = self.spans_key
        for doc in docs:
            if key not in doc.spans:
                doc.spans[key] = IdiomGroup(doc, name=key)
        for number, items in groupby(found, lambda item: item.doc):
            doc, unbroken = docs[number], []
            group = doc.spans[key]
            known = {(span.start, span.end) for span in group}
            for _, start, end, idiom, own, figurative in items:
                # It may become a vector's key, which must outlast a memory zone.
                strings: Any = doc.vocab.strings
                strings.add(idiom.phrase, allow_transient=False)
                span = Span(doc, start, end, LABEL, span_id=idiom.phrase)
                if (start, end) not in known:
                    group.append(span)
                offsets = tuple(doc[i].idx - span.start_char for i in own or ()) or None
                store_idiom(
                    span, Stored(idiom.idiomaticity, figurative, offsets, idiom.vector)
                )
                if own is None and end - start > 1:
                    unbroken.append(span)
            if self.merge and unbroken:
                merge_spans(doc, unbroken, self._find_head)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        idioms: str | Path | list[str] | None = None,
        vectors: Any = None,
    ) -> None:
        """Add the listed idioms and the gold's, and start from fresh weights.

        vectors: A table of word vectors for the model, in place of the Vocab's.
        """
        if idioms is not None:
            self.add_idioms(Path(idioms) if isinstance(idioms, str) else idioms)
        self._add_gold_idioms(get_examples())
        self._check_has_gold(get_examples())
        self.cfg["trained"] = False
        self._start_model(vectors)

    def add_gradients(self, examples: list[Example], drop: float) -> float | None:
        """Learn from each match that the gold shows to be figurative or literal."""
        self._add_gold_idioms(examples)
        uses, truths = self._judged_uses(examples)
        if not uses:
            return None
        if not is_initialized(self.model):  # spaCy initialises no sourced component
            self._start_model(None)
        set_dropout_rate(self.model, drop)
        ops: Any = self.model.ops
        log_odds, backprop = self.model.begin_update(uses)
        errors = ops.sigmoid(log_odds) - ops.asarray2f(numpy.array([truths], "f").T)
        backprop(errors / len(uses))
        self.cfg["trained"] = True
        return float((errors**2).sum())

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return dict(super().score(examples, spans_key=self.spans_key, **kwargs))

    def _check_has_gold(self, examples: Iterable[Example]) -> None:
        keys: set[str] = set()
        count = 0
        for example in examples:
            if self.spans_key in example.reference.spans:
                return
            keys.update(example.reference.spans)
            count += 1
        if keys or count > 1:  # given no examples, spaCy makes one up
            logger.warning(
                "%s has nothing to learn from: no example has doc.spans[%r]. Their "
                "span groups are %s; put the idioms there, or set spans_key.",
                self.name,
                self.spans_key,
                sorted(keys),
            )

    def _start_model(self, vectors: Any) -> None:
        self.model.attrs["vectors"].fill(
            self.vocab.vectors if vectors is None else vectors
        )
        self.model.initialize()

    def make_idiom(self, phrase: str, idiomaticity: float | None = None) -> Idiom:
        words = self.lexicon.grammar.without_notation(self.split(phrase))
        elements = self.lexicon.grammar.parse(words)
        if len(words) > LONGEST_IDIOM or not any(isinstance(e, Word) for e in elements):
            raise InputError(
                f"found the idiom {excerpt(phrase)}, expected 1 to {LONGEST_IDIOM} "
                "words that are not all slots or articles"
            )
        idiom = self.lexicon.idioms.get(phrase) or Idiom(phrase, words)
        return (
            idiom if idiomaticity is None else idiom._replace(idiomaticity=idiomaticity)
        )

    def _add_gold_idioms(self, examples: Iterable[Example]) -> None:
        """A span with no `id_` adds its own text, unless an idiom matches that."""
        named: dict[str, None] = {}
        unnamed: dict[str, None] = {}
        for example in examples:
            for span in example.reference.spans.get(self.spans_key, ()):
                (named if span.id else unnamed)[span.id_ or span.text.lower()] = None
        if new := [phrase for phrase in named if phrase not in self.lexicon.idioms]:
            self.add_idioms(new)
        matcher = self.lexicon.compiled().matcher
        texts = filter(str.strip, unnamed)
        if new := [t for t in texts if not matcher(Words([self.nlp.make_doc(t)]))]:
            self.add_idioms(new)

    def _judged_uses(self, examples: list[Example]) -> tuple[list[Use], list[bool]]:
        words = Words([example.predicted for example in examples])
        idioms, matcher = self.lexicon.compiled()
        golds = [GoldIdioms(example.reference, self.spans_key) for example in examples]
        matches, judged, truths = matcher(words), [], []
        for match, item in zip(matches, locate(words, matches, idioms), strict=True):
            span = words.docs[item.doc][item.start : item.end]
            place = span.start_char, span.end_char, item.idiom.phrase
            if (truth := golds[item.doc].is_figurative(*place)) is not None:
                judged.append(match)
                truths.append(truth)
        return uses_of(words, judged, idioms), truths

    def _find_head(self, span: Span) -> Token:
        first = span[0]
        if first.pos_ in ("VERB", "AUX") or first.tag_.startswith("V"):
            return first
        return span[self.lexicon.grammar.head([token.lower_ for token in span])]


def find_merger(nlp: Language) -> IdiomMerger | None:
    return next((p for _, p in nlp.components if isinstance(p, IdiomMerger)), None)


@serialize_attr.register(Lexicon)
def _save(_: Lexicon, lexicon: Lexicon, name: str, model: Model[Any, Any]) -> bytes:
    return lexicon.to_bytes()


@deserialize_attr.register(Lexicon)
def _load(lexicon: Lexicon, data: bytes, name: str, model: Model[Any, Any]) -> Lexicon:
    return lexicon.from_bytes(data)
