"""The labels that a word could have had, and their probabilities."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.kernels import Words

NO_ENTITY = "no entity"
MOST, LEAST_PROBABILITY = 5, 0.001


class Alternatives(NamedTuple):
    """From one component. `rows` is by a token's characters, which merging keeps."""

    labels: list[str]
    probabilities: NDArray[Any]  # (words, labels)
    rows: dict[tuple[int, int], int]

    def of(self, start: int, end: int) -> list[tuple[str, float]]:
        """The likeliest first; none for a token that the component never saw."""
        if (row := self.rows.get((start, end))) is None:
            return []
        chances = self.probabilities[row].clip(0, 1)
        best = np.argsort(-chances, kind="stable")[:MOST].tolist()
        pairs = [(self.labels[i], chances.item(i)) for i in best]
        return pairs[:2] + [p for p in pairs[2:] if p[1] >= LEAST_PROBABILITY]


def annotate_with_alternatives(
    nlp: Language, text: str
) -> tuple[Doc, dict[str, Alternatives]]:
    """As `nlp(text)`. Each component is asked when the Doc is as it would find it."""
    doc, found = nlp.make_doc(text), {}
    for name, pipe in nlp.pipeline:
        factory = nlp.get_pipe_meta(name).factory
        if factory in ("deepnl_tagger", "deepnl_ner"):
            found[name] = _marginals(pipe, doc, factory == "deepnl_ner")
        elif factory == "tagger":
            found[name] = _softmax(pipe, doc)
        doc = pipe(doc)
    return doc, found


def _marginals(pipe: Any, doc: Doc, for_entities: bool) -> Alternatives:
    """The CRF's, over all paths through the sentence."""
    words, decoder = Words([doc]), pipe.decoder()
    scores = np.ascontiguousarray(decoder.score(words, 1)[:, : decoder.classes])
    chances, labels = decoder.chain.expectations(scores, words.bounds)[1], pipe.labels
    if for_entities:  # a label has a class for each place in an entity
        by_label = chances[:, 1:].reshape(len(words), len(labels), 4).sum(axis=2)
        chances, labels = np.hstack([chances[:, :1], by_label]), [NO_ENTITY, *labels]
    return Alternatives(list(labels), chances, _rows(doc, words.positions))


def _softmax(pipe: Any, doc: Doc) -> Alternatives:
    """spaCy's tagger normalises its scores only if its config says so."""
    ops = pipe.model.ops
    (scores,) = pipe.model.predict([doc])
    is_normalised = scores.min() >= 0 and abs(scores.sum(axis=1) - 1).max() < 1e-3
    chances = ops.to_numpy(scores if is_normalised else ops.softmax(scores))
    return Alternatives(list(pipe.labels), chances, _rows(doc, slice(None)))


def _rows(doc: Doc, tokens: Any) -> dict[tuple[int, int], int]:
    places = doc.to_array(["IDX", "LENGTH"])[tokens].tolist()
    return {(start, start + length): i for i, (start, length) in enumerate(places)}
