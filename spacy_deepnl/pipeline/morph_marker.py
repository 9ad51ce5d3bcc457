"""Finding, in a Doc, the mentions of morphs that have a target."""

import math
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from spacy_deepnl.corpus.names import NameFinder, fold
from spacy_deepnl.morphs.chinese import crossed_edges, is_chinese_word
from spacy_deepnl.morphs.index import MorphIndex
from spacy_deepnl.morphs.lexicon import Kind
from spacy_deepnl.morphs.usage import Usage
from spacy_deepnl.pipeline.annotations import MORPH_LABEL

CONTEXT_TOKENS = 15  # on each side of a mention
HEADLINE_WORDS = 3
LONGEST_ACRONYM = 3  # a longer one seldom has another meaning
SHOUTING_REACH, CHINESE_REACH = 3, 4  # tokens and characters, on each side

# The log odds of the nickname before its context is read, by how it is written.
AS_NAME, AS_FIRST_WORD, AS_WORD, AS_ACRONYM = 2.5, 1.2, 0.3, 0.5
# For "Chuck Berry", "MAKE IT SO", "5 KG", "AD 79", "an AI" and 公关公司.
IN_OTHER_NAME, IN_SHOUTING = -4.5, -4.0
AFTER_NUMBER, BEFORE_NUMBER, AFTER_ARTICLE = -3.5, -1.5, -2.0
BY_CROSSED_EDGES = 0.0, -1.4, -5.5
ARTICLES = frozenset(["a", "an", "the", "my", "your", "our", "their"])


class Mark(NamedTuple):
    span: Span
    confidence: float  # of the pair
    context_fit: float  # the probability that this mention is the nickname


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

    def mark(self, doc: Doc, min_context_fit: float) -> list[Mark]:
        marks, text, strings = [], doc.text, doc.vocab.strings
        for start, end, morph in self._finder.find(text):
            mention = text[start:end]
            morph = mention if mention in self._answers else morph
            if morph not in self._answers or self._has_other_case(mention, morph):
                continue
            if (span := doc.char_span(start, end)) is None:
                continue
            target, confidence = self._answers[morph]
            odds = self._log_odds(span, morph, target)
            if doc.lang_ == "zh" and is_chinese_word(mention):
                before = text[max(start - CHINESE_REACH, 0) : start]
                after = text[end : end + CHINESE_REACH]
                odds += BY_CROSSED_EDGES[crossed_edges(before, mention, after)]
            if (fit := (1 + math.tanh(odds / 2)) / 2) >= min_context_fit:
                # These must outlive any memory zone.
                span.label, span.kb_id = (
                    strings.add(name, allow_transient=False)  # type: ignore[call-arg]
                    for name in (MORPH_LABEL, target)
                )
                marks.append(Mark(span, confidence, round(fit, 4)))
        return marks

    def _kind(self, term: str) -> Kind | None:
        row = self._index.find(term)
        return None if row is None else Kind(self._index.kinds[row])

    def _has_other_case(self, mention: str, morph: str) -> bool:
        """As "it" has for IT, which only its letter case makes a name."""
        is_lowered = mention != morph and mention.islower()
        is_changed = is_lowered or mention[1:] != morph[1:]
        return is_changed and self._kind(morph) in (Kind.CASED, None)

    def _log_odds(self, span: Span, morph: str, target: str) -> float:
        doc, mention = span.doc, span.text
        before = doc[max(span.start - CONTEXT_TOKENS, 0) : span.start]
        after = doc[span.end : span.end + CONTEXT_TOKENS]
        words = [
            token.text
            for token in (*before, *after)
            if not (token.is_stop or token.is_punct or token.is_space)
        ]
        is_word = self._kind(morph) == Kind.WORD or mention.islower()
        if len(morph) <= LONGEST_ACRONYM and morph.isupper() and morph.isalpha():
            is_word, odds = False, AS_ACRONYM + _acronym_cues(before, after)
        elif is_word:
            odds = AS_WORD
        elif _starts_sentence(span[0]) and mention == fold(mention).capitalize():
            odds = AS_FIRST_WORD if mention[0].isupper() else AS_NAME
        else:
            odds = AS_NAME
        if mention[0].isupper() and not _is_headline(words):
            neighbours = (*before[-1:], *after[:1])
            others = (self._is_other_name(t, morph, target) for t in neighbours)
            odds += IN_OTHER_NAME * any(others)
        return odds + self._usage.evidence(morph, target, words, not is_word)

    def _is_other_name(self, token: Token, morph: str, target: str) -> bool:
        """Whether it has a name's capital, and no tie to the morph in the corpus."""
        if not token.is_title or token.is_stop or _starts_sentence(token):
            return False
        index = self._index
        row, own = index.find(token.text), index.find(morph)
        if token.text in target or row in index.columns:
            return False
        return row is None or own is None or not index.contexts[own, row]


def _acronym_cues(before: Span, after: Span) -> float:
    near = (*before[-SHOUTING_REACH:], *after[:SHOUTING_REACH])
    odds = IN_SHOUTING * any(t.is_stop and t.is_upper and len(t) > 1 for t in near)
    for token in before[-1:]:
        odds += AFTER_NUMBER * token.like_num
        odds += AFTER_ARTICLE * (token.lang_ == "en" and token.lower_ in ARTICLES)
    return odds + BEFORE_NUMBER * any(token.like_num for token in after[:1])


def _starts_sentence(token: Token) -> bool:
    return token.i == 0 or token.nbor(-1).text[-1] in '.!?\n"“'


def _is_headline(words: list[str]) -> bool:
    """Where every word has a capital, a capital does not show a name."""
    capitals = sum(word[0].isupper() for word in words)
    return capitals >= HEADLINE_WORDS and not any(map(str.islower, words))
