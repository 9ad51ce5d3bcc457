"""`deepnl config`: a task's ready config, fitted to the user's options."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.util import (
    dict_to_dot,
    get_sourced_components,
    load_model_from_config,
    registry,
)
from thinc.api import Config

from spacy_deepnl.corpus.labels import SRL
from spacy_deepnl.corpus.sources import iter_items
from spacy_deepnl.files import InputError, StrPath
from spacy_deepnl.workflows.callbacks import SWITCH_PIPES
from spacy_deepnl.workflows.corpora import CORPORA
from spacy_deepnl.workflows.earlier import fit_earlier_components, rename_component
from spacy_deepnl.workflows.labels import LabelMap, parse_label_map
from spacy_deepnl.workflows.pipelines import starting_pipeline
from spacy_deepnl.workflows.placement import Placement, place_new, place_resumed
from spacy_deepnl.workflows.roles import fit_config_to_data
from spacy_deepnl.workflows.sentiment import (
    SENTIMENT,
    add_resources,
    set_labelled_corpora,
)
from spacy_deepnl.workflows.settings import apply_overrides, explaining_config_errors
from spacy_deepnl.workflows.tasks import get_task

Paths = StrPath | Iterable[StrPath]

# Token attributes that a component sets, as against those that follow from the text.
_PREDICTED_ATTRS = (
    "TAG",
    "POS",
    "MORPH",
    "LEMMA",
    "DEP",
    "HEAD",
    "ENT_",
    "SENT_",
    "_.",
)


def make_config(
    task: str,
    train: Paths | None = None,
    *,
    dev: Paths | None = None,
    lang: str | None = None,
    base: StrPath | None = None,
    name: str | None = None,
    replace: bool = False,
    resume: bool = False,
    vectors: StrPath | None = None,
    gazetteers: Paths = (),
    labels: LabelMap = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    seed: int = 0,
    threads: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    data: list[Any] | None = None,
) -> Config:
    """The config that `train` uses, complete and ready for `spacy train`.

    task: "pos", "tag", "ner", "parser", "srl" or "sentiment".
    train, dev: Gold files. Without `dev`, a slice of `train` is held out.
    lang: The language's code; by default that of `base`, or else "en".
    base: A pipeline to copy and add the component to.
    name: The component's name.
    replace: Remove the base's component for this task.
    resume: Go on training the base's component for this task.
    vectors: A word2vec or GloVe file, or a pipeline that has vectors.
    gazetteers: Lists of names, each "[LABEL=]FILE".
    labels: Labels to rename or drop, as "PER=PERSON,MISC=O" or a dict.
    overrides: Any other settings, as {"training.max_epochs": 5}.
    data: Training data that is not for [paths], as `train` takes it.
    """
    spec = get_task(task)
    gazetteers = _paths(gazetteers)
    if (replace or resume) and (base is None or replace == resume):
        raise InputError("give either --replace or --resume, together with --base")
    if resume and (vectors or gazetteers or threads):
        raise InputError(
            "--resume keeps the component's settings; leave out --vectors, "
            "--gazetteer and --threads, or use --replace to train a new one"
        )
    start = starting_pipeline(base, lang)
    config = spec.ready_config()
    default_name = config["nlp"]["pipeline"][-1]
    if resume:
        placement = place_resumed(spec, start, name)
    else:
        placement = place_new(spec, start, name, default_name, replace)
    reads_base = fit_earlier_components(config, start, placement.name)
    columns = {"text_column": text_column, "label_column": label_column}
    if task == SRL and (data := data or _paths(train)):
        fit_config_to_data(config, data, start, encoding=encoding, **columns)

    config["nlp"]["lang"] = start.lang
    config["nlp"]["tokenizer"] = start.config.interpolate()["nlp"]["tokenizer"]
    if task == SENTIMENT:
        add_resources(config, _paths(vectors), gazetteers, encoding)
    elif vectors is not None:
        config = _add_vectors(config, vectors, base, start)
    if gazetteers and task != SENTIMENT:
        reader = {
            "@readers": "spacy_deepnl.Gazetteer.v1",
            "files": gazetteers,
            "encoding": encoding,
        }
        config = _add_feature(config, "gazetteer", "Gazetteer", reader)
    config = _filled(config)

    component = config["components"][default_name]
    if threads is not None and "threads" in component:
        component["threads"] = threads
    config["system"]["seed"] = seed
    config["paths"].update(train=_paths(train) or None, dev=_paths(dev) or None)
    if task == SENTIMENT:
        set_labelled_corpora(config, labels, encoding=encoding, **columns)
    else:
        _set_corpora(config, parse_label_map(labels), encoding=encoding, **columns)
    rename_component(config, default_name, placement.name)
    if base is not None:
        _add_base(config, _path(base), start, placement, resume)
    with explaining_config_errors():
        apply_overrides(config, overrides or {})
        if base is not None:
            _rest_unneeded_components(config, start, placement.name, reads_base)
        _validate(config.interpolate(), start, placement.name)
    return config


def _filled(config: Config) -> Config:
    """With every default written out. Sourced components stay as they are written."""
    sourced = {n: config["components"][n] for n in get_sourced_components(config)}
    filled = load_model_from_config(config, auto_fill=True).config
    filled["components"].update(sourced)
    return filled


def _path(path: StrPath) -> str:
    if "${" in os.fspath(path):
        raise InputError("a config cannot hold a path with ${ in it; rename it", path)
    return os.fspath(path)


def _paths(paths: Paths | None) -> list[str]:
    return [] if paths is None else [_path(path) for path in iter_items(paths)]


def _add_vectors(
    config: Config, vectors: StrPath, base: StrPath | None, start: Language
) -> Config:
    reader = {"@readers": "spacy_deepnl.Vectors.v1", "source": _path(vectors)}
    component = config["components"][config["nlp"]["pipeline"][-1]]
    # Vectors hold more than the usual width has room for, and need gentler steps.
    component["model"]["tok2vec"]["embedding_width"] = 96
    config["training"]["optimizer"]["learn_rate"] /= 2
    if component["factory"] == "deepnl_ner":
        component["model"]["tok2vec"]["width"] = 256
        config["training"]["dropout"] = 0.35
    # The base's table is in the Vocab already, and needs no second copy.
    is_shared = (
        base is not None
        and os.path.realpath(vectors) == os.path.realpath(base)
        and start.vocab.vectors.size > 0
    )
    return _add_feature(config, "vectors", "Vector", None if is_shared else reader)


def _add_feature(
    config: Config, key: str, kind: str, reader: dict[str, Any] | None
) -> Config:
    name = config["nlp"]["pipeline"][-1]
    features = {key: {"@misc": f"spacy_deepnl.{kind}Feature.v1"}}
    model = {"tok2vec": {"features": features}}
    config = config.merge({"components": {name: {"model": model}}})
    if reader is None:
        return config
    data = {"features": {key: reader}}
    return config.merge({"initialize": {"components": {name: data}}})


def _set_corpora(config: Config, renames: dict[str, str], **settings: Any) -> None:
    for part in ("train", "dev"):
        del config["corpora"][part]["@readers"]
        config["corpora"][part].update(settings)
    config["corpora"] = {
        "@readers": CORPORA,
        "labels": [list(pair) for pair in renames.items()],
        "seed": "${system.seed}",
        **config["corpora"],
    }


def _add_base(
    config: Config, source: str, base: Language, placement: Placement, resume: bool
) -> None:
    name, pipeline = placement
    base_config = base.config.interpolate()
    frozen = [other for other in pipeline if other != name]
    at = pipeline.index(name)
    config["nlp"] = {
        **base_config["nlp"],
        "pipeline": [*pipeline[:at], *config["nlp"]["pipeline"], *pipeline[at + 1 :]],
        "disabled": [other for other in frozen if other in base.disabled],
    }
    for sourced in pipeline if resume else frozen:
        config["components"][sourced] = {"source": source}
    if resume:
        config["initialize"]["components"].pop(name, None)
    config["initialize"]["tokenizer"] = base_config["initialize"]["tokenizer"]
    config["initialize"]["before_init"] = {
        "@callbacks": "spacy.copy_from_base_model.v1",
        "tokenizer": source,
        "vocab": source,
    }
    training = config["training"]
    training["frozen_components"] = [*frozen, *training["frozen_components"]]
    ignored = dict.fromkeys(base_config["training"]["score_weights"])
    training["score_weights"] = ignored | training["score_weights"]


def _rest_unneeded_components(
    config: Config, base: Language, name: str, reads_base: bool
) -> None:
    """Run the frozen components that `name` reads from, and switch off the others."""
    training, pipeline = config["training"], config["nlp"]["pipeline"]
    component = config["components"][name]
    if "source" in component:
        component = base.get_pipe_config(name)
    enabled = [n for n in training["frozen_components"] if n in base.pipe_names]
    annotating = training["annotating_components"]
    if reads_base or (not annotating and _reads_annotations(component)):
        earlier = pipeline[: pipeline.index(name)]
        needed = {*enabled, *annotating}
        training["annotating_components"] = [n for n in earlier if n in needed]
    if idle := [n for n in enabled if n not in training["annotating_components"]]:
        switch = {"@callbacks": SWITCH_PIPES, "names": idle}
        training["before_update"] = {**switch, "enabled": False}
        training["before_to_disk"] = {**switch, "enabled": True}


def _reads_annotations(component: dict[str, Any]) -> bool:
    return any(
        (key.endswith(".@architectures") and "Listener" in value)
        or (key.endswith(".attr") and str(value).upper().startswith(_PREDICTED_ATTRS))
        for key, value in dict_to_dot(component["model"]).items()
    )


def _validate(config: Config, start: Language, name: str) -> None:
    """Build the parts that need no data, so that a bad setting shows at once."""
    component = dict(config["components"][name])
    if factory := component.pop("factory", None):
        start.create_pipe(factory, name, config=component)
    registry.resolve(config["training"], schema=ConfigSchemaTraining)
    # Values beyond these pass spaCy's validation, and then break its loop.
    limits = {
        "seed": (0, 2**32),
        "dropout": (0, 1),
        "eval_frequency": (1, float("inf")),
        "accumulate_gradient": (1, float("inf")),
    }
    for key, (low, high) in limits.items():
        value = config["training"][key]
        if isinstance(value, int | float) and not low <= value < high:
            raise InputError(f"found {key} {value}, expected {low} <= {key} < {high}")
