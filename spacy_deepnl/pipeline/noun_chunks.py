"""Noun chunks under Universal Dependencies labels, which some of spaCy's rules lack."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.symbols import NOUN, PRON, PROPN
from spacy.tokens import Doc, Span, Token
from spacy.util import get_lang_class
from spacy.vocab import Vocab

Chunks = Iterator[tuple[int, int, int]]

# spaCy's rules that do not know the label obj.
_OUTDATED = [f"spacy.lang.{lang}.syntax_iterators" for lang in ("da", "de", "en", "fa")]

_UNIVERSAL = (
    "ROOT acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj "
    "dep det discourse dislocated expl fixed flat goeswith iobj list mark nmod nsubj "
    "nummod obj obl orphan parataxis punct reparandum vocative xcomp"
)
# A noun with one of these labels is part of its head's chunk, and has none of its own.
_INSIDE = frozenset(
    ["compound", "flat", "fixed", "goeswith", "amod", "det", "nummod", "clf"]
)
_INSIDE_IF_BEFORE = "nmod:poss", "nmod:desc"
_INSIDE_A_NAME = "flat", "goeswith", "nummod"


def support_universal_labels(vocab: Vocab, doc: Doc | None = None) -> None:
    """Give rules that know UD to a Vocab that has none, and to a Doc made before."""
    rules: Any = vocab.get_noun_chunks
    if rules is not noun_chunks:
        if rules is not None and getattr(rules, "__module__", "") not in _OUTDATED:
            return
        vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
    if doc is not None:
        doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]


def noun_chunks(doclike: Doc | Span) -> Chunks:
    """Each noun with its determiners and modifiers, but no preposition or clause.

    A Doc with other labels is left to its language's own rules.
    """
    doc = doclike.doc
    stock = _stock_rules(doc.vocab.lang)
    strings = doc.vocab.strings
    labels = {strings[i].partition(":")[0] for i in set(doc.to_array("DEP").tolist())}
    if stock is not None and not labels.issubset(_UNIVERSAL.split()):
        yield from stock(doclike)
        return
    if not doc.has_annotation("DEP"):
        raise ValueError("Noun chunks need a dependency parse; run a parser first")
    label, taken = strings.add("NP"), 0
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
        word.dep_ in _INSIDE_IF_BEFORE and word.i < word.head.i
    )


def _extent(noun: Token) -> tuple[int, int]:
    """From its first modifier to the noun, or to the last word of its name."""
    start = min(
        (child.left_edge.i for child in noun.lefts if _is_inside(child)), default=noun.i
    )
    doc, end = noun.doc, noun.i + 1
    while doc[start].is_space and start < noun.i:
        start += 1
    for word in doc[end:]:
        if not word.is_space:
            if word.head != noun or word.dep_.partition(":")[0] not in _INSIDE_A_NAME:
                break
            end = word.i + 1
    return start, end
