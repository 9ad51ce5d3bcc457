"""From posts to the index that ranks candidates."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.language import Language

from spacy_deepnl.files import InputError
from spacy_deepnl.morphs.encoding import encode, word_vectors
from spacy_deepnl.morphs.fusion import WEIGHTS, Floats
from spacy_deepnl.morphs.index import CODE_SCALE, MorphIndex, rare_key
from spacy_deepnl.morphs.posts import Posts, read_posts
from spacy_deepnl.morphs.profiles import Mentions, normalised, tally
from spacy_deepnl.morphs.settings import MorphSettings
from spacy_deepnl.morphs.spelling import spelling_tables
from spacy_deepnl.morphs.times import (
    PAPER_SLOT,
    Ints,
    Slot,
    Stretches,
    even_bins,
    parse_slots,
    shown_periods,
)
from spacy_deepnl.morphs.usage import least_fits
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.search import unit_rows

# The fused method's own signals. Windows count terms, not function words.
CONTEXT_WINDOW, CONTEXT_TERMS = 5, 200
TIME_BINS = 200
NAME_WINDOW, NAMES_NEARBY, NAME_DOUBT = 20, 32, 4.0

_READING = {
    "morphs",
    "discovers",
    "candidates",
    "encoding",
    "text_column",
    "time_column",
    "workers",
    "scheduler",
}


def index_corpus(
    source: Any,
    nlp: Language,
    *,
    ner: str | Language | None = None,
    slot: Slot = None,
    report: Report = lambda done, total, loss=None: None,
    **options: Any,
) -> MorphIndex:
    """options: The fields of `MorphSettings`, and the keywords of `read_posts`.

    report: Is told of the tokens read, with a total of 0, and then of the training.
    """
    numbers = {f.name for f in fields(MorphSettings)}
    for name in sorted(options.keys() - numbers - _READING):
        raise InputError(
            f"found the setting {name!r}, expected one of {', '.join(sorted(numbers))}"
        )
    settings = MorphSettings(**{k: options.pop(k) for k in numbers & set(options)})
    slots = parse_slots(slot)
    read = 0

    def count(tokens: int) -> None:
        nonlocal read
        report(read := read + tokens, 0)

    posts = read_posts(
        source,
        nlp,
        ner=spacy.load(ner) if isinstance(ner, str) else ner,
        min_count=settings.min_count,
        by_file=any(slots),
        report=count,
        **options,
    )
    return build_index(posts, word_vectors(posts, settings, report), settings, slots)


def build_index(
    posts: Posts,
    vectors: Floats,
    settings: MorphSettings,
    slots: dict[Path | None, float],
) -> MorphIndex:
    terms, mentions = posts.lexicon.terms, Mentions(posts)
    rows, height = mentions.rows, len(terms)
    contexts = mentions.strongest(
        rows, height, settings.window, settings.context_terms, by_count=False
    )
    codes = encode(vectors, contexts, settings)
    is_fused = settings.method == "fused"
    if is_fused:
        contexts = mentions.strongest(rows, height, CONTEXT_WINDOW, CONTEXT_TERMS)

    bins: Any = mentions.by_place(even_bins(posts.times))
    timelines = mentions.strongest(bins, max(bins.max() + 1, 1), 0, TIME_BINS)
    periods, starts = shown_periods(posts.times, posts.are_dates)
    shown: Any = mentions.by_place(periods)

    width = len(posts.candidates)
    column_of = np.full(height + 2, -1, "int32")  # the last two are for negative rows
    column_of[posts.candidates] = np.arange(width)
    columns = column_of[rows]
    nearby = mentions.strongest(columns, width, NAME_WINDOW, NAMES_NEARBY)

    uses = reaches = None
    if slots or not is_fused:
        by_post = posts.slots(slots, np.inf if is_fused else PAPER_SLOT)
        uses, reaches = _stretches(posts, mentions, columns, by_post)

    # In order of first use, the hashes would spell out posts.
    rare = sorted((rare_key(word), n) for word, n in posts.lexicon.rare.items())
    spellings, name_spellings = spelling_tables(posts)
    index = MorphIndex(
        method=settings.method,
        weights=WEIGHTS[settings.method],
        min_count=settings.min_count,
        words=terms.words,
        counts=terms.counts,
        kinds=posts.lexicon.kinds,
        rare_keys=np.array([key for key, _ in rare], "uint64"),
        rare_counts=np.array([count for _, count in rare], "int32"),
        candidates=posts.candidates,
        candidate_source=posts.candidate_source,
        codes=_shorts(codes),
        contexts=normalised(contexts),
        timelines=normalised(timelines),
        cooccurrence=normalised(nearby, NAME_DOUBT),
        spellings=spellings,
        name_spellings=name_spellings,
        history=tally(rows, shown, (height, len(starts))),
        periods=starts,
        uses=uses,
        reaches=reaches,
        least_fits=[],
    )
    index.least_fits = least_fits(index, rows, settings.seed)
    return index


def _stretches(
    posts: Posts, mentions: Mentions, columns: Ints, slots: NDArray[np.float64]
) -> tuple[Stretches, Stretches]:
    times: Any = mentions.by_place(posts.times)
    # A second's grace, so that rounding cannot decide a post at the very edge.
    reach: Any = mentions.by_place(slots + 1e-5 * posts.are_dates)
    is_term, is_name = mentions.rows >= 0, columns >= 0
    # No candidate's reach fits into a gap that is shorter than two slots.
    gap = 2 * slots.min()
    return (
        Stretches.cover(
            mentions.rows[is_term], times[is_term], 0, mentions.height, gap
        ),
        Stretches.cover(
            columns[is_name], times[is_name], reach[is_name], len(posts.candidates)
        ),
    )


def _shorts(codes: Floats) -> NDArray[np.int16]:
    shorts = np.rint(unit_rows(codes) * CODE_SCALE).astype("int16")
    return np.pad(shorts, [(0, 0), (0, -codes.shape[1] % 2)])
