"""`deepnl_parser`: dependency trees and sentence starts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_deepnl.kernels import KeyIndex, Words, learn_classes, write_trees
from spacy_deepnl.layers.moves import Floats, Lesson, count_labels
from spacy_deepnl.models import parser as network
from spacy_deepnl.models.parser import POS_IDS, TAG_BUCKETS, Encoded, ParserModel
from spacy_deepnl.pipeline.gold import Gold
from spacy_deepnl.pipeline.gold_trees import gold_heads, gold_starts
from spacy_deepnl.pipeline.learner import UNKNOWN, WordLearner, vary_sequences
from spacy_deepnl.pipeline.noun_chunks import support_universal_labels
from spacy_deepnl.pipeline.tagger import SPACE_TAGS
from spacy_deepnl.pipeline.tree_decoder import TreeDecoder

ROOT = "ROOT"
SPACE_LABEL = "dep"  # as in spaCy's pipelines

# A batch is cut at one of these shares of its sentence starts. The recurrent layers can
# then tell a lone sentence, which should seldom be split, from running text.
CUT_SHARES = (1.0, 0.1)
TAG_WEIGHT = 0.5  # of the tags' loss, beside that of the moves

_POS_ROWS = KeyIndex(POS_IDS)
_TREE = [IDS["HEAD"], IDS["DEP"]]
_TREE_AND_POS = [*_TREE, IDS["POS"]]


class DependencyParser(WordLearner[TreeDecoder]):
    task = "parser"
    architecture = network.NAME, "spacy_deepnl.TransitionParser.v1"

    def __init__(
        self,
        vocab: Vocab,
        model: ParserModel,
        name: str,
        *,
        fill_pos: bool,
        **settings: Any,
    ) -> None:
        super().__init__(vocab, model, name, **settings)
        self.fill_pos = fill_pos
        self.gold_columns = [IDS["POS"], IDS["TAG"], *_TREE]
        self.cfg["knows_pos"] = False
        self._places = model.layers[-1].attrs["places"]  # which loading overwrites
        self._fixed_ids = list(map(self.intern, (ROOT, SPACE_LABEL, SPACE_TAGS["pos"])))

    @property
    def labels(self) -> tuple[str, ...]:
        return (ROOT, *self.cfg["labels"]) if self.cfg["labels"] else ()

    def predict(self, docs: Iterable[Doc]) -> NDArray[numpy.uint64]:
        """HEAD, DEP, POS and SENT_START for every token of the Docs, end to end."""
        words = Words(docs, for_entities=True)
        trees = self.decoder().parse(words, self.threads)
        return write_trees(words, trees, self._label_ids, POS_IDS, *self._fixed_ids)

    def set_annotations(self, docs: Iterable[Doc], trees: Any) -> None:
        fills_pos, is_universal = self._fills_pos(), "obj" in self.cfg["labels"]
        start = 0
        for doc in docs:
            rows = trees[start : start + len(doc)]
            start += len(doc)
            is_bare = fills_pos and not doc.to_array(_TREE_AND_POS[2]).any()
            columns: Any = _TREE_AND_POS if is_bare else _TREE
            doc.from_array(columns, rows[:, : len(columns)])
            # spaCy derives the starts from the heads, but gives up on tangled trees.
            doc.from_array([IDS["SENT_START"]], rows[:, 3])
            if is_universal:
                support_universal_labels(doc.vocab, doc)

    def learn(self, words: Words, gold: Gold) -> float:
        vary_sequences(words, gold, numpy.random.choice(CUT_SHARES))
        encoded, backprop = self.model.begin_update(words)
        labels = self.label_indices(gold.column(3)[gold.first])
        trees = numpy.array([self._heads(gold), labels, gold_starts(gold)], "int32")
        lesson = Lesson(encoded.products, words.bounds, trees)
        loss, backprop_moves = self.model.layers[-1].begin_update(lesson)
        d_tags = self._tag_gradient(gold, encoded.tag_scores)
        backprop(Encoded(backprop_moves(1.0), d_tags))
        return loss

    def is_unknown(self, gold: Gold) -> NDArray[numpy.bool_]:
        return self._heads(gold) == UNKNOWN

    def fit_model_to_labels(self) -> None:
        network.set_labels(self.model, len(self.cfg["labels"]))

    def make_decoder(self, cache_bytes: int) -> TreeDecoder:
        return TreeDecoder(self.model, len(POS_IDS) * self._fills_pos(), cache_bytes)

    def before_loading_model(self) -> None:
        network.clear_labels(self.model)

    def after_loading(self) -> None:
        super().after_loading()
        moves = self.model.layers[-1]
        if moves.has_dim("nO") and count_labels(moves) != len(self.cfg["labels"]):
            raise ValueError("its labels do not match its weights")
        if moves.attrs["places"] != self._places:
            raise ValueError("it was trained with other words, labels or distances")

    def _fills_pos(self) -> bool:
        return self.fill_pos and self.cfg["knows_pos"]

    def _heads(self, gold: Gold) -> NDArray[numpy.int64]:
        return gold_heads(gold, gold.column(2), gold.column(3))

    def _tag_gradient(self, gold: Gold, scores: Floats) -> Floats:
        pos, tags = (gold.column(i)[gold.first] for i in range(2))
        self.cfg["knows_pos"] |= bool(pos.any())
        buckets = (tags % numpy.uint64(TAG_BUCKETS)).astype("int32")
        classes = _POS_ROWS.find(pos) - 1, numpy.where(tags, buckets, UNKNOWN)
        parts = numpy.hsplit(scores, [len(POS_IDS)])
        gradient = numpy.hstack(
            [d for _, d in map(learn_classes, parts, classes, strict=True)]
        )
        return TAG_WEIGHT * gradient

    def _labels_in(self, gold: Gold, examples: Sequence[Example]) -> list[str]:
        """Being a root is a matter of the head, whatever the treebank calls it."""
        is_arc = gold.column(2)[gold.first] != 0
        return super()._labels_in(gold._replace(first=gold.first[is_arc]), examples)

    def _add_labels(self, labels: Iterable[str]) -> int:
        return super()._add_labels(label for label in labels if label != ROOT)

    def _intern_labels(self) -> None:
        super()._intern_labels()
        if "obj" in self.labels:  # for Docs that come back from a file or a worker
            support_universal_labels(self.vocab)
