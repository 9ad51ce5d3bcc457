"""Training the sentiment component's own vectors on its training texts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vectors import Vectors

from spacy_deepnl.corpus.passages import Passage
from spacy_deepnl.corpus.sources import IN_MEMORY
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import check_method, learn_vectors
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.vectors.stretching import stretch_polarity
from spacy_deepnl.vectors.terms import choose_terms

MIN_COUNT = 3
GENTLE_RATE = 0.01
LEAST_COVERED = 0.5  # of the running words


def component_vectors(
    docs: Sequence[Doc],
    labels: Sequence[str],
    nlp: Language,
    start: Vectors | None,
    method: str | None,
    dim: int,
) -> KeyedTable:
    """method: Any of `deepnl vectors`, or None to take `start` as it is."""
    table = None if start is None else KeyedTable.read(start)
    texts = [[word.text for word in doc if not word.is_space] for doc in docs]
    if method is None or max(map(len, texts)) < 2:
        return table or KeyedTable([], numpy.zeros((0, dim), "float32"))
    passages = (
        Passage(text, IN_MEMORY, True, c) for text, c in zip(texts, labels, strict=True)
    )
    corpus = TokenCorpus(passages, nlp, pretokenized=True)
    settings = Settings(
        dim=None if table else dim,
        min_count=min(MIN_COUNT, int(corpus.counts.max())),
        ngrams=1,  # the model has pairs of its own
        seed=int(numpy.random.randint(2**31)),
        threads=1,
        gpu_id=-1,
    )
    check_method(method, settings, table)
    if method == "sentiment":
        # Vectors that fitted the labels closely would mislead the model that is then
        # trained on the same texts. So given ones that cover the texts are only
        # stretched. Others start from skip-gram, and move little.
        table = table or learn_vectors(corpus, "skipgram", settings)[0]
        terms = choose_terms(corpus, settings.min_count, False, table.rows)
        covered = terms.counts[: len(terms.start_rows)].sum() / terms.counts.sum()
        if start is not None and covered > LEAST_COVERED:
            return stretch_polarity(table, corpus, terms)
        settings = replace(settings, learn_rate=GENTLE_RATE)
    return learn_vectors(corpus, method, settings, table)[0]
