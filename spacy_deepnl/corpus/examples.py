"""Training examples, and the reader that gives `spacy train` every gold format."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import logger

from spacy_deepnl.corpus.gold import GoldReport, read_gold
from spacy_deepnl.files import InputError


def make_example(reference: Doc, nlp: Language, *, gold_tokens: bool = True) -> Example:
    """Pair a gold Doc with a bare one: the same tokens, or else the tokenizer's."""
    if not gold_tokens:
        return Example(nlp.make_doc(reference.text), reference)
    words, spaces = reference.to_array(["ORTH", "SPACY"]).T.tolist()
    if reference.vocab is not nlp.vocab:
        words = [token.text for token in reference]
    return Example(Doc(nlp.vocab, words=words, spaces=spaces), reference)


def create_corpus(
    path: str | Path | list[str | Path] | None,
    task: str | None,
    documents: bool = False,
    gold_tokens: bool = True,
    encoding: str = "utf-8",
    text_column: int | str | None = None,
    label_column: int | str | None = None,
) -> Callable[[Language], Iterable[Example]]:
    """The reader `spacy_deepnl.Corpus.v1`. See `read_gold` for the settings."""
    return _Corpus(
        path,
        gold_tokens,
        task=task,
        documents=documents,
        encoding=encoding,
        text_column=text_column,
        label_column=label_column,
    )


class _Corpus:
    """Parses its files once: spaCy calls it at every epoch and every evaluation."""

    def __init__(self, path: Any, gold_tokens: bool, **options: Any) -> None:
        self.path = path
        self.gold_tokens = gold_tokens
        self.options = options
        self._references: list[Doc] = []

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError(
                "the corpus has no path; give --paths.train and --paths.dev, "
                "or set them in the config's [paths]"
            )
        if not self._references or self._references[0].vocab is not nlp.vocab:
            report = GoldReport()
            docs = read_gold(self.path, nlp, report=report, **self.options)
            self._references = [doc for doc in docs if len(doc)]
            for warning in report.warnings():
                logger.warning(warning)
        return (
            make_example(reference, nlp, gold_tokens=self.gold_tokens)
            for reference in self._references
        )

    def __getstate__(self) -> dict[str, Any]:
        # Docs would drag their whole vocabulary along, and are of no use to another.
        return {**self.__dict__, "_references": []}
