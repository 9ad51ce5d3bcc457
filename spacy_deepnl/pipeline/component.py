"""What all our trainable components share: batching, updates and saving."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from spacy_deepnl.files import InputError, excerpt

FORMAT_VERSION = 1
CHECKSUM = "model_crc32"  # in a saved cfg; version 0.1.0 wrote none
COMPRESSED = "model.zst"

# On one thread, larger batches fall out of the processor's cache. Several threads need
# more than that each to repay starting them.
TOKENS_ALONE, TOKENS_PER_THREAD = 4096, 8192
TOKENS_ON_GPU = 65536


class Component(TrainablePipe):  # type: ignore[misc]
    """`cfg` holds only what training decides. spaCy lets a saved `cfg` win over the
    config, so settings kept there could not be changed when loading."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str,
        *,
        threads: int,
        scorer: Callable[..., Any] | None,
    ) -> None:
        if threads < 1:
            raise ValueError(f"threads is {threads}; use 1 or more")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {"format_version": FORMAT_VERSION}
        self.threads = threads
        self.scorer = scorer

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        limit = TOKENS_ALONE if self.threads == 1 else TOKENS_PER_THREAD * self.threads
        if self.model.ops.name == "cupy":
            limit = TOKENS_ON_GPU
        batch, tokens = [], 0
        for doc in stream:
            batch.append(doc)
            tokens += len(doc)
            if tokens >= limit or len(batch) >= batch_size:
                yield from super().pipe(batch, batch_size=len(batch))
                batch, tokens = [], 0
        yield from super().pipe(batch, batch_size=batch_size)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        if (loss := self.add_gradients(examples, drop)) is not None:
            losses[self.name] += loss
            if sgd:
                self.finish_update(sgd)
        return losses

    def add_gradients(self, examples: list[Example], drop: float) -> float | None:
        """Returns the batch's loss, or None if it has nothing to learn from."""
        raise NotImplementedError

    def to_disk(
        self, path: str | Path, *, exclude: Iterable[str] = (), compress: bool = False
    ) -> None:
        """compress: It pays only if the weights have been rounded."""
        exclude = list(exclude)
        TrainablePipe.to_disk(self, path, exclude=exclude)
        if compress:
            plain = Path(path, "model")
            Path(path, COMPRESSED).write_bytes(zstd.compress(plain.read_bytes(), 1))
            plain.unlink()
        if "cfg" not in exclude and "model" not in exclude:
            srsly.write_json(Path(path, "cfg"), {**self.cfg, CHECKSUM: _checksum(path)})

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        def load(skip: list[str]) -> None:
            TrainablePipe.from_disk(self, path, exclude=[*skip, "model"])
            if "model" not in skip:
                file = _model_file(path)
                data = file.read_bytes()
                is_plain = file.name != COMPRESSED
                self.model.from_bytes(data if is_plain else zstd.decompress(data))

        self._load(load, exclude, path)
        return self

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._load(
            lambda skip: TrainablePipe.from_bytes(self, bytes_data, exclude=skip),
            exclude,
        )
        return self

    def intern(self, label: str) -> int:
        """The id of a string that must outlive any memory zone."""
        return self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def before_loading_model(self) -> None:
        """Make the model ready to take saved sizes."""

    def after_loading(self) -> None:
        """Derive what is not saved; raise ValueError if the parts do not fit."""

    def _load(
        self,
        load: Callable[[list[str]], object],
        exclude: Iterable[str],
        path: str | Path | None = None,
    ) -> None:
        exclude = list(exclude)
        with loading(self.name, path):
            load([*exclude, "model"])
            check_version(self.name, self.cfg["format_version"], path)
            checksum = self.cfg.pop(CHECKSUM, None)
            # spaCy takes a missing cfg for an empty one.
            if path and "cfg" not in exclude and not Path(path, "cfg").is_file():
                raise ValueError("its cfg is missing")
            if "model" not in exclude:
                if path and checksum not in (None, _checksum(path)):
                    raise ValueError("its model fails the checksum in its cfg")
                self.before_loading_model()
                load([*exclude, "cfg", "vocab"])
                self.after_loading()


class StaticComponent(Component):
    """One that learns when it is initialised, and takes no training steps."""

    @property
    def is_trainable(self) -> bool:
        return False

    def update(
        self,
        examples: Iterable[Example],
        *,
        losses: dict[str, float] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        return {} if losses is None else losses


def _model_file(folder: str | Path) -> Path:
    """Saving over a compressed model leaves both files, and the plain one is newer."""
    plain, compressed = Path(folder, "model"), Path(folder, COMPRESSED)
    return compressed if compressed.exists() and not plain.exists() else plain


def _checksum(folder: str | Path) -> int:
    """Shapes cannot show a changed byte, or a model from another run."""
    return zlib.crc32(_model_file(folder).read_bytes())


@contextmanager
def loading(name: str, path: str | Path | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, TypeError, AttributeError) as error:
        raise InputError(
            f"the saved component {name!r} is damaged or does not match its "
            f"config ({error}); restore it or train it again",
            path,
        ) from error


def check_label_count(name: str, labels: Sequence[str], limit: int) -> None:
    if len(labels) > limit:
        raise InputError(
            f"found {len(labels):,} labels for {name!r}, such as "
            f"{excerpt(list(labels[:5]))}, which is over the limit of {limit:,}; check "
            "that --label-column names the labels, or merge some with --labels"
        )


def check_version(name: str, version: object, path: str | Path | None) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"the component {name!r} was saved in format {version}, and this "
            f"release reads format {FORMAT_VERSION}; upgrade spacy-deepnl",
            path,
        )
