"""Merging spans into tokens, so that everything else on the Doc stays right."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy
from spacy.attrs import IDS
from spacy.tokens import Doc, Span, Token

# `Doc.retokenize` ends by calling this, but first seeks each span in a list of the
# others, which takes quadratic time. It is private, so check it with each new spaCy.
from spacy.tokens._retokenize import _merge  # type: ignore[attr-defined]

from spacy_deepnl.corpus.frames import frame_keys, realign_frames


def merge_spans(
    doc: Doc, spans: Iterable[Span], find_head: Callable[[Span], Token]
) -> None:
    """Merge each span inside which no entity or span of a group starts or ends.

    spans: Each is in a group, so those that are merged cannot overlap. Its `id` becomes
        the lemma.
    find_head: Gives the token whose tags are kept, if the Doc has no parse.
    """
    frames = frame_keys(doc)  # these give way: "kick the bucket" has no object
    groups = [(g, list(g)) for key, g in doc.spans.items() if key not in frames]
    marked = [*doc.ents, *(span for _, members in groups for span in members)]
    edges = {edge for span in marked for edge in (span.start, span.end)}
    chosen = [s for s in spans if edges.isdisjoint(range(s.start + 1, s.end))]
    if not chosen:
        return
    is_parsed = doc.has_annotation("DEP")
    merges = [(s, _attrs(s, s.root if is_parsed else find_head(s))) for s in chosen]
    polarities = [_polarity(span) for span in chosen]
    vectors = doc.vocab.vectors
    if isinstance(vectors.data, numpy.ndarray) and not vectors.data.flags.writeable:
        vectors.data = vectors.data.copy()  # it was unpickled, and rows may be added
    survives = numpy.ones(len(doc) + 1, "int64")
    for span in chosen:
        survives[span.start + 1 : span.end] = 0
        _share_vector(span)
    moved = (survives.cumsum() - 1).tolist()

    _merge(doc, merges)
    # A Span keeps the token positions that it was made with.
    for group, members in groups:
        for i, old in enumerate(members):
            start, end = moved[old.start], moved[old.end]
            group[i] = Span(doc, start, end, old.label, kb_id=old.kb_id, span_id=old.id)
    realign_frames(doc)
    for span, polarity in zip(chosen, polarities, strict=True):
        if polarity is not None:
            doc[moved[span.start]]._.polarity = polarity


def _attrs(span: Span, head: Token) -> dict[Any, int]:
    return {
        IDS["LEMMA"]: span.id,
        IDS["TAG"]: head.tag,
        IDS["POS"]: head.pos,
        IDS["MORPH"]: head.morph.key,  # type: ignore[attr-defined]
    }


def _polarity(span: Span) -> float | None:
    """The strongest of its words', which a mean would water down."""
    if not Token.has_extension("polarity") or not Token.get_extension("polarity")[3]:
        return None
    values = (token._.polarity for token in span)
    return max((v for v in values if v is not None), key=abs, default=None)


def _share_vector(span: Span) -> None:
    """Let "Spilled the beans" use the row of "spill the beans", adding it if need be.

    spaCy would add a row for each spelling, under a key that a memory zone frees.
    """
    vocab: Any = span.doc.vocab
    if not vocab.vectors_length or vocab.vectors.mode != "default":
        return
    if span.id not in vocab.vectors.key2row:
        words = span.id_.split()
        vocab.set_vector(span.id, sum(map(vocab.get_vector, words)) / len(words))
    # Before any lookup by text, which would add the string as a transient one.
    key = vocab.strings.add(span.text, allow_transient=False)
    if key not in vocab.vectors.key2row:
        row = vocab.vectors.key2row[span.id]
        vocab[key].rank = vocab.vectors.add(key, row=row)
