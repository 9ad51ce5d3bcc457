"""Gold frames, carried over to words that may be tokenised in another way."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.training import Example

from spacy_deepnl.corpus.frames import Frames, frame_extents
from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.span_classes import FIRST, LAST, MIDDLE, ONLY
from spacy_deepnl.models.pairs import Pairs, Windows
from spacy_deepnl.models.roles import ARGUMENT_SPAN, PREDICATE_SPAN, Spans
from spacy_deepnl.pipeline.gold import align_gold
from spacy_deepnl.pipeline.learner import UNKNOWN

Integers = NDArray[numpy.integer[Any]]
Flags = NDArray[numpy.bool_]


class GoldFrames(NamedTuple):
    """A row for each span: a predicate's, and then its arguments'."""

    starts: Integers  # words
    ends: Integers
    labels: list[str]
    is_predicate: Flags
    is_aligned: Flags  # it cuts no word
    is_annotated: Flags  # for each word, whether its Doc has gold frames at all


class Targets(NamedTuple):
    classes: Integers  # for each pair, its class among spans, or UNKNOWN
    spans: Spans  # those that are known, in the order of their pairs
    rows: Integers  # and the place of each in the gold


def gold_frames(example: Example, key: str) -> Frames | None:
    """Those under the component's key, if there are any, or else under any."""
    reference = example.reference
    return frame_extents(reference, key if key in reference.spans else None)


def align_frames(examples: Sequence[Example], words: Words, key: str) -> GoldFrames:
    extents, is_predicate, is_annotated, offset = [], [], [], 0
    for example in examples:
        frames = gold_frames(example, key)
        is_annotated.append(frames is not None)
        for frame in frames or ():
            extents += [
                (offset + start, offset + end, role) for start, end, role in frame
            ]
            is_predicate += [True] + [False] * (len(frame) - 1)
        offset += len(example.reference)
    gold = align_gold(examples, words, [])
    first, last = numpy.maximum.accumulate([gold.first, gold.last], axis=1)
    low, high = (
        numpy.array([extent[:2] for extent in extents], "int64").reshape(-1, 2).T
    )
    starts, ends = last.searchsorted(low), first.searchsorted(high)
    # A span of white space has no words, and a predicate's takes its frame with it.
    flags, has_words = numpy.array(is_predicate, bool), starts < ends
    kept = numpy.flatnonzero(has_words & has_words[flags][flags.cumsum() - 1])
    starts, ends = starts[kept], ends[kept]
    return GoldFrames(
        starts,
        ends,
        [extents[row][2] for row in kept.tolist()],
        flags[kept],
        (first[starts] >= low[kept]) & (last[ends - 1] < high[kept]),
        numpy.repeat(is_annotated, numpy.diff(words.doc_bounds)),
    )


def find_targets(gold: GoldFrames, windows: Windows, pairs: Pairs) -> Targets:
    """An argument is unknown if it cuts a word, or runs past its predicate's window."""
    frames = gold.is_predicate.cumsum() - 1
    low, high = windows.starts[frames], windows.ends[frames]
    is_inside = (low <= gold.starts) & (gold.ends <= high)
    rows = numpy.flatnonzero(gold.is_predicate | (gold.is_aligned & is_inside))
    shift = pairs.sequences.bounds[frames] - low
    starts, ends = (edge.clip(low, high) + shift for edge in (gold.starts, gold.ends))
    rows = rows[starts[rows].argsort()]
    spans = Spans(starts[rows], ends[rows])
    size = len(pairs.keys)
    base = 1 + 4 * numpy.where(gold.is_predicate[rows], PREDICATE_SPAN, ARGUMENT_SPAN)
    classes = _paint(size, spans, base + MIDDLE)
    classes[(classes == 0) & (_paint(size, Spans(starts, ends), 1) > 0)] = UNKNOWN
    classes[spans.starts] = base + FIRST
    classes[spans.ends - 1] = base + numpy.where(
        spans.ends - spans.starts > 1, LAST, ONLY
    )
    return Targets(classes, spans, rows)


def _paint(size: int, spans: Spans, values: Any) -> Integers:
    """For each place, the sum of the values of the spans over it."""
    changes = numpy.zeros(size + 1, "int64")
    numpy.add.at(changes, spans.starts, values)
    numpy.subtract.at(changes, spans.ends, values)
    return changes.cumsum()[:-1]
