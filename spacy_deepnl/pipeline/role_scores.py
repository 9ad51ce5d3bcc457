"""Scoring frames as the CoNLL-2005 scorer, `srl-eval.pl`, does.

An argument is right if its predicate, role and words all are. A span labelled C-X is
part of the X before it, R-X is a role of its own, and V is not counted. A predicate is
known by its first word. Spans are compared by their characters, white space apart, so
the two sides may be tokenised differently.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_deepnl.corpus.frames import PREDICATE, Frames, frame_extents
from spacy_deepnl.pipeline.gold_frames import gold_frames

# Gives the frames of each Doc, from predicates that are frames with no arguments.
Labeller = Callable[[list[Doc], list[Frames]], list[Frames]]

_CONTINUED = "C-"


class RoleCounts(NamedTuple):
    predicates: PRFScore
    roles: dict[str, PRFScore]

    @property
    def arguments(self) -> PRFScore:
        return sum(self.roles.values(), PRFScore())


@registry.scorers("spacy_deepnl.srl_scorer.v1")
def make_srl_scorer() -> Callable[..., dict[str, Any]]:
    return score_frames


def score_frames(
    examples: Iterable[Example], *, spans_key: str, labeller: Labeller, **_: Any
) -> dict[str, Any]:
    """`srl_f` is of the predicted frames, and `srl_gold_f` from gold predicates."""
    examples = list(examples)
    counts = count_predicted(examples, spans_key)
    given = count_from_gold_predicates(examples, spans_key, labeller)
    scores: dict[str, Any] = {
        "srl_predicate_f": counts.predicates.fscore,
        **{f"srl_{k}": v for k, v in counts.arguments.to_dict().items()},
        "srl_gold_f": given.arguments.fscore,
        "srl_per_type": {role: n.to_dict() for role, n in counts.roles.items()},
    }
    is_annotated = any(gold_frames(eg, spans_key) is not None for eg in examples)
    return scores if is_annotated else dict.fromkeys(scores)


def count_predicted(examples: Sequence[Example], key: str) -> RoleCounts:
    counts = RoleCounts(PRFScore(), defaultdict(PRFScore))
    for example in examples:
        if (gold := gold_frames(example, key)) is not None:
            _count(counts, example, frame_extents(example.predicted, key) or [], gold)
    return counts


def count_from_gold_predicates(
    examples: Sequence[Example], key: str, labeller: Labeller
) -> RoleCounts:
    """The labeller is told the first word of each gold predicate, and no more."""
    counts = RoleCounts(PRFScore(), defaultdict(PRFScore))
    pairs = [
        (eg, gold) for eg in examples if (gold := gold_frames(eg, key)) is not None
    ]
    docs = [example.predicted for example, _ in pairs]
    found = labeller(docs, [_first_words(*pair) for pair in pairs])
    for (example, gold), frames in zip(pairs, found, strict=True):
        _count(counts, example, frames, gold)
    return counts


def _first_words(example: Example, gold: Frames) -> Frames:
    ours, theirs = _offsets(example.predicted), _offsets(example.reference)
    tokens = (bisect_right(ours, theirs[frame[0][0]]) - 1 for frame in gold)
    return [
        [(token, token + 1, PREDICATE)] for token in tokens if token + 1 < len(ours)
    ]


def _count(counts: RoleCounts, example: Example, found: Frames, gold: Frames) -> None:
    if not (found or gold):
        return
    predicates, arguments = _propositions(example.predicted, found)
    gold_predicates, gold_arguments = _propositions(example.reference, gold)
    counts.predicates.score_set(predicates, gold_predicates)
    for role, *_ in arguments & gold_arguments:
        counts.roles[role].tp += 1
    for role, *_ in arguments - gold_arguments:
        counts.roles[role].fp += 1
    for role, *_ in gold_arguments - arguments:
        counts.roles[role].fn += 1


def _propositions(doc: Doc, frames: Frames) -> tuple[set[int], set[tuple[Any, ...]]]:
    """Where each predicate starts; and each argument's role, predicate and pieces."""
    offsets = _offsets(doc)
    predicates, arguments = set(), []
    for (predicate, _, _), *spans in frames:
        predicates.add(offsets[predicate])
        latest: dict[str, list[Any]] = {}
        for start, end, label in spans:
            role = label.removeprefix(_CONTINUED)
            if role == label or role not in latest:
                latest[role] = [role, offsets[predicate]]
                arguments.append(latest[role])
            latest[role].append((offsets[start], offsets[end]))
    return predicates, {tuple(parts) for parts in arguments if parts[0] != PREDICATE}


def _offsets(doc: Doc) -> list[int]:
    """Of each token and of the end, in the text without its white space."""
    texts = map(doc.vocab.strings.__getitem__, doc.to_array("ORTH").tolist())
    return list(accumulate((len("".join(text.split())) for text in texts), initial=0))
