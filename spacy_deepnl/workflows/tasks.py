"""What `deepnl train` can train, and how each task relates to spaCy's components."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from spacy.util import load_config_from_str
from thinc.api import Config

from spacy_deepnl.files import InputError


@dataclass(frozen=True)
class Task:
    name: str
    config_file: str
    label_attr: str  # the token attribute that holds the label
    score_prefix: str  # of spaCy's scores for the task
    factory: str
    stock_factories: tuple[str, ...]  # spaCy's components for the same job
    overwriters: tuple[str, ...]  # factories that set the label as a sideline
    consumers: tuple[str, ...]  # factories that read the label
    providers: tuple[str, ...] = ()  # factories whose labels it reads

    def ready_config(self) -> Config:
        resource = files("spacy_deepnl.components").joinpath(self.config_file)
        config: Config = load_config_from_str(resource.read_text("utf-8"))
        return config

    def is_done_by(self, component: Mapping[str, Any]) -> bool:
        """Whether a section of [components] is a model for this task alone."""
        if component["factory"] == self.factory:
            return bool(component.get("attr", self.name) == self.name)
        return component["factory"] in self.stock_factories


TASKS = {
    task.name: task
    for task in (
        Task(
            name="pos",
            config_file="tagger/pos.cfg",
            label_attr="POS",
            score_prefix="pos_",
            factory="deepnl_tagger",
            stock_factories=(),
            overwriters=("morphologizer", "attribute_ruler"),
            consumers=("lemmatizer",),
        ),
        Task(
            name="tag",
            config_file="tagger/config.cfg",
            label_attr="TAG",
            score_prefix="tag_",
            factory="deepnl_tagger",
            stock_factories=("tagger",),
            overwriters=(),
            consumers=("attribute_ruler", "lemmatizer"),
        ),
        Task(
            name="ner",
            config_file="ner/config.cfg",
            label_attr="ENT_TYPE",
            score_prefix="ents_",
            factory="deepnl_ner",
            stock_factories=("ner", "beam_ner"),
            overwriters=(),
            consumers=("entity_linker", "merge_entities"),
        ),
        Task(
            name="parser",
            config_file="parser/config.cfg",
            label_attr="DEP",
            score_prefix="dep_",
            factory="deepnl_parser",
            stock_factories=("parser", "beam_parser"),
            overwriters=(),
            consumers=(
                "attribute_ruler",
                "merge_noun_chunks",
                "merge_subtokens",
                "entity_linker",
                "deepnl_srl",
            ),
        ),
        Task(
            name="srl",
            config_file="srl/config.cfg",
            label_attr="",
            score_prefix="srl_",
            factory="deepnl_srl",
            stock_factories=(),
            overwriters=(),
            consumers=("deepnl_idiom_merger",),
            providers=("deepnl_parser", "parser", "beam_parser"),
        ),
        Task(
            name="sentiment",
            config_file="sentiment/config.cfg",
            label_attr="",
            score_prefix="sentiment_",
            factory="deepnl_sentiment",
            stock_factories=(),
            overwriters=(),
            consumers=(),
        ),
    )
}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"found the task {name!r}, expected one of {', '.join(TASKS)}")
    return TASKS[name]
