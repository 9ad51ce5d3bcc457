"""`deepnl_tagger`: part-of-speech tags, or any other one label a token."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import Words
from spacy_deepnl.models.tagger import TaggerModel
from spacy_deepnl.pipeline.gold import Gold, Indices
from spacy_deepnl.pipeline.labeller import UNKNOWN, SequenceLabeller

# What spaCy's own pipelines give to white space.
SPACE_TAGS = {"tag": "_SP", "pos": "SPACE"}


class Tagger(SequenceLabeller):
    cut_share = 0.85

    def __init__(
        self,
        vocab: Vocab,
        model: TaggerModel,
        name: str,
        *,
        attr: str,
        overwrite: bool,
        **settings: Any,
    ) -> None:
        if attr.lower() not in SPACE_TAGS:
            raise ValueError(f"attr is {attr!r}; use 'tag' or 'pos'")
        super().__init__(vocab, model, name, **settings)
        self.attr = self.task = attr.lower()
        self.overwrite = overwrite
        self.gold_columns = [IDS[attr.upper()]]
        self._space = self.intern(SPACE_TAGS[self.attr])

    def predict(self, docs: Iterable[Doc]) -> NDArray[numpy.uint64]:
        """The tag of every token of the Docs, end to end, as an id."""
        decoder = self.decoder()
        return decoder.tags(Words(docs), self._label_ids, self._space, self.threads)

    def set_annotations(self, docs: Iterable[Doc], tags: NDArray[numpy.uint64]) -> None:
        start = 0
        for doc in docs:
            values = tags[start : start + len(doc)]
            start += len(doc)
            if not self.overwrite:
                existing = doc.to_array(self.gold_columns)
                values = numpy.where(existing != 0, existing, values)
            doc.from_array(self.gold_columns, values)  # type: ignore[arg-type]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return dict(super().score(examples, **{"attr": self.attr, **kwargs}))

    def check_label(self, label: str) -> None:
        super().check_label(label)
        if self.attr == "pos" and label not in UNIVERSAL_TAGS:
            raise InputError(
                f"{label!r} is not a Universal Dependencies part of speech, which is "
                'all that token.pos can hold; use attr = "tag" for other tag sets'
            )

    def legal_transitions(self) -> NDArray[numpy.bool_]:
        return numpy.ones((len(self.labels) + 1,) * 2, bool)

    def is_unknown(self, gold: Gold) -> NDArray[numpy.bool_]:
        first, last = gold.column(0)[[gold.first, gold.last],]
        return numpy.asarray((first == 0) | (first != last))

    def gold_classes(self, gold: Gold, bounds: Indices) -> NDArray[numpy.int64]:
        classes = self.label_indices(gold.column(0)[gold.first])
        classes[self.is_unknown(gold)] = UNKNOWN
        return classes


@registry.scorers("spacy_deepnl.tagger_scorer.v1")
def make_tagger_scorer() -> Callable[..., dict[str, Any]]:
    return score_tags


def score_tags(examples: Iterable[Example], *, attr: str, **_: Any) -> dict[str, Any]:
    """`tag_acc` or `pos_acc`."""
    return Scorer.score_token_attr(examples, attr)
