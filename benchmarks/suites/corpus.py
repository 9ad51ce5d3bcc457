"""From a file of raw text to token ids, on one core, in a new process. The peer is the
pipeline's tokenizer with spaCy's default settings, called on each line, and
`Doc.to_array`. Building the pipeline is left out on both sides. The run fails unless
the two sides' tokens, other than white space, are the same.
"""

import time
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from spacy.strings import get_string_id

from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.workflows.pipelines import blank_pipeline

from ..corpora import SMALL, WEIBO, WHOLE, Corpus
from ..report import Row, Target
from ..run import OURS, PEER, Run, in_fresh_process


def ours(path: Path, lang: str) -> tuple[float, str]:
    """Tokens a second, and a digest of the tokens."""
    nlp = blank_pipeline(lang)
    start = time.perf_counter()
    corpus = TokenCorpus(PassageReader().read(path), nlp)
    seconds = time.perf_counter() - start
    orths = np.array([get_string_id(word) for word in corpus.words], "uint64")
    digest = sha256()
    for ids in corpus.ids.blocks():
        digest.update(orths[ids[ids > 0]].data)
    return corpus.counts.sum() / seconds, digest.hexdigest()


def peer(path: Path, lang: str) -> tuple[float, str]:
    tokenizer = blank_pipeline(lang).tokenizer
    start = time.perf_counter()
    with path.open(encoding="utf-8") as lines:
        arrays = [tokenizer(line[:-1]).to_array(["ORTH", "IS_SPACE"]) for line in lines]
    seconds = time.perf_counter() - start
    tokens = np.concatenate(arrays)
    orths = tokens[tokens[:, 1] == 0, 0]
    return len(orths) / seconds, sha256(orths.data).hexdigest()


def tokenizing(run: Run, corpus: Corpus, factor: int | None) -> Iterator[Row]:
    functions = {OURS: ours, PEER: peer}
    results = {
        side: in_fresh_process(functions[side], corpus.raw(run), corpus.lang)
        for side in run.sides
    }
    if len({digest for _, digest in results.values()}) > 1:
        raise RuntimeError(f"The two sides' tokens differ on {corpus.title}.")
    rates = {side: rate for side, (rate, _) in results.items()}
    yield Row(
        f"Tokens a second, {corpus.title}",
        rates.get(OURS),
        rates.get(PEER),
        "the tokenizer",
        Target("≥", factor, of_ratio=True) if factor else None,
        decimals=0,
    )


CASES = {
    f"tokens-{corpus.name}": partial(tokenizing, corpus=corpus, factor=factor)
    for corpus, factor in ((WHOLE, 6), (SMALL, 1), (WEIBO, None))
}
