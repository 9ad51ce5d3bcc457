"""Noun chunks under Universal Dependencies labels, which spaCy's English rules predate."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.symbols import NOUN, PRON, PROPN
from spacy.tokens import Doc, Span, Token
from spacy.util import get_lang_class

Chunks = Iterator[tuple[int, int, int]]

# The languages for which spaCy has rules that do not know the label obj.
_OUTDATED = ("da", "de", "en", "fa")

_UNIVERSAL = frozenset(
    """ROOT acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep
    det discourse dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj
    obl orphan parataxis punct reparandum vocative xcomp""".split()  # noqa: SIM905
)
# A noun with one of these labels is part of its head's chunk, and has none of its own.
_INSIDE = frozenset(
    ["compound", "flat", "fixed", "goeswith", "amod", "det", "nummod", "clf"]
)
_POSSESSOR = "nmod:poss"


def support_universal_labels(target: Any) -> None:
    """Give a Vocab, or a Doc and its Vocab, rules that know UD, if it has none."""
    vocab = getattr(target, "vocab", target)
    if vocab.get_noun_chunks is None or (
        vocab.lang in _OUTDATED and vocab.get_noun_chunks is _stock_rules(vocab.lang)
    ):
        vocab.get_noun_chunks = noun_chunks
    if isinstance(target, Doc) and vocab.get_noun_chunks is noun_chunks:
        target.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]


def noun_chunks(doclike: Doc | Span) -> Chunks:
    """Each noun with its determiners and modifiers, but no preposition or clause.

    A Doc with other labels is left to its language's own rules.
    """
    doc = doclike.doc
    stock = _stock_rules(doc.vocab.lang)
    labels = {token.dep_.partition(":")[0] for token in doc}
    if stock is not None and not labels <= _UNIVERSAL:
        yield from stock(doclike)
        return
    if not doc.has_annotation("DEP"):
        raise ValueError("Noun chunks need a dependency parse; run a parser first")
    label, taken = doc.vocab.strings.add("NP"), 0
    for word in doclike:
        if word.pos in (NOUN, PROPN, PRON) and not _is_inside(word):
            start, end = _extent(word)
            if word.i >= taken:
                yield max(start, taken), end, label
                taken = end


def _stock_rules(lang: str | None) -> Callable[[Doc | Span], Chunks] | None:
    iterators = get_lang_class(lang).Defaults.syntax_iterators if lang else {}
    return iterators.get("noun_chunks")


def _is_inside(word: Token) -> bool:
    return word.dep_.partition(":")[0] in _INSIDE or (
        word.dep_ in (_POSSESSOR, "nmod:desc") and word.i < word.head.i
    )


def _extent(noun: Token) -> tuple[int, int]:
    """From its first modifier to the noun, or to the last word of its name."""
    start = min(
        (child.left_edge.i for child in noun.lefts if _is_inside(child)), default=noun.i
    )
    end = noun.i + 1
    while end < len(noun.doc) and (word := noun.doc[end]).head == noun:
        if word.dep_.partition(":")[0] not in ("flat", "goeswith", "nummod"):
            break
        end += 1
    return start, end
