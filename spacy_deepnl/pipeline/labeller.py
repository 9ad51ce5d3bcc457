"""The part that the tagger and the entity recogniser share: one label a word."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import logger, minibatch
from spacy.vocab import Vocab
from thinc.api import Optimizer, Ragged, set_dropout_rate

from spacy_deepnl.devices import explaining_gpu_memory
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import KeyIndex, Words
from spacy_deepnl.models.encoder import is_window_encoder, parts_of
from spacy_deepnl.models.tagger import TaggerModel, clear_labels, set_labels
from spacy_deepnl.pipeline.component import Component, check_label_count
from spacy_deepnl.pipeline.decoder import Decoder, WindowDecoder
from spacy_deepnl.pipeline.gold import Gold, Indices, align_gold
from spacy_deepnl.pipeline.gpu_decoder import GpuDecoder, fits_gpu

UNKNOWN = -1

_LESS_TRAINING = "lower training.batcher.size, or the encoder's embedding_width"


class Scored(NamedTuple):
    words: Words
    scores: Any  # (words, classes)


class SequenceLabeller(Component):
    """Subclasses say how labels become the CRF's classes, and how those are written."""

    task: str  # as `deepnl train` names it
    gold_columns: list[Any]  # the last one holds the labels
    cut_share: float  # of the sentence starts, at which training cuts a sequence
    max_labels = 4000  # a token's time is quadratic in the classes

    def __init__(
        self,
        vocab: Vocab,
        model: TaggerModel,
        name: str,
        *,
        threads: int,
        cache_megabytes: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(vocab, model, name, threads=threads, scorer=scorer)
        if model.name != "deepnl_crf_tagger":
            raise ValueError(
                f"The model of {name!r} must be spacy_deepnl.CRFTagger.v1; "
                "put any other encoder in that model's tok2vec section"
            )
        self.cache_megabytes = cache_megabytes
        self.cfg["labels"] = []
        self._label_ids = numpy.zeros(0, "uint64")
        self._decoder: _Transient = _Transient()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        """Returns 1 if the label is new. A trained model keeps what it has learned."""
        return self._add_labels([label])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        features: dict[str, Any] | None = None,
    ) -> None:
        """Start from fresh weights. `features` holds data for the features of those
        names: a gazetteer's lists, or a table of vectors."""
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        tok2vec = self.model.layers[0]
        if features:
            if not is_window_encoder(tok2vec):
                raise InputError(
                    f"{self.name!r} has no window encoder to take features"
                )
            parts_of(tok2vec).embedding.attrs["extractor"].data = features
        sample = islice((eg.predicted for eg in get_examples() if len(eg)), 10)
        self.model.initialize(X=Words(list(sample) or [Doc(self.vocab, words=["a"])]))
        self._add_labels(self._survey(get_examples()) if labels is None else labels)
        if not self.labels:
            raise InputError(
                f"the training data has no labels for {self.name!r}; "
                f"give data annotated for the task {self.task!r}"
            )
        set_labels(self.model, self.legal_transitions())

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch, adding any labels and words that are new."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        self._require_weights()
        words = Words([example.predicted for example in examples])
        if not words:
            return losses
        gold = align_gold(examples, words, self.gold_columns)
        self._add_labels(self._labels_in(gold, examples))
        _vary_sequences(words, gold, self.cut_share)
        set_dropout_rate(self.model, drop)
        with explaining_gpu_memory(_LESS_TRAINING):
            scores, backprop = self.model.begin_update(words)
            loss, d_scores = self._loss(gold, Scored(words, scores))
            backprop(d_scores)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        with explaining_gpu_memory(_LESS_TRAINING):
            super().finish_update(sgd)

    def get_loss(
        self, examples: Iterable[Example], scores: Scored
    ) -> tuple[float, Any]:
        """The CRF's loss and its gradient with respect to the words' scores."""
        gold = align_gold(list(examples), scores.words, self.gold_columns)
        return self._loss(gold, scores)

    def legal_transitions(self) -> NDArray[numpy.bool_]:
        """A mask in the shape of the CRF's transitions."""
        raise NotImplementedError

    def gold_classes(self, gold: Gold, bounds: Indices) -> NDArray[numpy.int64]:
        """Each word's class, or UNKNOWN."""
        raise NotImplementedError

    def check_label(self, label: str) -> None:
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label must be a non-empty string, not {label!r}")

    def decoder(self) -> Decoder:
        decoder = self._decoder.value
        if decoder is None or not decoder.is_current():
            self._require_weights()
            temperature = self.cfg.get("temperature", 1.0)
            cache_bytes = int(self.cache_megabytes * 2**20)
            decoder = _make_decoder(self.model, temperature, cache_bytes)
            self._decoder.value = decoder
        return decoder

    def forget_decoder(self) -> None:
        self._decoder = _Transient()

    def label_indices(self, ids: NDArray[numpy.uint64]) -> NDArray[numpy.int64]:
        """The position in `labels` of each label's id, or UNKNOWN."""
        rows = KeyIndex(self._label_ids).find(numpy.ascontiguousarray(ids))
        return numpy.where(rows > 0, rows - 1, UNKNOWN).astype("int64")

    def before_loading_model(self) -> None:
        clear_labels(self.model)

    def after_loading(self) -> None:
        self._intern_labels()
        crf = self.model.layers[-1]
        if crf.has_dim("nO") and crf.get_dim("nO") + 1 != len(self.legal_transitions()):
            raise ValueError("its labels do not match its weights")

    def _loss(self, gold: Gold, scored: Scored) -> tuple[float, Any]:
        words, scores = scored
        classes = self.gold_classes(gold, words.bounds)[:, None]
        permitted = (classes == numpy.arange(scores.shape[1])) | (classes == UNKNOWN)
        lengths = self.model.ops.asarray1i(numpy.diff(words.bounds))
        crf = self.model.layers[-1]
        loss, backprop = crf.begin_update((Ragged(scores, lengths), permitted))
        return loss, backprop(1.0).dataXd

    def _survey(self, examples: Iterable[Example]) -> list[str]:
        """The labels in the data. Reports how many words have none to learn from."""
        labels: set[str] = set()
        total = unknown = 0
        for batch in minibatch(examples, 256):
            words = Words([example.predicted for example in batch])
            gold = align_gold(batch, words, self.gold_columns)
            labels.update(self._labels_in(gold, batch))
            total += len(words)
            unknown += int(self.is_unknown(gold).sum())
        if labels and unknown:
            logger.warning(
                f"{self.name}: {unknown:,} of {total:,} training tokens have missing "
                "or misaligned labels, and are treated as unknown"
            )
        return sorted(labels)

    def is_unknown(self, gold: Gold) -> NDArray[numpy.bool_]:
        raise NotImplementedError

    def _labels_in(self, gold: Gold, examples: Sequence[Example]) -> list[str]:
        ids = numpy.unique(gold.tokens[gold.first, -1]).tolist()
        return [examples[0].reference.vocab.strings[i] for i in ids if i]

    def _add_labels(self, labels: Iterable[str]) -> int:
        known = set(self.cfg["labels"])
        new = [label for label in dict.fromkeys(labels) if label not in known]
        check_label_count(self.name, [*known, *new], self.max_labels)
        for label in new:
            self.check_label(label)
        if new:
            self.cfg["labels"] += new
            self._intern_labels()
            if self.model.layers[-1].has_dim("nO"):
                set_labels(self.model, self.legal_transitions())
        return len(new)

    def _intern_labels(self) -> None:
        self._label_ids = numpy.array(list(map(self.intern, self.labels)), "uint64")
        self.forget_decoder()

    def _require_weights(self) -> None:
        if not self.model.layers[-1].has_dim("nO"):
            source = "tagger" if self.task == "tag" else self.task
            raise InputError(
                f"the component {self.name!r} is not trained. Train it with `deepnl "
                f"train {self.task} FILE -o DIR` or `spacy train`, or take the "
                f'starter\'s: nlp.add_pipe("{source}", '
                'source=spacy.load("spacy_deepnl"))'
            )


def _make_decoder(model: TaggerModel, temperature: float, cache_bytes: int) -> Decoder:
    if not is_window_encoder(model.layers[0]):
        return Decoder(model, temperature)
    kind = GpuDecoder if fits_gpu(model) else WindowDecoder
    return kind(model, temperature, cache_bytes)


def _vary_sequences(words: Words, gold: Gold, share: float) -> None:
    """Cut the batch at a share of its sentence starts and run on over the rest, so
    that one model serves single sentences and running text, however it was fed."""
    starts = gold.sentence_starts()
    starts[words.bounds[:-1]] = True
    words.cut(starts & (numpy.random.random(len(starts)) < share))


class _Transient:
    """Holds something that copies and pickles leave behind."""

    value: Decoder | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Transient, ()
