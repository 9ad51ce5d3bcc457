"""`deepnl train`: from gold data to a trained pipeline."""

import logging
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.util import get_sourced_components, load_model_from_config, registry
from thinc.api import Config, fix_random_seed

from spacy_deepnl.corpus.labels import SRL
from spacy_deepnl.corpus.sources import iter_items
from spacy_deepnl.devices import use_gpu
from spacy_deepnl.files import StrPath, check_output_directory
from spacy_deepnl.workflows.config import make_config
from spacy_deepnl.workflows.finishing import finish
from spacy_deepnl.workflows.loop import fit
from spacy_deepnl.workflows.pipelines import load_pipeline
from spacy_deepnl.workflows.roles import disable_stranded_labellers, role_table
from spacy_deepnl.workflows.scoring import predict, score_table
from spacy_deepnl.workflows.sentiment import SENTIMENT, sentiment_table
from spacy_deepnl.workflows.settings import explaining_config_errors
from spacy_deepnl.workflows.tasks import get_task
from spacy_deepnl.workflows.tree_scores import PARSER

logger = logging.getLogger(__name__)


def train(
    task: str,
    train: Any,
    *,
    dev: Any = None,
    output: StrPath | None = None,
    gpu_id: int | None = None,
    **options: Any,
) -> Language:
    """Train a component, and return a pipeline that holds its best checkpoint.

    task: "pos", "tag", "ner", "parser", "srl" or "sentiment".
    train, dev: Paths, a DataFrame, or an iterable of Docs, Examples or records.
        Without `dev`, a slice of `train` is held out.
    output: A folder to save the pipeline in.
    gpu_id: Calls `spacy.require_gpu` with this first.
    options: Those of `make_config`: lang, base, name, replace, resume, vectors,
        gazetteers, labels, encoding, text_column, label_column, seed, threads and
        overrides.
    """
    use_gpu(gpu_id)
    if output is not None:
        check_output_directory(output)
    if task == SRL:  # whether it has trees decides the pipeline
        train = options["data"] = list(iter_items(train))
    config = make_config(task, **options)
    with explaining_config_errors():
        nlp, training = _create_pipeline(config)
        train_examples, dev_examples = _read_examples(nlp, train, dev)
        untouched = [*training["frozen_components"], *get_sourced_components(config)]
        with nlp.select_pipes(disable=sorted(set(untouched))):
            nlp.initialize(lambda: train_examples, sgd=training["optimizer"])
    logger.info(
        "Training on %s words, with %s words of dev data.",
        *(f"{sum(map(len, part)):,}" for part in (train_examples, dev_examples)),
    )
    fix_random_seed(training["seed"])
    scores = fit(nlp, train_examples, dev_examples, training)

    if options.get("base") is not None:
        _inherit_meta(nlp, options["base"])
    spec = get_task(task)
    own_scores = {k: v for k, v in scores.items() if k.startswith(spec.score_prefix)}
    nlp.meta.setdefault("performance", {}).update(own_scores)
    predicted = predict(nlp, dev_examples)
    nlp.meta["dev_scores"] = (
        sentiment_table(predicted)
        if task == SENTIMENT
        else role_table(nlp, predicted)
        if task == SRL
        else score_table(spec, predicted)
    )
    if training["before_to_disk"] is not None:
        nlp = training["before_to_disk"](nlp)
    if task == PARSER:
        disable_stranded_labellers(nlp, train_examples)
    nlp.config["training"].update(before_update=None, before_to_disk=None)
    return finish(nlp, output)


def _create_pipeline(config: Config) -> tuple[Language, dict[str, Any]]:
    """The pipeline before initialisation, and its [training] section resolved."""
    fix_random_seed(config.interpolate()["training"]["seed"])
    nlp = load_model_from_config(config, auto_fill=True)
    settings = nlp.config.interpolate()
    training = registry.resolve(settings["training"], schema=ConfigSchemaTraining)
    # This copies the base's tokenizer, which reading the data needs. spaCy would
    # call it only later, in `initialize`.
    hook = registry.resolve({"hook": settings["initialize"]["before_init"]})["hook"]
    if hook is not None:
        hook(nlp)
        nlp.config["initialize"]["before_init"] = None
    return nlp, training


def _read_examples(
    nlp: Language, train: Any, dev: Any
) -> tuple[list[Example], list[Example]]:
    """Call the config's reader directly, since a config cannot hold a DataFrame."""
    settings = nlp.config.interpolate()["corpora"]
    create_corpora = registry.readers.get(settings.pop("@readers"))
    settings["train"]["path"] = train
    if dev is not None:
        settings["dev"]["path"] = dev
    corpora = create_corpora(**settings)
    return list(corpora["train"](nlp)), list(corpora["dev"](nlp))


def _inherit_meta(nlp: Language, base: StrPath) -> None:
    """The base's terms and scores still hold for the components that came from it."""
    everything = ["vocab", "tokenizer", *nlp.component_names]
    meta = load_pipeline(base, exclude=everything).meta
    for key in ("license", "sources", "performance"):
        if key in meta:
            nlp.meta[key] = meta[key]
    nlp.meta.get("performance", {}).pop("speed", None)
