"""Both sides' trained models, made on first use and kept in the work folder."""

import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.util import load_config, registry
from thinc.api import Config

import spacy_deepnl

from . import crfsuite
from .datasets import PARSER, Dataset, join_sentences
from .run import OURS, PEER, Run, log
from .spacy_train import spacy_train

PEER_EPOCHS = 15
FURTHER_EPOCHS = 3
COMPONENTS = Path(__file__).parents[1] / "components"


def our_model(
    run: Run, dataset: Dataset, *, resources: bool = False, vectors: Path | None = None
) -> Path:
    """Our default model, one with outside vectors and gazetteers, or with `vectors`."""

    def train(scratch: Path) -> Path:
        with redirect_stdout(sys.stderr):
            spacy_deepnl.train(
                dataset.task.name,
                dataset.source(run.data, "train", scratch),
                dev=dataset.source(run.data, "dev", scratch),
                output=scratch / "model",
                lang=dataset.lang,
                **(_resources(run.data) if resources else {"vectors": vectors}),
            )
        return scratch / "model"

    name = f"{dataset.name}-resources" if resources else dataset.name
    if vectors:
        name += f"-{vectors.stem}"
    return kept(run, run.work / OURS / name, train, afresh=run.retrain)


def train_ready_config(
    run: Run, dataset: Dataset, scratch: Path, *, gpu: bool = False
) -> Path:
    """`spacy train` on our config in `components/`; on a GPU, for the peer's epochs."""
    config = load_config(COMPONENTS / dataset.task.component / "config.cfg")
    if gpu:
        config["training"]["max_epochs"] = PEER_EPOCHS
    return spacy_train(
        config,
        dataset.source(run.data, "train", scratch),
        dataset.save(dataset.read(run.data, "dev"), scratch / "dev.spacy"),
        dataset.task.metric,
        scratch,
        gpu,
    )


def our_gpu_model(run: Run, dataset: Dataset, *, afresh: bool = False) -> Path:
    train = partial(train_ready_config, run, dataset, gpu=True)
    return kept(run, run.work / OURS / f"{dataset.name}-gpu", train, afresh=afresh)


def spacy_model(
    run: Run,
    dataset: Dataset,
    *,
    sentences: int = 1,
    afresh: bool = False,
    gpu: bool = False,
) -> Path:
    """spaCy's efficiency config, trained on Docs of so many sentences.

    Single sentences keep their gold tokens. Longer Docs stand for raw text, and go
    through spaCy's tokenizer as they will when it is tested. A parser is slow to train,
    so for longer Docs the one trained on sentences goes on for some more epochs.
    """

    def train(scratch: Path) -> Path:
        train, dev = (
            join_sentences(dataset.read(run.data, split), sentences)
            for split in ("train", "dev")
        )
        goes_on = sentences > 1 and dataset.task == PARSER
        epochs = FURTHER_EPOCHS if goes_on else PEER_EPOCHS
        config = _efficiency_config(dataset, train, epochs, gold_tokens=sentences == 1)
        if goes_on:
            source = str(spacy_model(run, dataset))
            config["components"] = {n: {"source": source} for n in config["components"]}
        return spacy_train(
            config,
            dataset.save(train, scratch / "train.spacy"),
            dataset.save(dev, scratch / "dev.spacy"),
            dataset.task.metric,
            scratch,
            gpu,
        )

    path = run.work / PEER / f"{dataset.name}-spacy-{sentences}{'-gpu' if gpu else ''}"
    return kept(run, path, train, afresh=afresh)


def crfsuite_model(run: Run, dataset: Dataset) -> Path:
    def train(scratch: Path) -> Path:
        crfsuite.train(dataset.read(run.data, "train"), scratch / "model")
        return scratch / "model"

    return kept(run, run.work / PEER / f"{dataset.name}.crfsuite", train)


def kept(
    run: Run, path: Path, train: Callable[[Path], Path], *, afresh: bool = False
) -> Path:
    """Only a finished model is moved to `path`, so no broken one is ever reused."""
    if not path.exists() or (afresh and path not in run.trained):
        log(f"Training {path.relative_to(run.work)}")
        with run.scratch() as scratch:
            model = train(scratch)
            path.parent.mkdir(exist_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            model.replace(path)
        run.trained.add(path)
    return path


def _resources(data: Path) -> dict[str, Any]:
    folder = data / "tagging" / "senna_gazetteer"
    return {
        "vectors": "en_core_web_lg",
        "gazetteers": [
            f"{label}={folder / f'ner.{label.lower()}.lst.gz'}"
            for label in ("LOC", "MISC", "ORG", "PER")
        ],
        # The gazetteers' encoding. CoNLL-2003 is ASCII, which it includes.
        "encoding": "iso-8859-1",
    }


def _efficiency_config(
    dataset: Dataset, train: list[Doc], epochs: int, *, gold_tokens: bool
) -> Config:
    config = init_config(
        lang=dataset.lang, pipeline=[dataset.task.peer_factory], optimize="efficiency"
    )
    for corpus in config["corpora"].values():
        corpus["gold_preproc"] = gold_tokens
    # Batches grow during training, so the steps are counted with the batcher itself.
    batcher = registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
    steps = sum(1 for _ in range(epochs) for _ in batcher(train))
    config["training"].update(
        max_epochs=epochs,
        max_steps=0,
        patience=0,
        # Shuffling changes the count a little; the last evaluation must still come.
        eval_frequency=int(0.98 * steps / epochs),
    )
    return config
