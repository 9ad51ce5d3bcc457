"""`deepnl_srl`: predicates, and the spans that fill their roles."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_deepnl.corpus.frames import PREDICATE, Frames, frame_extents, store_extents
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.crf import path_loss
from spacy_deepnl.models import roles as network
from spacy_deepnl.models.pairs import (
    Tree,
    find_windows,
    make_pairs,
    no_tree,
    read_tree,
    with_mistakes,
)
from spacy_deepnl.models.roles import RoleModel, Scores
from spacy_deepnl.models.sentence import Floats
from spacy_deepnl.models.tagger import set_labels
from spacy_deepnl.pipeline.frames import register_frames
from spacy_deepnl.pipeline.gold_frames import GoldFrames, align_frames, find_targets
from spacy_deepnl.pipeline.learner import WordLearner
from spacy_deepnl.pipeline.role_decoder import Predicates, RoleDecoder

# Of the words of a batch. Another parser of the same scheme may add a few rare labels.
MOST_UNKNOWN_LABELS = 0.03

_SCORING_BATCH = 256


class RoleLabeller(WordLearner[RoleDecoder]):
    """A Doc that has frames already keeps its predicates, and gets new arguments."""

    task = "srl"
    architecture = network.NAME, "spacy_deepnl.RoleLabeller.v1"

    def __init__(
        self,
        vocab: Vocab,
        model: RoleModel,
        name: str,
        *,
        spans_key: str,
        threshold: float,
        **settings: Any,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is {threshold}; use a number from 0 to 1")
        super().__init__(vocab, model, name, **settings)
        self.spans_key = spans_key
        self.threshold = threshold
        self.cfg["parse_labels"] = []
        register_frames()

    def predict(self, docs: Iterable[Doc]) -> list[Frames]:
        docs = list(docs)
        return self._find(docs, [frame_extents(doc, self.spans_key) for doc in docs])

    def set_annotations(self, docs: Iterable[Doc], found: list[Frames]) -> None:
        register_frames()
        for doc, frames in zip(docs, found, strict=True):
            extents = [extent for frame in frames for extent in frame]
            store_extents(doc, extents, self.spans_key)

    def find_arguments(self, docs: list[Doc], given: list[Frames]) -> list[Frames]:
        """Frames for the predicates of those given, leaving the Docs as they are."""
        batches = minibatch(zip(docs, given, strict=True), _SCORING_BATCH)
        return [
            frames
            for batch in batches
            for frames in self._find(*zip(*batch, strict=True))
        ]

    def can_read(self, labels: Sequence[str]) -> bool:
        """Whether it would take trees whose words have these labels."""
        is_new = [_relation(label) not in self.cfg["parse_labels"] for label in labels]
        limit = MOST_UNKNOWN_LABELS * len(labels)
        return not self.model.attrs["parse"] or sum(is_new) <= limit

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        settings = {"spans_key": self.spans_key, "labeller": self.find_arguments}
        return dict(super().score(examples, **settings | kwargs))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        features: dict[str, Any] | None = None,
    ) -> None:
        """As the tagger's. It also notes the labels of the pipeline's parser."""
        labels = labels and [PREDICATE, *labels]
        super().initialize(get_examples, nlp=nlp, labels=labels, features=features)
        self.cfg["parse_labels"] = []
        for name, pipe in nlp.components if nlp is not None else ():
            if nlp is not None and "token.dep" in nlp.get_pipe_meta(name).assigns:
                self._add_parse_labels(getattr(pipe, "labels", ()))

    def read_gold(self, examples: Sequence[Example], words: Words) -> GoldFrames:
        return align_frames(examples, words, self.spans_key)

    def learn(self, words: Words, gold: GoldFrames) -> float:
        if not gold.is_annotated.any():  # data for other components needs no parse
            return 0.0
        tree = self._read_tree(words, is_train=True)
        predicates = gold.starts[gold.is_predicate]
        if not len(predicates):
            return self._learn_from_no_frames(words, gold)
        windows = find_windows(words, predicates, self.model.attrs["reach"])
        pairs = make_pairs(words, tree, windows)
        classes, spans, rows = find_targets(gold, windows, pairs)
        numbers = {label: number for number, label in enumerate(self.labels)}
        roles = numpy.array([numbers[label] for label in gold.labels])[rows]
        scores, backprop = self.model.begin_update((pairs, spans))
        layers = network.layers_of(self.model)
        role_bounds = network.span_sequences(pairs, spans).bounds
        predicate_loss, d_predicates = _predicate_loss(scores.predicates, gold)
        span_loss, d_spans = path_loss(
            layers.span_crf, scores.spans, classes, pairs.sequences.bounds
        )
        role_loss, d_roles = path_loss(
            layers.role_crf, scores.roles, roles, role_bounds
        )
        backprop(Scores(d_predicates, d_spans, d_roles))
        return predicate_loss + span_loss + role_loss

    def is_unknown(self, gold: GoldFrames) -> NDArray[numpy.bool_]:
        unknown = ~gold.is_annotated
        for row in numpy.flatnonzero(~gold.is_aligned):
            unknown[gold.starts[row] : gold.ends[row]] = True
        return unknown

    def fit_model_to_labels(self) -> None:
        set_labels(self.model, numpy.ones((len(self.labels) + 1,) * 2, bool))

    def make_decoder(self, cache_bytes: int) -> RoleDecoder:
        return RoleDecoder(self.model, self.labels.index(PREDICATE), cache_bytes)

    def before_loading_model(self) -> None:
        network.clear_labels(self.model)

    def after_loading(self) -> None:
        super().after_loading()
        crf = self.model.layers[-1]
        if crf.has_dim("nO") and crf.get_dim("nO") != len(self.labels):
            raise ValueError("its labels do not match its weights")

    def _labels_in(self, gold: GoldFrames, examples: Sequence[Example]) -> list[str]:
        return gold.labels

    def _learn_from_no_frames(self, words: Words, gold: GoldFrames) -> float:
        layers = network.layers_of(self.model)
        rows, backprop = network.encode(layers, words, is_train=True)
        d_rows = numpy.zeros_like(rows)
        odds, d_odds = (network.split_rows(layers, r)[-1] for r in (rows, d_rows))
        loss, d_odds[:] = _predicate_loss(odds, gold)
        backprop(d_rows)
        return loss

    def _find(
        self, docs: Sequence[Doc], given: Sequence[Frames | None]
    ) -> list[Frames]:
        decoder, words = self.decoder(), Words(docs)
        found: list[Frames] = [[] for _ in docs]
        if not words:
            return found
        tree = self._read_tree(words, is_train=False)
        encoded = decoder.encode(words, self.threads)
        offsets = numpy.cumsum([0, *map(len, docs)])
        predicates = _choose_predicates(words, encoded.predicate_odds, offsets, given)
        rows = decoder.find_arguments(
            words,
            encoded,
            tree,
            predicates,
            threshold=self.threshold,
            threads=self.threads,
        )
        tokens = words.positions[rows[:, :2]]
        owners = offsets.searchsorted(tokens[:, 0], "right") - 1
        table = numpy.column_stack([owners, tokens - offsets[owners, None], rows[:, 2]])
        labels = self.labels
        for owner, first, last, number in table.tolist():
            if (label := labels[number]) == PREDICATE:
                found[owner].append([])
            found[owner][-1].append((first, last + 1, label))
        return found

    def _read_tree(self, words: Words, *, is_train: bool) -> Tree:
        if not self.model.attrs["parse"]:
            return no_tree(words)
        tree = read_tree(words)
        ids, counts = numpy.unique(tree.labels, return_counts=True)
        labels = [words.docs[0].vocab.strings[i] for i in ids.tolist()]
        if labels[0] == "" and counts[0] > MOST_UNKNOWN_LABELS * len(words):
            raise InputError(self._explain_missing_parse(is_train))
        if is_train:
            self._add_parse_labels(labels)
            settings = self.model.attrs
            noise = settings["parse_noise"] if settings["dropout_rate"] else 0
            return with_mistakes(tree, noise) if noise else tree
        known = self.cfg["parse_labels"]
        is_new = [_relation(label) not in known for label in labels]
        if counts[is_new].sum() > MOST_UNKNOWN_LABELS * len(words):
            new = [label for label, flag in zip(labels, is_new, strict=True) if flag]
            raise InputError(
                f"the component {self.name!r} was trained on trees with the labels "
                f"{', '.join(known)}, and this text's has {', '.join(new)}. Put "
                "the parser that it was trained with just before it, or train roles "
                "for this parser with `deepnl train srl FILE --base PIPELINE`"
            )
        return tree

    def _explain_missing_parse(self, is_train: bool) -> str:
        remedy = (
            "List a parser in training.annotating_components, or set the model's "
            "`parse` to false"
            if is_train
            else "Put the parser that it was trained with before it; the starter's is "
            'nlp.add_pipe("parser", source=spacy.load("spacy_deepnl"), '
            f'before="{self.name}")'
        )
        return (
            f"the component {self.name!r} reads a dependency parse, and this text has "
            f"none. {remedy}"
        )

    def _add_parse_labels(self, labels: Iterable[str]) -> None:
        relations = {*self.cfg["parse_labels"], *map(_relation, labels)}
        self.cfg["parse_labels"] = sorted(relations - {""})


def _relation(label: str) -> str:
    """Without its subtype, which releases of one treebank disagree on."""
    return label.partition(":")[0]


def _choose_predicates(
    words: Words, odds: Floats, offsets: NDArray[Any], given: Sequence[Frames | None]
) -> Predicates:
    """Those that are given and, in the other Docs, the words that are likely ones."""
    is_open = numpy.repeat([f is None for f in given], numpy.diff(words.doc_bounds))
    starts = numpy.flatnonzero(is_open & (odds[:, 0] > 0))
    tokens = [
        (offset + frame[0][0], offset + frame[0][1])
        for offset, frames in zip(offsets.tolist(), given, strict=False)
        for frame in frames or ()
    ]
    if not tokens:
        return Predicates(starts, starts + 1)
    ranges = [
        *words.positions.searchsorted(tokens).tolist(),
        *zip(starts, starts + 1, strict=True),
    ]
    kept = sorted((start, end) for start, end in ranges if start < end)
    return Predicates(*numpy.array(kept, "int64").reshape(-1, 2).T)


def _predicate_loss(odds: Floats, gold: GoldFrames) -> tuple[float, Floats]:
    signs = numpy.ones_like(odds)
    signs[gold.starts[gold.is_predicate]] = -1
    losses = numpy.logaddexp(0, signs * odds) * gold.is_annotated[:, None]
    return float(losses.sum()), -signs * numpy.expm1(-losses)
