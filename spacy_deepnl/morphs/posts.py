"""Reading a corpus for its morphs: terms, candidates and times."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language

from spacy_deepnl.corpus.names import NameFinder, keep_whole
from spacy_deepnl.corpus.passages import Passage
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError, excerpt
from spacy_deepnl.morphs.candidates import counting_entities, name_like_rows
from spacy_deepnl.morphs.chinese import count_familiar_forms
from spacy_deepnl.morphs.dates import PostReader
from spacy_deepnl.morphs.lexicon import (
    Lexicon,
    count_led_names,
    count_name_runs,
    make_lexicon,
    names_among,
)
from spacy_deepnl.morphs.times import Ints, Times
from spacy_deepnl.workers import Workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Posts:
    """candidates: Their rows among the lexicon's terms.
    candidate_source: "list", "entities" or "terms".
    name_runs: How often each run of capitalised names occurs.
    times: By post, in days if they `are_dates`.
    """

    corpus: TokenCorpus
    lexicon: Lexicon
    candidates: Ints
    candidate_source: str
    name_runs: Counter[str]
    times: Times
    are_dates: bool

    def slots(self, slots: dict[Path | None, float], default: float) -> NDArray[Any]:
        """Each post's time slot: that of its file or, failing that, of a folder."""
        files = [Path(name or "") for name in self.corpus.label_names]
        places = [[file, *file.parents, None] for file in files]
        for place in slots:
            if not any(place in chain for chain in places):
                raise InputError(
                    "--slot names this file, which is not in the corpus", place
                )
        by_file = [
            next((slots[p] for p in chain if p in slots), default) for chain in places
        ]
        return np.array(by_file)[self.corpus.labels.read()]


def read_posts(
    source: Any,
    nlp: Language,
    *,
    morphs: Sequence[str] = (),
    discovers: bool = False,
    candidates: Sequence[str] | None = None,
    ner: Language | None = None,
    min_count: int = 5,
    by_file: bool = False,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    time_column: str | int | None = None,
    report: Callable[[int], Any] = lambda tokens: None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Posts:
    """discovers: Make one term of each phrase that may be a morph.
    by_file: Label each post with its file, which `Posts.slots` needs.
    """
    reader = PostReader(encoding, text_column, None, time_column)
    passages = reader.read(source)
    entities: Counter[str] = Counter()
    if by_file:
        passages = _labelled_by_file(passages)
    if ner is not None:
        passages = counting_entities(passages, ner, entities)
    corpus = TokenCorpus(
        passages, nlp, report=report, workers=Workers(workers, scheduler)
    )
    times = reader.calendar.days(corpus.times.read())
    stop_words = nlp.Defaults.stop_words
    runs = count_name_runs(corpus, stop_words)

    listed = [*morphs, *(candidates or ())]
    finder = NameFinder(listed)

    def usable(names: Counter[str]) -> list[str]:
        """A name that is found must not swallow the mentions of a listed one."""
        frequent = [name for name, count in names.items() if count >= min_count]
        frequent.sort(key=lambda name: (-names[name], name))
        return [name for name in frequent if not any(finder.find(name))]

    recognised = usable(names_among(_without(morphs, entities), corpus))
    whole = [*listed, *recognised]
    if ner is None and (discovers or not candidates):
        whole += usable(names_among(runs, corpus))
    if discovers:
        whole += usable(count_led_names(corpus, stop_words))
        whole += usable(count_familiar_forms(corpus, stop_words))
    if whole:
        keep_whole(corpus, whole, nlp)
    lexicon = make_lexicon(corpus, listed, stop_words, min_count)

    terms = lexicon.terms
    rows = {word: row for row, word in enumerate(terms.words)}
    if ner is None and candidates is None:
        origin = "terms"
        chosen = name_like_rows(lexicon, {rows[m] for m in morphs if m in rows})
    else:
        origin = "entities" if candidates is None else "list"
        # A name that is seen once would fit its one post's words perfectly.
        rows = {w: row for w, row in rows.items() if terms.counts[row] >= min_count}
        _report_rare([name for name in candidates or () if name not in rows], min_count)
        ids = dict(zip(corpus.words, terms.rows.tolist(), strict=True))
        chosen = [rows[name] for name in candidates or () if name in rows]
        chosen += [row for name in recognised if (row := ids.get(name, -1)) >= 0]
    if not chosen:
        raise InputError(
            "found no candidates in the corpus; check --candidates, --ner and --lang, "
            "or lower --min-count",
            corpus.place,
        )
    chosen_rows = np.array(list(dict.fromkeys(chosen)), "int32")
    return Posts(corpus, lexicon, chosen_rows, origin, runs, *times)


def _labelled_by_file(passages: Iterable[Passage]) -> Iterator[Passage]:
    name = cache(lambda path: str(Path(path).resolve()))
    return (passage._replace(label=name(str(passage.path))) for passage in passages)


def _without(morphs: Sequence[str], entities: Counter[str]) -> Counter[str]:
    """The entities with any morph cut out, so that "Chef Curry" counts for "Curry"."""
    finder = NameFinder(morphs)
    rests: Counter[str] = Counter()
    for name, count in entities.items():
        rest = name
        for start, end, _ in finder.find(name):
            rest = max(name[:start], name[end:], key=len).strip(" \"'“”()-")
        if rest == name or len(rest) > 1:
            rests[rest] += count
    return rests


def _report_rare(names: list[str], min_count: int) -> None:
    if names:
        logger.warning(
            "Candidates that occur fewer than %d times are left out (%d): %s",
            min_count,
            len(names),
            excerpt(names, 120),
        )
