"""Comparing matches and marked idioms with gold spans.

Annotators disagree on where an idiom starts ("a piece of cake"), so a span and its
gold need only overlap, and name the same idiom if the gold names one.
"""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry

LABEL, LITERAL = "IDIOM", "LITERAL"


def is_literal(span: Span) -> bool:
    return span.label_.upper() == LITERAL


class GoldIdioms:
    def __init__(self, reference: Doc, spans_key: str) -> None:
        group: Any = reference.spans.get(spans_key)
        self.spans: list[Span] = [] if group is None else list(group)
        # Otherwise, nothing is known of the places that have no span.
        self.is_complete = group is not None and not group.attrs.get("partial")
        self._at: dict[int, list[Span]] = {}
        for span in self.spans:
            for char in range(span.start_char, span.end_char):
                self._at.setdefault(char, []).append(span)

    def find(self, start_char: int, end_char: int, phrase: str) -> Span | None:
        near = (
            s for char in range(start_char, end_char) for s in self._at.get(char, ())
        )
        return next((span for span in near if span.id_ in ("", phrase)), None)

    def is_figurative(self, start_char: int, end_char: int, phrase: str) -> bool | None:
        if (span := self.find(start_char, end_char, phrase)) is not None:
            return not is_literal(span)
        return False if self.is_complete else None


def count_idioms(examples: Iterable[Example], spans_key: str) -> PRFScore:
    counts = PRFScore()
    for example in examples:
        gold = GoldIdioms(example.reference, spans_key)
        missed = {span for span in gold.spans if not is_literal(span)}
        for span in example.predicted.spans.get(spans_key, ()):
            found = gold.find(span.start_char, span.end_char, span.id_)
            if found in missed:
                missed.remove(found)
                counts.tp += 1
            elif found is not None or gold.is_complete:
                counts.fp += 1
        counts.fn += len(missed)
    return counts


def score_idioms(
    examples: Iterable[Example], *, spans_key: str, **kwargs: Any
) -> dict[str, float | None]:
    counts = count_idioms(examples, spans_key)
    is_scored = counts.tp + counts.fp + counts.fn > 0
    return {
        f"idioms_{k}": v if is_scored else None for k, v in counts.to_dict().items()
    }


@registry.scorers("spacy_deepnl.idiom_scorer.v1")
def make_idiom_scorer() -> Callable[..., dict[str, float | None]]:
    return score_idioms
