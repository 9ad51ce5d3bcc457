"""`deepnl_senses`: each token's vector in its context, and its sense."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.models.contexts import Floats, Tokens
from spacy_deepnl.models.senses import DocSenses, Holder, SenseTables, build_sense_model
from spacy_deepnl.pipeline.component import StaticComponent
from spacy_deepnl.pipeline.sense_annotations import (
    register_sense_extensions,
    store_senses,
)
lazy from spacy_deepnl.corpus.records import is_missing
lazy from spacy_deepnl.corpus.sources import iter_items
lazy from spacy_deepnl.corpus.tokens import TokenCorpus
lazy from spacy_deepnl.corpus.uses import find_uses, is_form_of
lazy from spacy_deepnl.vectors.descriptions import Describer
lazy from spacy_deepnl.vectors.epochs import Report
lazy from spacy_deepnl.vectors.induction import induce_senses
lazy from spacy_deepnl.vectors.senses import Plan, learn_encoder, make_plan
lazy from spacy_deepnl.vectors.teaching import fit_senses

logger = logging.getLogger(__name__)


def _ignore(done: int, total: int, loss: float | None = None) -> None:
    pass


class SenseTagger(StaticComponent):
    """It learns from plain text."""

    def __init__(
        self, nlp: Language, name: str, *, context_share: float, threads: int
    ) -> None:
        if not 0 < context_share <= 1:
            raise ValueError(f"context_share is {context_share}; use over 0, up to 1")
        super().__init__(
            nlp.vocab, build_sense_model(), name, threads=threads, scorer=None
        )
        self.nlp = nlp  # for its tokenizer, which may yet be replaced
        self.context_share = context_share
        self.cfg.update(keep_case=False, taught=[], forms={})
        self._describer: Describer | None = None
        register_sense_extensions()

    @property
    def tables(self) -> SenseTables:
        if (tables := self.model.attrs["holder"].tables) is None:
            raise ValueError(
                f"The component {self.name!r} is not trained. Run `deepnl vectors "
                "CORPUS --method senses -o DIR`, and then load DIR or use "
                'nlp.add_pipe("senses", source=spacy.load(DIR)).'
            )
        return tables

    @property
    def words(self) -> list[str]:
        """Those that have senses, from the most frequent."""
        return list(self.tables.inventory.words)

    def word_vectors(self) -> Vectors | None:
        """Those of the content words that describe senses; None before training."""
        if self.model.attrs["holder"].tables is None:
            return None
        words = self.tables.inventory.glossary
        table = self.tables.encoder.word_vectors(words)
        return Vectors(strings=StringStore(words), data=table, keys=words)

    def predict(self, docs: Iterable[Doc]) -> list[DocSenses]:
        return self.tables.predict(list(docs), self.context_share, self.threads)

    def set_annotations(self, docs: Sequence[Doc], found: list[DocSenses]) -> None:
        register_sense_extensions()
        for doc, senses in zip(docs, found, strict=True):
            store_senses(doc, senses)

    def senses(self, word: str, k: int = 8) -> list[dict[str, Any]]:
        """Each `sense` of a word, its `share` of uses and its `k` nearest `words`."""
        if k < 1:
            raise InputError(f"found k {k}, expected 1 or more")
        found = self.tables.inventory.senses_of(word)
        describer = self._describer = self._describer or Describer(self.tables)
        return [
            {"sense": name, "share": share, "words": describer.describe(word, way, k)}
            for name, share, way in zip(
                found.names, found.shares.tolist(), found.directions, strict=True
            )
        ]

    def add_senses(
        self, word: str, senses: Mapping[str, Iterable[str | Doc | Span | Token]]
    ) -> None:
        """Learn a word's senses from examples, in place of those that it had.

        senses: For each sense's name, texts, Docs or Spans that use the word in it. To
            pick one use, or another form of the word, put it in <b></b> or give its
            Token. Such a form gets the senses too, unless it was taught its own.
        """
        tables = self.tables
        if (
            not isinstance(word, str)
            or word.isspace()
            or len(self.nlp.make_doc(word)) != 1
        ):
            raise InputError(
                f"found the word {excerpt(word)}, expected one token; teach the part "
                "that is ambiguous"
            )
        if not isinstance(senses, Mapping) or len(senses) < 2:
            raise InputError(
                f"found {excerpt(senses)} for {word!r}, expected two senses or more, "
                "as in {'money': [sentences], 'river': [sentences]}"
            )
        contexts, spellings = {}, set[str]()
        for name, examples in senses.items():
            contexts[name], used = self._read_examples(word, name, examples)
            spellings |= used
        word = self._key(word)
        forms = {
            text
            for text in (*map(self._key, spellings), *self.cfg["forms"].get(word, ()))
            if text.lower() != word.lower() and is_form_of(text, word)
        }.difference(self.cfg["taught"])
        inventory, fitted = tables.inventory, fit_senses(contexts)
        for text in (word, *sorted(forms)):
            inventory = inventory.with_senses(text, fitted)
        self.model.attrs["holder"] = Holder(SenseTables(tables.encoder, inventory))
        self.cfg["taught"] = sorted({*self.cfg["taught"], word})
        self.cfg["forms"] = {**self.cfg["forms"], word: sorted(forms)}

    def _read_examples(
        self, word: str, name: str, examples: Iterable[Any]
    ) -> tuple[Floats, set[str]]:
        """The context of each use, and the ways in which the word was written."""
        place = f"{word!r}, sense {name!r}"
        if not (isinstance(name, str) and name.strip()):
            raise InputError("expected a string as the sense's name", place)
        if isinstance(examples, str | Doc | Span) or not isinstance(examples, Iterable):
            raise InputError("expected a list of sentences; put it in [ ]", place)
        encoder, contexts, blanks, doc = self.tables.encoder, [], 0, None
        spellings: set[str] = set()
        for number, example in enumerate(examples, 1):
            if is_missing(example) or (
                isinstance(example, str) and not example.strip()
            ):
                blanks += 1
                continue
            try:
                uses = find_uses(example, word, self.nlp.make_doc)
            except InputError as error:
                raise InputError(error.message, f"{place}, example {number}") from None
            if uses[0].doc is not doc:  # many Tokens may come from one long Doc
                doc = uses[0].doc
                vectors = encoder.encode(Tokens.read([doc]), 1)
            contexts.append(vectors[[use.i for use in uses], encoder.dim :])
            spellings.update(use.text for use in uses)
        if blanks:
            logger.warning("Skipped %d blank examples of %s.", blanks, place)
        if not any(context.any() for context in contexts):
            raise InputError(
                "no example has a known word beside this one; add sentences in the "
                "language of the vectors",
                place,
            )
        return np.concatenate(contexts), spellings

    def learn(
        self, corpus: TokenCorpus, plan: Plan, report: Report = _ignore
    ) -> list[float]:
        """Train the vectors and induce the senses. Returns each epoch's mean loss."""
        encoder, losses = learn_encoder(corpus, plan, report)
        stop_words = self.nlp.Defaults.stop_words
        inventory = induce_senses(corpus, encoder, plan, stop_words, report)
        if not inventory.words:
            logger.warning(
                "No content word occurs %d times, so none has senses yet. "
                "Lower --sense-min-count, or give more text.",
                plan.sense_min_count,
            )
        self.model.attrs["holder"] = Holder(SenseTables(encoder, inventory))
        self.cfg.update(keep_case=plan.settings.keep_case, taught=[], forms={})
        self._describer = None
        return losses

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: str | Path | list[str] | None = None,
        options: dict[str, Any] | None = None,
        examples: dict[str, dict[str, list[str]]] | None = None,
    ) -> None:
        """A trained component stays as it is, unless `corpus` and `examples` renew it.

        corpus: Paths; by default, the texts of the training examples.
        options: Those of `train_vectors` that senses take; None is the default.
        examples: For each word, what `add_senses` takes.
        """
        lessons = examples or {}
        is_trained = self.model.attrs["holder"].tables is not None
        would_lose = set(self.cfg["taught"]).difference(map(self._key, lessons))
        if not is_trained or (corpus is not None and not would_lose):
            self._learn_from(get_examples, corpus, options or {})
        else:
            logger.warning(
                "Kept the vectors and senses of %r. To learn them anew, replace the "
                "component.",
                self.name,
            )
        for word, senses in lessons.items():
            if self._key(word) not in self.cfg["taught"]:
                self.add_senses(word, senses)

    def _learn_from(
        self,
        get_examples: Callable[[], Iterable[Example]],
        corpus: str | Path | list[str] | None,
        options: dict[str, Any],
    ) -> None:
        training = self.nlp.config.interpolate()["training"]
        given = {k: v for k, v in options.items() if v is not None}
        plan = make_plan(**{"seed": training["seed"] or 0, **given})
        if corpus is not None:
            paths = [Path(path) for path in iter_items(corpus)]
            self.learn(plan.read(paths, self.nlp), plan)
            return
        unset = f"[initialize.components.{self.name}] names no corpus"
        if training["max_epochs"] == -1:
            raise InputError(
                f"{unset}, and max_epochs = -1 gives it only 100 texts; name one"
            )
        try:
            texts = (example.predicted for example in get_examples())
            self.learn(plan.read(texts, self.nlp), plan)
        except InputError as error:
            raise InputError(
                f"{unset}, and the training texts will not do: {error}"
            ) from None

    def _key(self, word: str) -> str:
        return word if self.cfg["keep_case"] else word.lower()

    def after_loading(self) -> None:
        self._describer = None
