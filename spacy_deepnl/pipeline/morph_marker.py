"""Finding, in a Doc, the mentions of morphs that have a target."""

from typing import Any

from spacy.tokens import Doc, Span

from spacy_deepnl.corpus.names import NameFinder
from spacy_deepnl.morphs.index import MorphIndex
from spacy_deepnl.morphs.usage import Usage
from spacy_deepnl.pipeline.annotations import MORPH_LABEL

CONTEXT_TOKENS = 15  # on each side of a mention
HEADLINE_WORDS = 3


def _is_headline(words: list[str]) -> bool:
    """Where every word has a capital, a capital does not show a name."""
    capitals = sum(word[0].isupper() for word in words)
    return capitals >= HEADLINE_WORDS and not any(map(str.islower, words))


class MorphMarker:
    """table: A resolver's, made with this `threshold`."""

    def __init__(
        self, index: MorphIndex, table: list[dict[str, Any]], threshold: float
    ) -> None:
        self.threshold = threshold
        self._index = index
        self._answers = {
            row["morph"]: (row["target"], row["confidence"])
            for row in table
            if row["status"] in ("accepted", "confirmed")
        }
        # An unresolved morph must still hide a shorter one that it contains.
        self._finder = NameFinder([*self._answers, *(row["morph"] for row in table)])
        rows = (index.find(target) for target, _ in self._answers.values())
        self._usage = Usage(index, [row for row in rows if row is not None])

    def mark(self, doc: Doc) -> list[tuple[Span, float]]:
        marks, text, strings = [], doc.text, doc.vocab.strings
        for start, end, morph in self._finder.find(text):
            mention = text[start:end]
            morph = mention if mention in self._answers else morph
            span = doc.char_span(start, end)
            if span is None or morph not in self._answers:
                continue
            target, confidence = self._answers[morph]
            before = doc[max(span.start - CONTEXT_TOKENS, 0) : span.start]
            words = [
                token.text
                for token in (*before, *doc[span.end : span.end + CONTEXT_TOKENS])
                if not (token.is_stop or token.is_punct or token.is_space)
            ]
            if not _is_headline(words) and self._starts_other_name(span, target):
                continue
            is_first = not before or before[-1].text[-1] in '.!?\n"“'
            if self._usage.is_nickname(mention, morph, target, words, is_first):
                # These must outlive any memory zone.
                span.label, span.kb_id = (
                    strings.add(name, allow_transient=False)  # type: ignore[call-arg]
                    for name in (MORPH_LABEL, target)
                )
                marks.append((span, confidence))
        return marks

    def _starts_other_name(self, span: Span, target: str) -> bool:
        """As Andy does in "Andy Warhol", if the corpus has no Warhol."""
        return span[-1].is_title and any(
            token.is_title
            and not (token.is_stop or self._index.count(token.text))
            and token.text not in target
            for token in span.doc[span.end : span.end + 1]
        )
