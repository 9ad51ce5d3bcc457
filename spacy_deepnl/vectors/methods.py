"""From a corpus to a table of word vectors, by any of the methods."""

from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.devices import check_gpu, on_device
from spacy_deepnl.files import InputError
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.vectors.stretching import stretch_polarity
from spacy_deepnl.vectors.terms import choose_terms
from spacy_deepnl.vectors.training import Trained, Training

DIM = 100
DIVERGED = 100

# By name, so that only the one in use is imported: SciPy is slow to load.
METHODS = {
    "skipgram": "word2vec:train_skipgram",
    "cbow": "word2vec:train_cbow",
    "ranking": "ranking:train_ranked",
    "hpca": "hpca:train_hpca",
    "sentiment": "sentiment:train_sentiment",
}


def check_method(method: str, settings: Settings, start: KeyedTable | None) -> None:
    """Refuse a request that cannot work, before the corpus is read."""
    if method not in METHODS:
        known = ", ".join([*METHODS, "senses"])
        raise InputError(f"found the method {method!r}, expected {known}")
    if settings.gpu is not None:
        check_gpu(settings.gpu)
    if start is None:
        return
    if method == "hpca":
        raise InputError(
            "hpca counts from nothing, and cannot continue from --vectors; "
            "leave that out, or choose another --method"
        )
    if settings.dim not in (None, start.data.shape[1]):
        raise InputError(
            f"--dim is {settings.dim}, but the starting vectors have "
            f"{start.data.shape[1]} dimensions; leave --dim out"
        )


def learn_vectors(
    corpus: TokenCorpus,
    method: str | Callable[[Training], Trained],
    settings: Settings,
    start: KeyedTable | None = None,
    report: Report = lambda done, total, loss=None: None,
) -> tuple[KeyedTable, list[float]]:
    """The vectors, and each epoch's mean loss.

    All rows of `start` keep their places, and new words follow, the frequent first.
    """
    start = start or KeyedTable([], np.zeros((0, settings.dim or DIM), "float32"))
    if settings.keep_case:
        start = start.without_casings()
    if corpus.counts.sum() == len(corpus.ends):
        raise InputError(
            "no record has two words, so no word has a context; "
            "put a whole sentence or text on each line",
            corpus.place,
            1,
        )
    terms = choose_terms(corpus, settings.min_count, settings.keep_case, start.rows)
    if method == "sentiment":
        start = stretch_polarity(start, corpus, terms)
    train: Callable[[Training], Trained] = (
        method if callable(method) else resolve_name(f"{__package__}.{METHODS[method]}")
    )
    training = Training(corpus, terms, settings, start.data[terms.start_rows], report)
    with on_device(settings.gpu, "lower --dim or --window, or raise --min-count"):
        trained = train(training)
    # Healthy vectors end up some units long; diverging ones may still be finite.
    usual = max(1.0, float(abs(training.start).max(initial=0)))
    if not max(trained.table.max(), -trained.table.min()) < DIVERGED * usual:
        raise InputError("the training diverged; lower --learn-rate or --window")
    known = len(terms.start_rows)
    data = np.concatenate([start.data, trained.table[known : len(terms)]])
    data[terms.start_rows] = trained.table[:known]
    words = start.words + terms.words[known:]
    table = KeyedTable(words, data, start.others)
    added = trained.added_words, trained.table[len(terms) :]
    return table.updated(*added), trained.losses
