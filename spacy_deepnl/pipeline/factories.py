"""The component factories.

Every `spacy.blank` imports this module, so each factory imports its own component.
"""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from thinc.api import Model

lazy from spacy_deepnl.pipeline.idiom_merger import IdiomMerger
lazy from spacy_deepnl.pipeline.lemmatizer import Lemmatizer
lazy from spacy_deepnl.pipeline.morph_resolver import MorphResolver
lazy from spacy_deepnl.pipeline.ner import EntityRecognizer
lazy from spacy_deepnl.pipeline.parser import DependencyParser
lazy from spacy_deepnl.pipeline.senses import SenseTagger
lazy from spacy_deepnl.pipeline.sentiment import SentimentAnalyzer
lazy from spacy_deepnl.pipeline.srl import RoleLabeller
lazy from spacy_deepnl.pipeline.tagger import Tagger


def _labeller_defaults(*, document_context: bool) -> dict[str, Any]:
    return {
        "model": {
            "@architectures": "spacy_deepnl.CRFTagger.v1",
            "tok2vec": {
                "@architectures": "spacy_deepnl.WindowEncoder.v1",
                "document_context": document_context,
            },
        },
        "threads": 1,
        "cache_megabytes": 24.0,
    }


@Language.factory(
    "deepnl_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        **_labeller_defaults(document_context=False),
        "attr": "tag",
        "overwrite": True,
        "scorer": {"@scorers": "spacy_deepnl.tagger_scorer.v1"},
    },
    default_score_weights={"tag_acc": 1.0, "pos_acc": 1.0},
)
def make_tagger(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    attr: str,
    overwrite: bool,
    threads: int,
    cache_megabytes: float,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    return Tagger(
        nlp.vocab,
        model,
        name,
        attr=attr,
        overwrite=overwrite,
        threads=threads,
        cache_megabytes=cache_megabytes,
        scorer=scorer,
    )


@Language.factory(
    "deepnl_lemmatizer",
    requires=["token.tag"],
    assigns=["token.lemma"],
    default_config={
        "overwrite": False,
        "scorer": {"@scorers": "spacy.lemmatizer_scorer.v1"},
    },
    default_score_weights={"lemma_acc": 1.0},
)
def make_lemmatizer(
    nlp: Language, name: str, overwrite: bool, scorer: Callable[..., Any] | None
) -> TrainablePipe:
    return Lemmatizer(nlp.vocab, name, overwrite=overwrite, scorer=scorer)


@Language.factory(
    "deepnl_idiom_merger",
    assigns=["doc.spans"],
    retokenizes=True,
    default_config={
        "model": {"@architectures": "spacy_deepnl.FigurativeClassifier.v1"},
        "spans_key": "idioms",
        "merge": True,
        "max_gap": 2,
        "threshold": 0.5,
        "scorer": {"@scorers": "spacy_deepnl.idiom_scorer.v1"},
    },
    default_score_weights={"idioms_f": 1.0, "idioms_p": 0.0, "idioms_r": 0.0},
)
def make_idiom_merger(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    spans_key: str,
    merge: bool,
    max_gap: int,
    threshold: float,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    return IdiomMerger(
        nlp,
        model,
        name,
        spans_key=spans_key,
        merge=merge,
        max_gap=max_gap,
        threshold=threshold,
        scorer=scorer,
    )


@Language.factory(
    "deepnl_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type", "span._.confidence"],
    default_config={
        **_labeller_defaults(document_context=True),
        "scorer": {"@scorers": "spacy.ner_scorer.v1"},
    },
    default_score_weights={
        "ents_f": 1.0,
        "ents_p": 0.0,
        "ents_r": 0.0,
        "ents_per_type": None,
    },
)
def make_ner(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    threads: int,
    cache_megabytes: float,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    return EntityRecognizer(
        nlp.vocab,
        model,
        name,
        threads=threads,
        cache_megabytes=cache_megabytes,
        scorer=scorer,
    )


@Language.factory(
    "deepnl_parser",
    assigns=["token.dep", "token.head", "token.is_sent_start", "doc.sents"],
    default_config={
        **_labeller_defaults(document_context=False),
        "model": {
            "@architectures": "spacy_deepnl.TransitionParser.v1",
            "tok2vec": {
                "@architectures": "spacy_deepnl.WindowEncoder.v1",
                "width": 160,
                "window": 1,
                "rare_count": 3.0,
                "feature_dropout": 0.15,
                "word_dropout": 0.03,
            },
        },
        "fill_pos": True,
        "scorer": {"@scorers": "spacy.parser_scorer.v1"},
    },
    default_score_weights={
        "dep_uas": 0.0,
        "dep_las": 1.0,
        "dep_las_per_type": None,
        "sents_p": None,
        "sents_r": None,
        "sents_f": 0.0,
    },
)
def make_parser(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    fill_pos: bool,
    threads: int,
    cache_megabytes: float,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    settings = {
        "threads": threads,
        "cache_megabytes": cache_megabytes,
        "scorer": scorer,
    }
    return DependencyParser(nlp.vocab, model, name, fill_pos=fill_pos, **settings)


@Language.factory(
    "deepnl_srl",
    assigns=["doc.spans", "doc._.frames"],
    default_config={
        **_labeller_defaults(document_context=False),
        "model": {
            "@architectures": "spacy_deepnl.RoleLabeller.v1",
            "tok2vec": {"@architectures": "spacy_deepnl.WindowEncoder.v1", "window": 1},
        },
        "spans_key": "frames",
        "threshold": 0.5,
        "scorer": {"@scorers": "spacy_deepnl.srl_scorer.v1"},
    },
    default_score_weights={
        "srl_f": 1.0,
        "srl_p": None,
        "srl_r": None,
        "srl_gold_f": 0.0,
        "srl_predicate_f": 0.0,
        "srl_per_type": None,
    },
)
def make_srl(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    spans_key: str,
    threshold: float,
    threads: int,
    cache_megabytes: float,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    return RoleLabeller(
        nlp.vocab,
        model,
        name,
        spans_key=spans_key,
        threshold=threshold,
        threads=threads,
        cache_megabytes=cache_megabytes,
        scorer=scorer,
    )


@Language.factory(
    "deepnl_sentiment",
    assigns=[
        "doc.cats",
        "token._.polarity",
        "span._.polarity",
        "token._.sentiment_vector",
        "span._.sentiment_vector",
        "doc._.sentiment_vector",
    ],
    default_config={
        "model": {"@architectures": "spacy_deepnl.Sentiment.v1"},
        "prefix": "",
        "scorer": {"@scorers": "spacy_deepnl.sentiment_scorer.v1"},
    },
    default_score_weights={
        "sentiment_f": 0.5,
        "sentiment_likelihood": 0.5,
        "sentiment_acc": 0.0,
        "sentiment_per_type": None,
    },
)
def make_sentiment(
    nlp: Language,
    name: str,
    model: Model,  # type: ignore[type-arg]
    prefix: str,
    scorer: Callable[..., Any] | None,
) -> TrainablePipe:
    return SentimentAnalyzer(nlp.vocab, model, name, prefix=prefix, scorer=scorer)


@Language.factory(
    "deepnl_senses",
    assigns=["token._.sense", "token._.sense_vector", "doc._.sense_vectors"],
    default_config={"context_share": 0.3, "threads": 1},
)
def make_senses(
    nlp: Language, name: str, context_share: float, threads: int
) -> TrainablePipe:
    return SenseTagger(nlp, name, context_share=context_share, threads=threads)


@Language.factory(
    "deepnl_morph_resolver",
    assigns=["doc.spans", "span._.confidence"],
    default_config={"spans_key": "morphs", "threshold": 0.5, "min_context_fit": 0.5},
)
def make_morph_resolver(
    nlp: Language, name: str, spans_key: str, threshold: float, min_context_fit: float
) -> Callable[..., Any]:
    return MorphResolver(
        nlp,
        name,
        spans_key=spans_key,
        threshold=threshold,
        min_context_fit=min_context_fit,
    )
