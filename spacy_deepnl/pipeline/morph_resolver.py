"""deepnl_morph_resolver: marks nicknames with the names that they stand for."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl.corpus.chinese import ChineseTokenizer
from spacy_deepnl.corpus.name_lists import read_names
from spacy_deepnl.corpus.names import fold
from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.morphs.decisions import Decisions
from spacy_deepnl.morphs.discovery import discover
from spacy_deepnl.morphs.explanation import explain
from spacy_deepnl.morphs.index import MorphIndex
from spacy_deepnl.pipeline.annotations import (
    register_extensions,
    store_morphs,
)
from spacy_deepnl.pipeline.component import FORMAT_VERSION, check_version, loading
from spacy_deepnl.pipeline.morph_marker import MorphMarker
lazy from spacy_deepnl.morphs.building import index_corpus

logger = logging.getLogger(__name__)

Row = dict[str, Any]

DISCOVERIES = 100


class MorphResolver(Pipe):
    """A morph is a nickname or coded alias, and has nothing to do with `token.morph`.

    cfg: The listed `morphs` and `candidates`, the `confirmed` target of some morphs,
        and `rejected` targets.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        spans_key: str,
        threshold: float,
        min_context_fit: float = 0.5,
    ) -> None:
        for key, value in (
            ("threshold", threshold),
            ("min_context_fit", min_context_fit),
        ):
            if not 0 <= value <= 1:
                raise ValueError(f"{key} is {value}; use a number from 0 to 1")
        register_extensions()
        self.vocab = nlp.vocab
        self.name = name
        self.spans_key = spans_key
        self.threshold = threshold
        self.min_context_fit = min_context_fit
        self.cfg: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "morphs": [],
            "candidates": None,
            "confirmed": {},
            "rejected": {},
        }
        self._index: MorphIndex | None = None
        self._marker: MorphMarker | None = None
        tokenizer: Any = nlp.tokenizer
        is_ours = isinstance(tokenizer, ChineseTokenizer)
        self._whole_names = tokenizer.names if is_ours else None
        self._refresh()

    @property
    def index(self) -> MorphIndex:
        if self._index is None:
            raise InputError(
                f"the component {self.name!r} has read no corpus; build it with "
                "`deepnl morphs`, or set `corpus` in "
                f"[initialize.components.{self.name}]"
            )
        return self._index

    @index.setter
    def index(self, index: MorphIndex) -> None:
        self._index = index
        self._refresh()

    @property
    def morphs(self) -> list[str]:
        """Those that are looked for in a Doc: the listed and the confirmed."""
        listed = self.cfg["morphs"]
        keys = set(map(self._key, listed))
        return listed + [m for m in self.cfg["confirmed"] if self._key(m) not in keys]

    @property
    def candidates(self) -> list[str]:
        return list(self.index.names)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        corpus: str | list[str] | None = None,
        morphs: str | list[str] | None = None,
        candidates: str | list[str] | None = None,
        ner: str | None = None,
        slot: float | str | list[float | str] | dict[str, float] | None = None,
        encoding: str = "utf-8",
        text_column: str | int | None = None,
        time_column: str | int | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        """Build from the files in `corpus`. Without any, keep what was built before.

        morphs, candidates: A file, or the names themselves.
        settings: Fields of `MorphSettings`.
        """
        if corpus is None or nlp is None:
            self.index = self.index  # which raises if there is none
            return
        self.build(
            [Path(path) for path in ([corpus] if isinstance(corpus, str) else corpus)],
            nlp,
            morphs=morphs,
            candidates=candidates,
            ner=ner,
            slot=slot,
            encoding=encoding,
            text_column=text_column,
            time_column=time_column,
            **(settings or {}),
        )

    def build(
        self,
        corpus: Any,
        nlp: Language,
        *,
        morphs: Any = None,
        candidates: Any = None,
        encoding: str = "utf-8",
        **options: Any,
    ) -> None:
        """Read a corpus with the tokenizer of `nlp`.

        Earlier decisions are kept, and so are lists that are not given anew.
        """
        # Using a saved resolver needs none of the trainers.
        listed = self.cfg["morphs"]
        if morphs is not None:
            listed = read_names(morphs, "morph", encoding)
        if candidates is not None:
            candidates = read_names(candidates, "candidate", encoding)
        elif options.get("ner") is None:
            candidates = self.cfg["candidates"]
        confirmed, rejected = self._decisions.respelled(listed)
        index = index_corpus(
            corpus,
            nlp,
            morphs=[*listed, *confirmed],
            discovers=morphs is None,
            candidates=candidates,
            encoding=encoding,
            **options,
        )
        if morphs is not None and not any(map(index.count, listed)):
            raise InputError(
                f"none of the morphs {excerpt(listed)} occurs in the corpus; "
                "check --morphs, --encoding and --lang"
            )
        self.cfg.update(
            morphs=listed, candidates=candidates, confirmed=confirmed, rejected=rejected
        )
        self.index = index
        for morph in listed:
            try:
                self.index.morph_row(morph)
            except InputError as error:
                logger.warning("Not ranked: %s.", error)

    def rank(self, morph: str, k: int = 10) -> list[tuple[str, float]]:
        """Up to `k` targets, the best first, each with its confidence or, for the
        method "autoencoder", its cosine. Raises InputError if `morph` is too rare."""
        return self._rank(morph, k, by_cosine=self.index.method == "autoencoder")

    def resolve(self, morph: str) -> tuple[str, float] | None:
        """The target and its confidence, or None to abstain."""
        for target, confidence in self._rank(morph, 1):
            if confidence >= self.threshold:
                return target, confidence
        return None

    def explain(self, morph: str, target: str) -> dict[str, Any]:
        """The evidence, as the tables `signals`, `shared_terms` and `timelines`."""
        row, column = self.index.morph_row(morph), self._column(target)
        if column is None:
            raise InputError(
                f"{excerpt(target)} is not a candidate; take one of `pipe.candidates`"
            )
        return {"morph": morph, "target": target, **explain(self.index, row, column)}

    def confirm(self, morph: str, target: str) -> None:
        """Make `target` the answer for `morph`. The corpus need not have either."""
        self._decisions.confirm(self._spelling(morph), self._spelling(target))
        self._refresh()

    def reject(self, morph: str, target: str) -> None:
        """Never give `target` for `morph`. This undoes `confirm`."""
        self._decisions.reject(self._spelling(morph), self._spelling(target))
        self._refresh()

    def undo(self, morph: str, target: str) -> None:
        """Leave a confirmed or rejected `target` to the ranking again."""
        self._decisions.undo(self._spelling(morph), self._spelling(target))
        self._refresh()

    def decisions(self, morph: str) -> tuple[str | None, list[str]]:
        """The confirmed target, if any, and the rejected ones."""
        morph = self._spelling(morph)
        return self._decisions.target(morph), self._decisions.rejected(morph)

    def table(self) -> list[Row]:
        """A row for each of `morphs`, with its best target and its `status`."""
        rows = []
        for morph in self.morphs:
            try:
                best = self._rank(morph, 1)
            except InputError:
                rows.append(self._row(morph, None, None, "too rare"))
                continue
            target, confidence = best[0] if best else (None, None)
            status = "accepted" if self.resolve(morph) else "unsure"
            if self._decisions.target(morph) is not None:
                status = "confirmed"
            rows.append(self._row(morph, target, confidence, status))
        return rows

    def discover(self, k: int = DISCOVERIES) -> list[Row]:
        """Likely morphs that are not among `morphs`, the likeliest first.

        None of them is marked in a Doc until it is confirmed.
        """
        index = self.index
        known = set(map(index.find, self.morphs))
        rows: list[Row] = []
        for row, column, confidence in discover(index):
            morph, target = index.words[row], index.names[column]
            if row not in known and fold(target) not in self._decisions.barred(morph):
                rows.append(self._row(morph, target, confidence, "proposed"))
        return rows[: max(k, 0)]

    def __call__(self, doc: Doc) -> Doc:
        marker = self._marker
        if marker is None or marker.threshold != self.threshold:
            marker = self._marker = MorphMarker(
                self.index, self.table(), self.threshold
            )
        marks = marker.mark(doc, self.min_context_fit)
        store_morphs(doc, self.spans_key, [(m.span, m.confidence) for m in marks])
        doc.spans[self.spans_key].attrs["context_fits"] = [m.context_fit for m in marks]
        return doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._parts(exclude))

    def from_bytes(
        self, bytes_data: bytes, *, exclude: Iterable[str] = ()
    ) -> MorphResolver:
        with loading(self.name):
            self._load(srsly.msgpack_loads(bytes_data).__getitem__, exclude)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, data in self._parts(exclude).items():
            Path(path, name).write_bytes(data)

    def from_disk(
        self, path: str | Path, *, exclude: Iterable[str] = ()
    ) -> MorphResolver:
        with loading(self.name, path):
            self._load(lambda name: Path(path, name).read_bytes(), exclude, path)
        return self

    def _parts(self, exclude: Iterable[str]) -> dict[str, bytes]:
        parts = {
            "cfg": srsly.json_dumps(self.cfg, indent=2).encode(),
            "index": srsly.msgpack_dumps(self._index and self._index.to_dict()),
        }
        return {name: parts[name] for name in parts if name not in set(exclude)}

    def _load(
        self,
        read: Callable[[str], bytes],
        exclude: Iterable[str],
        path: str | Path | None = None,
    ) -> None:
        if "cfg" not in exclude:
            cfg = srsly.json_loads(read("cfg"))
            check_version(self.name, cfg["format_version"], path)
            cfg.setdefault("candidates", None)
            self.cfg = {key: cfg[key] for key in self.cfg}
        if "index" not in exclude:
            data = srsly.msgpack_loads(read("index"))
            self._index = data and MorphIndex.from_dict(data)
        self._refresh()

    def _refresh(self) -> None:
        self._marker = None
        self._decisions = Decisions(
            self.cfg["confirmed"], self.cfg["rejected"], self._key
        )
        if self._whole_names is not None and self._index is not None:
            # Name-like terms are the segmenter's own words already.
            named = [] if self._index.candidate_source == "terms" else self.candidates
            self._whole_names.set(self.name, [*self.morphs, *named])

    def _rank(
        self, morph: str, k: int, *, by_cosine: bool = False
    ) -> list[tuple[str, float]]:
        index, morph = self.index, self._spelling(morph)
        barred = [*self._decisions.barred(morph)]
        first = []
        if (confirmed := self._decisions.target(morph)) is not None:
            first, barred = [(confirmed, 1.0)], [*barred, fold(confirmed)]
            if index.count(morph) < index.min_count:
                return first[: max(k, 0)]
        row = index.morph_row(morph)
        columns = [c for name in barred for c in index.folded_columns.get(name, ())]
        ranked = index.rank(row, k, columns)
        if by_cosine:
            cosines = index.signals(row)[-1].clip(-1, 1)
            ranked = [(column, cosines.item(column)) for column, _ in ranked]
        elif first:
            ranked = [(column, 0.0) for column, _ in ranked]
        others = [(index.names[column], score) for column, score in ranked]
        return (first + others)[: max(k, 0)]

    def _key(self, morph: str) -> int | str:
        """What all spellings of one term share, however a decision was typed."""
        row = None if self._index is None else self._index.find(morph)
        return fold(morph) if row is None else row

    def _spelling(self, name: str) -> str:
        """A name as the corpus writes it."""
        if not (isinstance(name, str) and name.strip()):
            raise InputError(f"found {excerpt(name)}, expected a name")
        name = " ".join(name.split())
        row = self.index.find(name)
        term = name if row is None else self.index.words[row]
        # A capital may be what makes a name of a word.
        return name if term.islower() and term not in self.cfg["morphs"] else term

    def _column(self, target: str) -> int | None:
        return self.index.columns.get(self.index.find(target))

    def _row(
        self, morph: str, target: str | None, confidence: float | None, status: str
    ) -> Row:
        return {
            "morph": morph,
            "count": self.index.count(morph),
            "target": target,
            "confidence": confidence and round(confidence, 4),
            "status": status,
        }
