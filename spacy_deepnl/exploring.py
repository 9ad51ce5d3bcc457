"""`explore`, which needs the extra `notebook` to be called but not to be imported."""

from collections.abc import Iterator
from typing import Any

from spacy.language import Language

from spacy_deepnl.workflows.curves import history_of
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline
lazy from spacy_deepnl import widgets

# These have explorers of their own, and set nothing else worth showing.
_NO_ANNOTATIONS = {"deepnl_sentiment", "deepnl_senses", "deepnl_idiom_merger"}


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
) -> widgets.Explorers:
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

    def explorers() -> Iterator[widgets.Explorer]:
        if gold is not None:
            yield widgets.ErrorExplorer(nlp, gold, second, **reading, **gold_options)
        if "deepnl_morph_resolver" in factories or corpus is not None:
            yield widgets.MorphExplorer(nlp, corpus, **reading)
        if factories - _NO_ANNOTATIONS:
            yield widgets.AnnotationExplorer(nlp, text)
        if "deepnl_sentiment" in factories:
            yield widgets.SentimentExplorer(nlp, text)
        if "deepnl_senses" in factories:
            yield widgets.SenseExplorer(nlp)
        if "deepnl_idiom_merger" in factories:
            yield widgets.IdiomExplorer(nlp, text)
        if _has_vectors(nlp):
            rival = second if second and _has_vectors(second) else None
            yield widgets.VectorExplorer(nlp, rival, names=gold_options.get("names"))
        if history_of(nlp):
            yield widgets.TrainingExplorer(nlp)

    return widgets.Explorers([*explorers()] or [widgets.AnnotationExplorer(nlp, text)])


def _has_vectors(nlp: Language) -> bool:
    return nlp.vocab.vectors.n_keys > 0
