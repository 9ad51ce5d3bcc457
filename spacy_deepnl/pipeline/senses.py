"""`deepnl_senses`: each token's vector in its context, and its sense."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_deepnl.corpus.records import is_missing
from spacy_deepnl.corpus.sources import iter_items
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.corpus.uses import find_uses
from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.models.contexts import Floats, Tokens
from spacy_deepnl.models.senses import DocSenses, Holder, SenseTables, build_sense_model
from spacy_deepnl.pipeline.component import Component
from spacy_deepnl.pipeline.sense_annotations import (
    register_sense_extensions,
    store_senses,
)
from spacy_deepnl.vectors.descriptions import Describer
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.induction import induce_senses
from spacy_deepnl.vectors.senses import Plan, learn_encoder, make_plan
from spacy_deepnl.vectors.teaching import fit_senses

logger = logging.getLogger(__name__)


def _ignore(done: int, total: int, loss: float | None = None) -> None:
    pass


class SenseTagger(Component):
    """It learns from plain text when it is initialised, and takes no training steps."""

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
        self.cfg.update(keep_case=False, taught=[])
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

    def predict(self, docs: Iterable[Doc]) -> list[DocSenses]:
        return self.tables.predict(list(docs), self.context_share, self.threads)

    def set_annotations(self, docs: Sequence[Doc], found: list[DocSenses]) -> None:
        register_sense_extensions()
        for doc, senses in zip(docs, found, strict=True):
            store_senses(doc, *senses)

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
        self, word: str, senses: Mapping[str, Iterable[str | Doc | Token]]
    ) -> None:
        """Learn a word's senses from examples, in place of those that it had.

        senses: For each sense's name, texts or Docs that use the word in it. To pick
            one use, or another form of the word, put it in <b></b> or give its Token.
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
        contexts = {name: self._contexts(word, name, senses[name]) for name in senses}
        word = word if self.cfg["keep_case"] else word.lower()
        inventory = tables.inventory.with_senses(word, fit_senses(contexts))
        self.model.attrs["holder"] = Holder(SenseTables(tables.encoder, inventory))
        self.cfg["taught"] = sorted({*self.cfg["taught"], word})

    def _contexts(self, word: str, name: str, examples: Iterable[Any]) -> Floats:
        place = f"{word!r}, sense {name!r}"
        if not (isinstance(name, str) and name.strip()):
            raise InputError("expected a string as the sense's name", place)
        if isinstance(examples, str | Doc) or not isinstance(examples, Iterable):
            raise InputError("expected a list of sentences; put it in [ ]", place)
        encoder, contexts, blanks, doc = self.tables.encoder, [], 0, None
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
        if blanks:
            logger.warning("Skipped %d blank examples of %s.", blanks, place)
        if not any(context.any() for context in contexts):
            raise InputError(
                "no example has a known word beside this one; add sentences in the "
                "language of the vectors",
                place,
            )
        return np.concatenate(contexts)

    def learn(
        self, corpus: TokenCorpus, plan: Plan, report: Report = _ignore
    ) -> list[float]:
        """Train the vectors and induce the senses. Returns each epoch's mean loss."""
        encoder, losses = learn_encoder(corpus, plan, report)
        stop_words = self.nlp.Defaults.stop_words
        inventory = induce_senses(corpus, encoder, plan, stop_words, report)
        if not inventory.words:
            logger.warning(
                "No word but stop words occurs %d times, so none has senses yet. "
                "Lower --sense-min-count, or give more text.",
                plan.sense_min_count,
            )
        self.model.attrs["holder"] = Holder(SenseTables(encoder, inventory))
        self.cfg.update(keep_case=plan.settings.keep_case, taught=[])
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
        """corpus: Paths; by default, the texts of the training examples.
        options: Those of `train_vectors` that senses take; None is the default.
        examples: For each word, what `add_senses` takes.
        """
        seed = self.nlp.config.interpolate()["training"]["seed"] or 0
        given = {k: v for k, v in (options or {}).items() if v is not None}
        plan = make_plan(**{"seed": seed, **given})
        source: Iterable[Any] = (example.predicted for example in get_examples())
        if corpus is not None:
            source = [Path(path) for path in iter_items(corpus)]
        self.learn(plan.read(source, self.nlp), plan)
        for word, senses in (examples or {}).items():
            self.add_senses(word, senses)

    def after_loading(self) -> None:
        self._describer = None

    @property
    def is_trainable(self) -> bool:
        return False

    def update(
        self,
        examples: Iterable[Example],
        *,
        losses: dict[str, float] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        return {} if losses is None else losses
