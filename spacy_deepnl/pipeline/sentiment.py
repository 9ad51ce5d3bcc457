"""`deepnl_sentiment`: class scores for a Doc, and polarities for tokens and spans."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import logger
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from spacy_deepnl.corpus.classes import NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import Words, class_probabilities, spell_pieces, write_cats
from spacy_deepnl.layers.negation import GATES, Floats
from spacy_deepnl.models.sentiment import (
    SentimentModel,
    features_of,
    start_model,
)
from spacy_deepnl.models.sentiment_counts import Batch
from spacy_deepnl.models.sentiment_inputs import WordInputs
from spacy_deepnl.pipeline.annotations import register_extensions
from spacy_deepnl.pipeline.component import Component
from spacy_deepnl.pipeline.polarity import TokenValues, store_sentiment
from spacy_deepnl.pipeline.sentiment_reader import EvidenceReader
from spacy_deepnl.pipeline.sentiment_scores import (
    Table,
    class_table,
    fit_calibration,
    softmax,
)
lazy from spacy_deepnl.corpus.labelled import DEV_MARK, own_cats
lazy from spacy_deepnl.pipeline.sentiment_vectors import component_vectors

COUNTED_AT_ONCE = 512  # texts
GRADIENT_SCALE = 0.1  # so that a batch's gradient is seldom clipped


class Prediction(NamedTuple):
    words: Words
    probabilities: Floats  # (Docs, classes)
    tokens: TokenValues
    bias: Floats


class SentimentAnalyzer(Component):
    def __init__(
        self,
        vocab: Vocab,
        model: SentimentModel,
        name: str,
        *,
        prefix: str,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(vocab, model, name, threads=1, scorer=scorer)
        if model.name != "deepnl_sentiment":
            raise ValueError(f"The model of {name!r} must be spacy_deepnl.Sentiment.v1")
        self.prefix = prefix
        self.cfg.update(labels=[], factor=1.0, offsets=[], label_map={})
        self.cfg.update(longest=0, lean=0.0)
        self._reader = EvidenceReader(model)
        self._needs_calibration = False
        register_extensions()

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, without `prefix`. Any positive and negative come first."""
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        """Returns 1 if the class is new, which it may be only before `initialize`."""
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label must be a non-empty string, not {label!r}")
        (label,) = own_cats({label: 1}, "")
        if label in self.labels:
            return 0
        if self.model.has_param("b"):
            raise InputError(
                f"{self.name!r} was trained on {', '.join(self.labels)}, and cannot "
                f"take on the class {label!r}; drop it with --labels, or use --replace "
                "to train a new component"
            )
        order = {name: i for i, name in enumerate(SENTIMENTS)}
        self.cfg["labels"] = sorted(
            [*self.labels, label], key=lambda k: order.get(k, 3)
        )
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        vectors: Vectors | None = None,
        method: str | None = "sentiment",
        dim: int = 32,
        lexicons: dict[str, list[str]] | None = None,
    ) -> None:
        """Train the word vectors, and start the rest from fresh weights.

        vectors, method: Where the vectors start from, and how they are then trained on
            the examples; None leaves them as they are.
        dim: Their width, if they start from nothing.
        lexicons: Lists of words, under any names.
        """
        validate_get_examples(get_examples, "SentimentAnalyzer.initialize")
        examples = list(get_examples())
        if self.model.has_param("b"):
            self.model.set_param("b", None)
            self.cfg["labels"] = []
        for label in labels or self.labels or self._survey(examples):
            self.add_label(label)
        docs, gold = self._labelled(examples)
        found = [self.labels[i] for i in numpy.flatnonzero(gold.any(axis=0))]
        if len(found) < 2:
            what = f"only the class {found[0]!r}" if found else "no class"
            raise InputError(
                f"found {what} for {self.name!r} in the training data, expected two or "
                f"more, as in doc.cats = {{'{self.prefix}positive': 1, "
                f"'{self.prefix}negative': 0}}; add texts of another class"
            )
        classes = [self.labels[i] for i in gold.argmax(axis=1)]
        table = component_vectors(
            docs, classes, nlp or Language(self.vocab), vectors, method, dim
        )
        inputs = WordInputs()
        sample = Words(docs[:: len(docs) // COUNTED_AT_ONCE + 1]).texts()
        inputs.set_vectors(table.rows, table.data, spell_pieces(sample)[0])
        inputs.set_lexicons(_single_words(lexicons or {}))
        cuts = range(0, len(docs), COUNTED_AT_ONCE)
        parts = (slice(start, start + COUNTED_AT_ONCE) for start in cuts)
        batches = [Batch(Words(docs[part]), gold[part]) for part in parts]
        start_model(self.model, inputs, batches)
        self.cfg.update(factor=1.0, offsets=[0.0] * len(self.labels))
        self.cfg.update(longest=0, lean=0.0)
        self.allow_lengths(docs)

    def allow_lengths(self, docs: Sequence[Doc]) -> None:
        """Let scores grow with a text's length as far as these training texts reach,
        outliers apart. Any further, and a slight lean in common words would decide."""
        lengths = [len(doc) for doc in docs]
        longest = min(max(lengths), int(2 * numpy.percentile(lengths, 95)))
        self.cfg["longest"] = max(self.cfg["longest"], longest)

    def add_gradients(self, examples: list[Example], drop: float) -> float | None:
        """Learn from those of the examples whose `cats` have one of the classes."""
        self._require_weights()
        for example in examples:
            self._refuse_new_class(own_cats(example.reference.cats, self.prefix))
        docs, gold = self._labelled(examples)
        if not docs:
            return None
        set_dropout_rate(self.model, drop)
        scores, backprop = self.model.begin_update(Words(docs))
        loss, d_scores = _cross_entropy(scores, gold)
        backprop(d_scores * GRADIENT_SCALE)
        return loss

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        self._needs_calibration = True

    def get_loss(
        self, examples: Iterable[Example], scores: Floats
    ) -> tuple[float, Table]:
        """The cross-entropy, and its gradient with respect to the model's scores."""
        references = (example.reference for example in examples)
        return _cross_entropy(scores, class_table(references, self.labels, self.prefix))

    def predict(self, docs: Iterable[Doc]) -> Prediction:
        self._require_weights()
        words = Words(docs, with_offsets=True)
        tokens, scores = self._reader.read(
            words, self.cfg["factor"], *self._length_rule()
        )
        bias, labels = self._bias(), self.cfg["labels"]
        neutral = labels.index(NEUTRAL) if NEUTRAL in labels else -1
        probabilities = class_probabilities(scores, bias, neutral)
        return Prediction(words, probabilities, tokens, bias)

    def set_annotations(self, docs: Iterable[Doc], prediction: Prediction) -> None:
        register_extensions()
        docs = list(docs)
        words, probabilities, tokens, _ = prediction
        write_cats(docs, [self.prefix + label for label in self.labels], probabilities)
        bias = tuple(prediction.bias.tolist()) if self._is_polar else ()
        dim = self.model.attrs["inputs"].vectors.shape[1]
        store_sentiment(docs, words.tokens, tokens, dim, bias, *self._length_rule())

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """After a training step, examples that the corpus reader has marked as dev data
        also calibrate, since a component sees them nowhere else. No others do."""
        examples = list(examples)
        marks = (DEV_MARK in example.reference.user_data for example in examples)
        if self._needs_calibration and all(marks):
            self.calibrate(examples)
            docs = [example.predicted for example in examples]
            self.set_annotations(docs, self.predict(docs))
        return dict(super().score(examples, **{"prefix": self.prefix, **kwargs}))

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the scores to held-out examples: how sharp they are, and how common each
        class is. A class that they lack keeps its offset."""
        self._require_weights()
        docs, gold = self._labelled(list(examples))
        present = gold.any(axis=0)
        if present.sum() < 2:
            logger.warning(f"{self.name}: not calibrated, as that takes two classes")
            return
        tokens, scores = self._reader.read(Words(docs), 1, self.cfg["longest"], 0)
        bias: Any = self.model.get_param("b")
        factor, fitted = fit_calibration(
            scores[:, present], bias[present], gold[:, present]
        )
        offsets = numpy.array(self.cfg["offsets"])
        offsets[present] = offsets[present].mean() + numpy.array(fitted)
        self.cfg.update(factor=factor, offsets=offsets.tolist())
        self.cfg["lean"] = self._find_lean(docs, gold, tokens.evidence)
        self._needs_calibration = False

    def after_loading(self) -> None:
        self._needs_calibration = False
        if self.model.has_param("b"):
            width = features_of(self.model).width - GATES
            shape = self.model.attrs["inputs"].width, len(self.labels)
            if self.model.get_param("W").shape != shape or width != shape[1]:
                raise ValueError("its labels do not match its weights")

    def _length_rule(self) -> tuple[int, float]:
        """The last arguments of `text_scores`."""
        return self.cfg["longest"], self.cfg["lean"]

    def _find_lean(self, docs: list[Doc], gold: Floats, evidence: Floats) -> float:
        """How far positive leads negative in a long text that is neutral or, without
        that class, half of each. Mostly this is the commoner class's advantage."""
        if not self._is_polar:
            return 0.0
        words = gold.repeat([len(doc) for doc in docs], axis=0)
        counts = words.sum(axis=0)
        middle = [i for i, k in enumerate(self.labels) if k == NEUTRAL and counts[i]]
        if not counts[(middle := middle or [0, 1])].all():
            return 0.0
        mean = (words[:, middle] / counts[middle]).mean(axis=1) @ evidence
        scores = self._bias() + self.cfg["factor"] * self.cfg["longest"] ** 0.5 * mean
        return float(scores[0] - scores[1])

    @property
    def _is_polar(self) -> bool:
        return self.labels[:2] == (POSITIVE, NEGATIVE)

    def _bias(self) -> Floats:
        return self.model.get_param("b") + numpy.array(self.cfg["offsets"], "float32")

    def _labelled(self, examples: Sequence[Example]) -> tuple[list[Doc], Any]:
        """The Docs that have words and a class, and their gold probabilities."""
        gold = class_table((eg.reference for eg in examples), self.labels, self.prefix)
        labelled = numpy.flatnonzero(gold.any(axis=1)).tolist()
        kept = [i for i in labelled if len(examples[i])]
        return [examples[i].predicted for i in kept], gold[kept]

    def _survey(self, examples: Iterable[Example]) -> list[str]:
        """The classes in the examples' `cats`. Beside sentiments, other keys are taken
        for another component's, unless a text has one in place of a sentiment."""
        names: set[str] = set()
        has_others = False
        for example in examples:
            cats = own_cats(example.reference.cats, self.prefix)
            names.update(cats)
            ours = [value for name, value in cats.items() if name in SENTIMENTS]
            has_others |= bool(ours) and not any(ours) and any(cats.values())
        sentiments = names.intersection(SENTIMENTS)
        return sorted(sentiments if sentiments and not has_others else names)

    def _refuse_new_class(self, cats: dict[str, float]) -> None:
        """A text that is marked as none of our classes would silently teach nothing."""
        ours = [cats[label] for label in self.labels if label in cats]
        if ours and not any(ours) and any(cats.values()):
            self.add_label(max(cats, key=cats.__getitem__))

    def _require_weights(self) -> None:
        if not self.model.has_param("b"):
            raise InputError(
                f"the component {self.name!r} is not trained. Train it with `deepnl "
                "train sentiment FILE -o DIR` or `spacy train`, or take the starter's: "
                'nlp.add_pipe("sentiment", source=spacy.load("spacy_deepnl"))'
            )


def _cross_entropy(scores: Floats, gold: Table) -> tuple[float, Table]:
    """A row of `gold` that is all zeros has no loss."""
    guessed = softmax(scores)
    loss = -(gold * numpy.log(guessed.clip(min=1e-30))).sum(dtype="float64")
    return float(loss), guessed * gold.sum(axis=1, keepdims=True) - gold


def _single_words(lexicons: dict[str, list[str]]) -> Iterator[list[str]]:
    for name, entries in lexicons.items():
        # Links and @names have no pieces, and one of them would stand for all.
        pieces = numpy.diff(spell_pieces(list(entries))[2])
        words = [e for e, n in zip(entries, pieces, strict=True) if n and " " not in e]
        if others := len(entries) - len(words):
            logger.warning(f"{name}: phrases, links and @names left out: {others:,}")
        yield words
