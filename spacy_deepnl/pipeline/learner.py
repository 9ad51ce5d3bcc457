"""What the tagger, the recogniser and the parser share: learning labels for words."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, Protocol

import numpy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import logger, minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from spacy_deepnl.devices import explaining_gpu_memory
from spacy_deepnl.files import InputError
from spacy_deepnl.kernels import KeyIndex, Words
from spacy_deepnl.models.encoder import is_window_encoder, parts_of
from spacy_deepnl.pipeline.component import Component, check_label_count
from spacy_deepnl.pipeline.gold import Gold, align_gold

UNKNOWN = -1

_LESS_TRAINING = "lower training.batcher.size, or the encoder's embedding_width"


class Predictor(Protocol):
    def is_current(self) -> bool:
        """Whether the model's weights are known to be the ones that this holds."""


class WordLearner[D: Predictor](Component):
    """The model reads `Words`, and its first layer is the encoder. Its last has the
    dimension nO once there are labels to give. A decoder, D, is its faster form."""

    task: str  # as `deepnl train` names it
    max_labels = 4000  # a CRF's time for a token is quadratic in them
    architecture: tuple[str, str]  # the model's name, and its name in a config
    gold_columns: list[Any]  # the last one holds the labels

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Words, Any],
        name: str,
        *,
        threads: int,
        cache_megabytes: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(vocab, model, name, threads=threads, scorer=scorer)
        if model.name != self.architecture[0]:
            raise ValueError(
                f"The model of {name!r} must be {self.architecture[1]}; "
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
        if not self.cfg["labels"]:
            raise InputError(
                f"the training data has no labels for {self.name!r}; "
                f"give data annotated for the task {self.task!r}"
            )
        self.fit_model_to_labels()

    def add_gradients(self, examples: list[Example], drop: float) -> float | None:
        """Learn from a batch, adding any labels and words that are new."""
        self._require_weights()
        words = Words([example.predicted for example in examples])
        if not words:
            return None
        gold = self.read_gold(examples, words)
        self._add_labels(self._labels_in(gold, examples))
        set_dropout_rate(self.model, drop)
        with explaining_gpu_memory(_LESS_TRAINING):
            return self.learn(words, gold)

    def finish_update(self, sgd: Optimizer) -> None:
        with explaining_gpu_memory(_LESS_TRAINING):
            super().finish_update(sgd)

    def read_gold(self, examples: Sequence[Example], words: Words) -> Any:
        """What the methods below take as `gold`."""
        return align_gold(examples, words, self.gold_columns)

    def learn(self, words: Words, gold: Any) -> float:
        """Add a batch's gradients to the model, and return its loss."""
        raise NotImplementedError

    def fit_model_to_labels(self) -> None:
        raise NotImplementedError

    def make_decoder(self, cache_bytes: int) -> D:
        raise NotImplementedError

    def check_label(self, label: str) -> None:
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label must be a non-empty string, not {label!r}")

    def decoder(self) -> D:
        decoder = self._decoder.value
        if decoder is None or not decoder.is_current():
            self._require_weights()
            decoder = self.make_decoder(int(self.cache_megabytes * 2**20))
            self._decoder.value = decoder
        return decoder

    def forget_decoder(self) -> None:
        self._decoder = _Transient()

    def label_indices(self, ids: NDArray[numpy.uint64]) -> NDArray[numpy.int64]:
        """The position in `labels` of each label's id, or UNKNOWN."""
        rows = KeyIndex(self._label_ids).find(numpy.ascontiguousarray(ids))
        return numpy.where(rows > 0, rows - 1, UNKNOWN).astype("int64")

    def after_loading(self) -> None:
        self._intern_labels()

    def _survey(self, examples: Iterable[Example]) -> list[str]:
        """The labels in the data. Reports how many words have none to learn from."""
        labels: set[str] = set()
        total = unknown = 0
        for batch in minibatch(examples, 256):
            words = Words([example.predicted for example in batch])
            gold = self.read_gold(batch, words)
            labels.update(self._labels_in(gold, batch))
            total += len(words)
            unknown += int(self.is_unknown(gold).sum())
        if labels and unknown:
            logger.warning(
                f"{self.name}: {unknown:,} of {total:,} training tokens have missing "
                "or misaligned labels, and are treated as unknown"
            )
        return sorted(labels)

    def is_unknown(self, gold: Any) -> NDArray[numpy.bool_]:
        raise NotImplementedError

    def _labels_in(self, gold: Any, examples: Sequence[Example]) -> list[str]:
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
                self.fit_model_to_labels()
        return len(new)

    def _intern_labels(self) -> None:
        self._label_ids = numpy.array(
            list(map(self.intern, self.cfg["labels"])), "uint64"
        )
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


def vary_sequences(words: Words, gold: Gold, share: float) -> None:
    """Cut the batch at a share of its sentence starts and run on over the rest, so
    that one model serves single sentences and running text, however it was fed."""
    starts = gold.sentence_starts()
    starts[words.bounds[:-1]] = True
    words.cut(starts & (numpy.random.random(len(starts)) < share))


class _Transient:
    """Holds something that copies and pickles leave behind."""

    value: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Transient, ()
