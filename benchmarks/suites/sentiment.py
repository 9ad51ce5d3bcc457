"""Positive against negative, on test sets, with default settings. Every side trains on
the same texts, none of which is in a test set, and chooses its checkpoint or settings
on the same dev data. Speeds are tweets a second on SemEval-2016's test set, on one
thread: every timed run is a new process, so our cache starts empty.
"""

import gc
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import spacy

import spacy_deepnl
from spacy_deepnl.vectors.keyed import KeyedTable

from .. import sentiment_data as corpora
from .. import sentiment_peers as peers
from ..corpora import WHOLE
from ..models import kept
from ..report import AHEAD, Row, Target
from ..run import OURS, PEER, Run, in_fresh_process
from ..sentiment_data import LATER_TESTS, POLAR, Record, Splits
from ..sentiment_peers import Classifier, from_pipeline, measure
from ..sentiment_starter import vader_bands, write_lexicon

STATIC_VECTORS = "en_core_web_lg"
NEIGHBOURS = 100
METHOD = "initialize.components.sentiment.method"
TEXTCAT_TWEETS = 2000

CORPORA = {
    "semeval": ("SemEval-2013", corpora.semeval, "en"),
    "sst2": ("SST-2", corpora.sst2, "en"),
    "hotels": ("Chinese hotel reviews", corpora.hotels, "zh"),
}


def our_model(run: Run, name: str, corpus: str, **options: Any) -> Path:
    """options: Those of `train`; a function is called with a scratch folder."""

    def train(scratch: Path) -> Path:
        _, read, lang = CORPORA[corpus]
        splits, output = read(run.data), scratch / "model"
        given = {k: v(scratch) if callable(v) else v for k, v in options.items()}
        spacy_deepnl.train(
            "sentiment", splits.train, dev=splits.dev, output=output, lang=lang, **given
        )
        return output

    return kept(run, run.work / OURS / f"sentiment-{name}", train, afresh=run.retrain)


def wikipedia_vectors(run: Run) -> Path:
    def train(scratch: Path) -> Path:
        spacy_deepnl.train_vectors(WHOLE.raw(run), scratch / "vectors.bin", threads=1)
        return scratch / "vectors.bin"

    path = run.work / OURS / f"{WHOLE.name}-skipgram.bin"
    return kept(run, path, train, afresh=run.retrain)


def tweet_vectors(run: Run, method: str, start: str | Path | None) -> Path:
    """Trained on Sentiment140."""

    def train(scratch: Path) -> Path:
        texts, output = corpora.sentiment140(run.data), scratch / "vectors.bin"
        spacy_deepnl.train_vectors(
            texts, output, method=method, vectors=start, threads=1
        )
        return output

    path = run.work / OURS / f"sentiment140-{method}-{Path(start or 'alone').stem}.bin"
    return kept(run, path, train, afresh=run.retrain)


def textcat(run: Run, corpus: str, *, bag_of_words: bool) -> Path:
    def train(scratch: Path) -> Path:
        _, read, lang = CORPORA[corpus]
        nlp = peers.textcat(read(run.data), lang, bag_of_words=bag_of_words)
        nlp.to_disk(scratch / "model")
        return scratch / "model"

    name = f"{corpus}-textcat{'-bow' if bag_of_words else ''}"
    return kept(run, run.work / PEER / name, train)


def compare(
    title: str,
    metric: str,
    test: list[Record],
    ours: Classifier | None,
    rivals: Mapping[str, Classifier],
    target: Target | None = None,
) -> Iterator[Row]:
    score = ours and measure(ours, test)[metric]
    if not rivals:
        yield Row(f"{title}, {metric}", score, target=target)
    for name, rival in rivals.items():
        peer = measure(rival, test)[metric]
        yield Row(f"{title}, {metric}", score, peer, name, target)


def on_tweets(
    run: Run,
    condition: str,
    ours: Classifier | None,
    rivals: Mapping[str, Classifier],
    target: Target,
) -> Iterator[Row]:
    for name in ("test", *LATER_TESTS):
        title = f"SemEval {'2013test' if name == 'test' else name}, {condition}"
        test = corpora.tweets(run.data, name)
        goal = target if name == "test" else None
        yield from compare(title, "macro-F1", test, ours, rivals, goal)


def trained_fasttext(run: Run, splits: Splits, lang: str) -> Classifier:
    with run.scratch() as scratch:
        return peers.fasttext(splits, lang, scratch)


def semeval(run: Run) -> Iterator[Row]:
    splits = corpora.semeval(run.data)
    rivals, ours = {}, None
    if PEER in run.sides:
        rivals["fastText"] = trained_fasttext(run, splits, "en")
    if OURS in run.sides:
        ours = from_pipeline(our_model(run, "semeval", "semeval"))
    yield from on_tweets(run, "2013's training set", ours, rivals, Target("≥", 80))


def other_vectors(run: Run) -> Iterator[Row]:
    test = corpora.tweets(run.data, "test")
    for method in ("skipgram", None) if OURS in run.sides else ():
        path = our_model(
            run, f"semeval-{method}", "semeval", overrides={METHOD: method}
        )
        title = f"SemEval 2013test, 2013's training set, {method or 'no'} vectors"
        yield from compare(title, "macro-F1", test, from_pipeline(path), {})


def calibration(run: Run) -> Iterator[Row]:
    """The mean gap between confidence and accuracy, in ten bins of equal size."""
    for corpus, (title, read, _) in CORPORA.items() if OURS in run.sides else ():
        test = read(run.data).test
        docs = spacy.load(our_model(run, corpus, corpus)).pipe(r["text"] for r in test)
        right = np.array([d.cats[r["label"]] for d, r in zip(docs, test, strict=True)])
        sure = np.maximum(right, 1 - right)
        gaps = np.array_split((sure - (right > 0.5))[np.argsort(sure)], 10)
        error = 100 * float(np.mean([abs(gap.mean()) for gap in gaps]))
        yield Row(f"{title}, expected calibration error in points", error)


def resources(run: Run) -> Iterator[Row]:
    if OURS not in run.sides:
        return

    def lexicons(scratch: Path) -> list[Path]:
        lists = corpora.hu_liu(run.data), corpora.mpqa(run.data), vader_bands(run.data)
        return [write_lexicon(x, scratch / f"{i}.tsv") for i, x in enumerate(lists)]

    def vectors(_: Path) -> Path:
        return tweet_vectors(run, "sentiment", STATIC_VECTORS)

    path = our_model(run, "resources", "semeval", gazetteers=lexicons, vectors=vectors)
    yield from on_tweets(run, "all resources", from_pipeline(path), {}, Target("≥", 85))


def reviews(run: Run, corpus: str) -> Iterator[Row]:
    title, read, lang = CORPORA[corpus]
    splits = read(run.data)
    rivals, ours = {}, None
    if PEER in run.sides:
        rivals = {
            "fastText": trained_fasttext(run, splits, lang),
            "textcat": from_pipeline(textcat(run, corpus, bag_of_words=False)),
            "textcat, BOW": from_pipeline(textcat(run, corpus, bag_of_words=True)),
        }
    if OURS in run.sides:
        ours = from_pipeline(our_model(run, corpus, corpus))
    yield from compare(title, "accuracy", splits.test, ours, rivals, AHEAD)


def starter(run: Run) -> Iterator[Row]:
    ours = from_pipeline("spacy_deepnl") if OURS in run.sides else None

    def vader(splits: Splits) -> dict[str, Classifier]:
        return {"VADER": peers.vader(splits.dev)} if PEER in run.sides else {}

    yield from on_tweets(run, "starter", ours, vader(corpora.semeval(run.data)), AHEAD)
    sst2 = corpora.sst2(run.data)
    yield from compare(
        "SST-2, starter", "accuracy", sst2.test, ours, vader(sst2), AHEAD
    )


def agreement(source: str | Path, lexicon: Mapping[str, str]) -> tuple[float, int]:
    """Tang et al.'s measure, in percent, and the number of words that it covers: the
    share of a word's nearest words in the lexicon that have its polarity."""
    table = KeyedTable.read(source)
    rows = table.rows
    words = [word for word in lexicon if word in rows]
    X = table.data[[rows[word] for word in words]]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    cosines = X @ X.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    signs = np.array([lexicon[word] == POLAR[0] for word in words])
    return 100 * float((signs[nearest] == signs[:, None]).mean()), len(words)


def neighbours(run: Run, origin: str) -> Iterator[Row]:
    """origin: A key of `STARTS`."""
    title, find_start = STARTS[origin]
    lexicon, start = corpora.hu_liu(run.data), find_start(run)
    sources: dict[str, Callable[[], Any]] = {
        OURS: partial(tweet_vectors, run, "sentiment", start),
        PEER: lambda: start or tweet_vectors(run, "skipgram", None),
    }
    found = {side: agreement(sources[side](), lexicon) for side in run.sides}
    scores = {side: score for side, (score, _) in found.items()}
    yield Row(
        f"Polarity of neighbours, Sentiment140 from {title}",
        scores.get(OURS),
        scores.get(PEER),
        "those vectors" if start else "skip-gram",
        Target("≥", 78),
        details={"words": {side: count for side, (_, count) in found.items()}},
    )


STARTS: dict[str, tuple[str, Callable[[Run], str | Path | None]]] = {
    "scratch": ("scratch", lambda _: None),
    "wikipedia": ("our skip-gram on Wikipedia", wikipedia_vectors),
    "static": (STATIC_VECTORS, lambda _: STATIC_VECTORS),
}


def tweets_per_second(
    pipeline: str | Path | None, texts: list[str], mode: str
) -> float:
    """pipeline: None for VADER. mode: "docs", "calls" or "texts"."""
    if pipeline is None:
        work: Any = map(peers.vader_scores(), texts)
    else:
        name = "sentiment" if pipeline == "spacy_deepnl" else "textcat"
        nlp = spacy.load(pipeline, enable=name)
        nlp("A lovely day for it.")
        items: Any = texts if mode == "texts" else list(map(nlp.make_doc, texts))
        work = map(nlp, items) if mode == "calls" else nlp.pipe(items)
    gc.collect()
    start = time.perf_counter()
    deque(work, maxlen=0)
    return len(texts) / (time.perf_counter() - start)


def speed(run: Run) -> Iterator[Row]:
    texts = [
        r["text"] for r in corpora.tweets(run.data, "2016test", (*POLAR, "neutral"))
    ]
    jobs: dict[str, tuple[Any, ...]] = {}
    if OURS in run.sides:
        jobs |= {m: ("spacy_deepnl", texts, m) for m in ("docs", "calls", "texts")}
    if PEER in run.sides:
        ensemble = run.work / "textcat-untrained"
        peers.untrained_textcat().to_disk(ensemble)
        jobs["VADER"] = None, texts, "texts"
        jobs["textcat"] = ensemble, texts[:TEXTCAT_TWEETS], "docs"
    runs: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(run.repeats):
        for name, job in jobs.items():
            runs[name].append(in_fresh_process(tweets_per_second, *job))
    rates = {name: median(values) for name, values in runs.items()}
    for title, mode, peer, factor in (
        ("tokenised", "docs", "VADER", 3),
        ("tokenised", "docs", "textcat", 40),
        ("tokenised, one a call", "calls", "VADER", None),
        ("from raw text", "texts", "VADER", None),
    ):
        yield Row(
            f"Tweets a second, starter, {title}",
            rates.get(mode),
            rates.get(peer),
            peer,
            Target("≥", factor, of_ratio=True) if factor else None,
            decimals=0,
            details={"runs": runs},
        )


CASES: dict[str, Any] = {
    "sentiment-semeval": semeval,
    "sentiment-other-vectors": other_vectors,
    "sentiment-resources": resources,
    "sentiment-sst2": partial(reviews, corpus="sst2"),
    "sentiment-hotels": partial(reviews, corpus="hotels"),
    "sentiment-calibration": calibration,
    **{f"sentiment-neighbours-{k}": partial(neighbours, origin=k) for k in STARTS},
    "sentiment-starter": starter,
    "sentiment-speed": speed,
}
