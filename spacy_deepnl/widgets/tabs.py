"""`explore`: a tab for each thing that a pipeline can do."""

from collections.abc import Iterator
from typing import Any

from ipywidgets import Tab
from markupsafe import Markup
from spacy.language import Language

from spacy_deepnl.render.markup import join, tag
from spacy_deepnl.widgets.annotations import AnnotationExplorer
from spacy_deepnl.widgets.errors import ErrorExplorer
from spacy_deepnl.widgets.explorer import Explorer, Static
from spacy_deepnl.widgets.idioms import IdiomExplorer
from spacy_deepnl.widgets.morphs import MorphExplorer
from spacy_deepnl.widgets.senses import SenseExplorer
from spacy_deepnl.widgets.sentiment import SentimentExplorer
from spacy_deepnl.widgets.training import TrainingExplorer, history_of
from spacy_deepnl.widgets.vectors import VectorExplorer
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline

# These have explorers of their own, and set nothing else worth showing.
_NO_ANNOTATIONS = {"deepnl_sentiment", "deepnl_senses", "deepnl_idiom_merger"}


class Explorers(Static, Tab):  # type: ignore[misc]
    """Each explorer is an attribute, named as its tab is: `tabs.vectors`."""

    title = "Explorers"

    def __init__(self, explorers: list[Explorer]) -> None:
        super().__init__(explorers, titles=[explorer.title for explorer in explorers])
        self.layout.max_width = "1130px"
        for explorer in explorers:
            setattr(self, explorer.title.lower(), explorer)

    def _static(self) -> Markup:
        return join(tag("h3", each.title) + each._static() for each in self.children)


def explore(
    pipeline: Pipeline = "spacy_deepnl",
    text: str | None = None,
    *,
    gold: Any = None,
    other: Pipeline | None = None,
    corpus: Any = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    **gold_options: Any,
) -> Explorers:
    """Open, in a notebook, a tab for each thing that the pipeline can do.

    text: What the explorers of a text start with.
    gold: Gold data or labelled texts, as for `evaluate`, to find errors in.
    other: A second pipeline, whose errors and vectors are shown beside the first's.
    corpus: Posts, for examples of morphs.
    encoding, text_column: Of `gold` and `corpus`.
    gold_options: labels, other_labels, label_column and names; see ErrorExplorer.
    """
    nlp = load_pipeline(pipeline)
    second = None if other is None else load_pipeline(other)
    reading: dict[str, Any] = {"encoding": encoding, "text_column": text_column}
    if gold is None and gold_options:
        raise TypeError(f"explore() takes {', '.join(gold_options)} only with gold=")
    factories = {nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}

    def explorers() -> Iterator[Explorer]:
        if gold is not None:
            yield ErrorExplorer(nlp, gold, second, **reading, **gold_options)
        if "deepnl_morph_resolver" in factories or corpus is not None:
            yield MorphExplorer(nlp, corpus, **reading)
        if factories - _NO_ANNOTATIONS:
            yield AnnotationExplorer(nlp, text)
        if "deepnl_sentiment" in factories:
            yield SentimentExplorer(nlp, text)
        if "deepnl_senses" in factories:
            yield SenseExplorer(nlp)
        if "deepnl_idiom_merger" in factories:
            yield IdiomExplorer(nlp, text)
        if _has_vectors(nlp):
            rival = second if second and _has_vectors(second) else None
            yield VectorExplorer(nlp, rival, names=gold_options.get("names"))
        if history_of(nlp):
            yield TrainingExplorer(nlp)

    return Explorers([*explorers()] or [AnnotationExplorer(nlp, text)])


def _has_vectors(nlp: Language) -> bool:
    return nlp.vocab.vectors.n_keys > 0
