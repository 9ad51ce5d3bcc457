"""Telling which kind of test each of `evaluate`'s files and objects is."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_deepnl.corpus.cells import SAMPLE_LINES
from spacy_deepnl.corpus.classes import plain_label, sentiment_name
from spacy_deepnl.corpus.columns import has_header
from spacy_deepnl.corpus.jsonl import is_jsonl, read_jsonl
from spacy_deepnl.corpus.labelled import LabelledReader
from spacy_deepnl.corpus.labels import TASK_ATTRS
from spacy_deepnl.corpus.name_lists import has_pair_header, names_pair
from spacy_deepnl.corpus.sentences import read_blocks
from spacy_deepnl.corpus.sources import format_suffix, iter_items, list_files, peek
from spacy_deepnl.corpus.uses import is_sense_test
from spacy_deepnl.corpus.word_tests import has_word_test
from spacy_deepnl.files import InputError, read_lines
from spacy_deepnl.workflows.labelled import parse_class_map, trained_labels
from spacy_deepnl.workflows.labels import LabelMap
from spacy_deepnl.workflows.sentiment import SENTIMENT, sentiment_pipes
from spacy_deepnl.workflows.tasks import TASKS

MORPHS, SENSES, WORDS, GOLD = "morphs", "senses", "words", "gold"

_SPECIALISTS = {
    frozenset(["deepnl_morph_resolver"]): MORPHS,
    frozenset(["deepnl_senses"]): SENSES,
}


def list_items(test: Any) -> Iterator[Any]:
    """Each object, and a Path for each file."""
    for item in iter_items(test):
        yield from list_files(item) if isinstance(item, str | os.PathLike) else [item]


def _run_key(item: Any) -> object:
    """Each file stands alone; of a run of like objects, the first decides."""
    return item if isinstance(item, Path) else type(item)


@dataclass
class Sorter:
    """Goes by an item's content or, failing that, by what the pipeline can do.

    load: Gives the pipeline, and is not called for word tests.
    reading: encoding, text_column and label_column.
    """

    load: Callable[[], Language]
    labels: LabelMap
    reading: Mapping[str, Any]

    def sort(self, test: Any, *, annotated_only: bool = False) -> dict[str, list[Any]]:
        """The items of each kind. A Doc may be of both SENTIMENT and GOLD.

        annotated_only: Choose between just those two.
        """
        kinds: dict[str, list[Any]] = defaultdict(list)
        for _, run in groupby(list_items(test), _run_key):
            items = list(run)
            if not annotated_only and (
                kind := self._by_content(items[0]) or self._only_kind
            ):
                kinds[kind] += items
                continue
            for item in items:
                for kind in self._annotated_kinds(item):
                    kinds[kind].append(item)
        return kinds

    def _by_content(self, item: Any) -> str | None:
        if isinstance(item, tuple | list):
            are_words = all(isinstance(part, str) for part in item)
            return WORDS if len(item) > 2 else MORPHS if are_words else None
        if isinstance(item, Mapping):
            return MORPHS if names_pair(item) else self._senses_or_none(item)
        if not (head := self._head(item)):
            return None
        first_line, lines = peek(iter(head))
        if is_jsonl(item, first_line):
            with suppress(InputError):  # which the file's own reader reports
                for _, record in read_jsonl(lines, item):
                    return self._by_content(record)
            return self._senses_or_none(item)
        if has_pair_header(head):
            return MORPHS
        return self._senses_or_none(item) or (WORDS if has_word_test(head) else None)

    def _head(self, item: Any) -> list[tuple[int, str]]:
        """A file's first lines. A pipe can be read only once, so it gives none."""
        is_file = isinstance(item, Path) and item.is_file()
        if not is_file or format_suffix(item) in (".spacy", ".conllu"):
            return []
        lines: Any = read_lines(item, self.reading.get("encoding", "utf-8"))
        with closing(lines):
            return list(islice(lines, SAMPLE_LINES))

    def _senses_or_none(self, item: Any) -> str | None:
        is_test = is_sense_test(item, self.reading.get("encoding", "utf-8"))
        return SENSES if is_test and "deepnl_senses" in self._factories else None

    @cached_property
    def _factories(self) -> set[str]:
        nlp = self.load()
        return {nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}

    @property
    def _only_kind(self) -> str | None:
        return _SPECIALISTS.get(frozenset(self._factories))

    @cached_property
    def _sentiment_pipes(self) -> list[Any]:
        return sentiment_pipes(self.load())

    @cached_property
    def _labels_tokens(self) -> bool:
        nlp = self.load()
        components = [nlp.config["components"][name] for name in nlp.pipe_names]
        tasks = (task for task in TASKS.values() if task.name != SENTIMENT)
        return any(any(map(task.is_done_by, components)) for task in tasks)

    @cached_property
    def _classes(self) -> set[str]:
        known = {"-1", "0", "1"}.union(*map(trained_labels, self._sentiment_pipes))
        if not isinstance(given := parse_class_map(self.labels), str):
            known |= {plain_label(k) for k, v in given.items() if sentiment_name(v)}
        return known

    def _annotated_kinds(self, item: Any) -> list[str]:
        """By its first label, if the pipeline could score either."""
        if not self._sentiment_pipes:
            return [GOLD]
        if not self._labels_tokens:
            return [SENTIMENT]
        if isinstance(item, Path) and format_suffix(item) == ".csv":
            blocks = list(read_blocks(iter(self._head(item))))
            return [GOLD if has_header(blocks) else SENTIMENT]
        if isinstance(item, Path) and not item.is_file():
            return [GOLD]
        prefix = self._sentiment_pipes[0].prefix
        with suppress(InputError):
            reader = LabelledReader(**self.reading, prefix=prefix, quiet=True)
            _, label, _, doc = next(reader.read([item]))
            if (
                (isinstance(item, Mapping) and "cats" not in item)
                or sentiment_name(label)
                or label in self._classes
            ):
                is_both = doc and any(map(doc.has_annotation, TASK_ATTRS.values()))
                return [SENTIMENT, GOLD] if is_both else [SENTIMENT]
        return [GOLD]
