"""Texts that have one label each, from tables, JSON Lines, `.spacy` or objects."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_deepnl.corpus.classes import (
    NEGATIVE,
    POSITIVE,
    LabelCensus,
    plain_label,
    sentiment_name,
)
from spacy_deepnl.corpus.docbin import read_docbin
from spacy_deepnl.corpus.passages import Passage, PassageReader
from spacy_deepnl.corpus.records import (
    find_field,
    is_missing,
    make_record,
    read_rows,
    require_field,
    whole_characters,
)
from spacy_deepnl.corpus.sources import (
    IN_MEMORY,
    Lines,
    format_suffix,
    iter_items,
    list_files,
    peek,
)
from spacy_deepnl.files import InputError, StrPath, excerpt, read_lines

logger = logging.getLogger(__name__)

# In the `user_data` of gold Docs that training may calibrate on.
DEV_MARK = "spacy_deepnl.dev"

_OPPOSITE = {POSITIVE: NEGATIVE, NEGATIVE: POSITIVE}
_BLANK_ROW = re.compile(r'[\s,;|"]*')


class Labelled(NamedTuple):
    text: str
    label: str
    path: StrPath
    doc: Doc | None = None  # if the text came with its tokens


@dataclass
class LabelledReader:
    """Rows with no text or no label are skipped, and their number is logged.

    prefix: Of the keys in `doc.cats` that hold the label.
    """

    encoding: str = "utf-8"
    text_column: str | int | None = None
    label_column: str | int | None = None
    prefix: str = ""
    quiet: bool = False
    census: LabelCensus = field(default_factory=LabelCensus)
    _blank: int = 0
    _unlabelled: Counter[StrPath] = field(default_factory=Counter)

    def read(self, source: Any) -> Iterator[Labelled]:
        """source: Paths, a DataFrame, or an iterable of dicts, Docs or Examples."""
        place: StrPath | None = None
        before = self.census.counts.total()
        for position, item in enumerate(iter_items(source), 1):
            if isinstance(item, str | os.PathLike):
                for path in list_files(item):
                    place = place or path
                    yield from self._read_file(path)
            else:
                yield from self._read_item(item, IN_MEMORY, position)
        if not self.quiet:
            self._log_skipped()
        if self.census.counts.total() == before:
            raise InputError(
                "found no text that has a label; check the data, --text-column and "
                "--label-column",
                place or IN_MEMORY,
                1,
            )

    def passages(self, source: Any) -> Iterator[Passage]:
        """The same for a `TokenCorpus`, whose labels are then the census's."""
        reader = PassageReader()
        for text, label, path, doc in self.read(source):
            for passage in reader.read([text if doc is None else doc]):
                yield Passage(passage.content, path, passage.is_last, label)

    def _read_file(self, path: Path) -> Iterator[Labelled]:
        if format_suffix(path) == ".spacy":
            for position, doc in enumerate(read_docbin(path, Vocab()), 1):
                yield from self._read_item(doc, path, position)
            return
        blank: set[int] = set()
        first_line, lines = peek(_noting_blank(read_lines(path, self.encoding), blank))
        rows = read_rows(first_line, lines, path, self.text_column)
        if rows is None and first_line:
            raise InputError(
                f"found {excerpt(first_line)}, expected a header such as text,label "
                "or JSON Lines; or give --text-column and --label-column",
                path,
                1,
            )
        for line, fields in rows or ():
            if blank:  # one inside a quoted field is not a row
                breaks = sum(str(value).count("\n") for value in fields.values())
                is_json = first_line.lstrip().startswith("{")
                blank.difference_update(range(line, line + 1 + breaks * (not is_json)))
            yield from self._read_item(fields, path, line)
        self._blank += len(blank)

    def _read_item(self, item: Any, path: StrPath, line: int) -> Iterator[Labelled]:
        item = item.reference if isinstance(item, Example) else item
        if isinstance(item, Doc):
            text, doc = item.text, item
            label = top_label(item.cats, self.prefix, path, line)
        elif isinstance(item, Mapping):
            text, doc = make_record(item, self.text_column, path, line).text, None
            label = self._label_of(item, path, line) if text.strip() else None
        else:
            raise InputError(
                f"found {excerpt(item)}, expected a path, a Doc with cats, or a dict "
                "such as {'text': 'Lovely', 'label': 'positive'}",
                path,
                line,
            )
        if not text.strip():
            self._blank += 1
        elif label is None or not (label := plain_label(whole_characters(label))):
            self._unlabelled[path] += 1
        else:
            self.census.add(label, path, line)
            yield Labelled(text, label, path, doc)

    def _label_of(
        self, fields: Mapping[str, Any], path: StrPath, line: int
    ) -> str | None:
        column = "label" if self.label_column is None else self.label_column
        if self.label_column is None and find_field(fields, column) is None:
            column = "cats" if isinstance(fields.get("cats"), Mapping) else column
        label = fields[require_field(fields, column, "--label-column", path, line)]
        # Prodigy's verdict on the label
        if fields.get("answer") in ("reject", "ignore") and "_task_hash" in fields:
            return None
        if isinstance(label, Mapping) and all(
            isinstance(k, str) and isinstance(v, Real) for k, v in label.items()
        ):
            return top_label(label, self.prefix, path, line)
        if isinstance(label, list | tuple) and len(label) < 2:  # as doccano writes it
            label = label[0] if label else None
        if isinstance(label, Iterable) and not isinstance(label, str):
            raise InputError(
                f"found {excerpt(label)}, expected one label for the whole text; "
                "name its field with --label-column",
                path,
                line,
            )
        return None if is_missing(label) else str(label)

    def _log_skipped(self) -> None:
        if self._blank:
            logger.warning("Blank rows skipped: %d.", self._blank)
        for path, count in self._unlabelled.items():
            logger.warning("%s: texts with no label skipped: %d.", path, count)
        self._blank, self._unlabelled = 0, Counter()


def own_cats(cats: Mapping[str, float], prefix: str) -> dict[str, float]:
    """The scores under a prefix, by class. Of two spellings, the class's own counts."""
    named = {k[len(prefix) :]: v for k, v in cats.items() if k.startswith(prefix)}
    folded = ((sentiment_name(name) or name, value) for name, value in named.items())
    return {name: float(named.get(name, value)) for name, value in folded}


def top_label(
    cats: Mapping[str, float], prefix: str, path: StrPath, line: int
) -> str | None:
    """A sentiment if one holds, so that a Doc may have topics too."""
    scores = own_cats(cats, prefix) or own_cats(cats, "")
    if len(scores) == 1 and (key := next(iter(scores))) in _OPPOSITE:  # a yes or no
        scores[_OPPOSITE[key]] = 1 - scores[key]
    true = [name for name, value in scores.items() if value > 0]
    candidates = [name for name in true if sentiment_name(name)] or true
    highest = max((scores[name] for name in candidates), default=None)
    best = [name for name in candidates if scores[name] == highest]
    if len(best) > 1:
        raise InputError(
            f"found a tie between {excerpt(best)} in cats, expected one class for the "
            "whole text; give one a higher score, or remove the text",
            path,
            line,
        )
    return best[0] if best else None


def _noting_blank(lines: Lines, blank: set[int]) -> Lines:
    for number, line in lines:
        if _BLANK_ROW.fullmatch(line):
            blank.add(number)
        yield number, line
