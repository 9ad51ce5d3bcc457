"""Default settings on one thread, with each corpus's lists of morphs and candidates
unless a row says otherwise. Each corpus is ranked with weights fitted on the other two,
and the threshold for accepting is 0.5 throughout. Scores come from `deepnl evaluate`,
so a morph that is too rare to rank counts as wrong. Timings are the best of the
repeats, and commands run on two threads.
"""

import gzip
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from spacy.language import Language

import spacy_deepnl
from spacy_deepnl.morphs.building import build_index
from spacy_deepnl.morphs.discovery import is_same_name, possible_morphs
from spacy_deepnl.morphs.encoding import word_vectors
from spacy_deepnl.morphs.fusion import SIGNALS, WEIGHTS, Weights
from spacy_deepnl.morphs.index import MorphIndex
from spacy_deepnl.morphs.posts import read_posts
from spacy_deepnl.morphs.profiles import Mentions, tally
from spacy_deepnl.morphs.settings import MorphSettings
from spacy_deepnl.workflows.pipelines import blank_pipeline

from ..machine import megabytes
from ..morph_marking import marking
from ..morph_sets import REDDIT, SETS, WEIBO, MorphSet, fit_weights, pdnc, resolver
from ..report import Row, Target
from ..run import Run, in_fresh_process

Pair = tuple[str, str]

DEPTHS = (1, 5, 10, 20)
DISCOVERIES = 100
RANKED_CANDIDATES = 10_000
ABLATIONS: dict[str, dict[str, Any]] = {
    "the paper's settings": {},
    **{f"λ = {x}": {"context_weight": x} for x in (0, 0.1, 1)},
    **{f"depth {n}": {"depth": n} for n in (1, 10)},
    **{f"window {n}": {"window": n} for n in (5, 50)},
    "K = 10": {"context_terms": 10},
}


def scores(run: Run, morph_set: MorphSet, nlp: Language) -> dict[str, Any]:
    rows = spacy_deepnl.evaluate(nlp, morph_set.file(run, "pairs.tsv"))
    return {row["metric"]: row for row in rows}


def precision(
    title: str,
    results: Mapping[MorphSet, dict[str, Any]],
    targets: Mapping[int, float] | None = None,
    depths: tuple[int, ...] = (1, 10),
) -> Iterator[Row]:
    for k in depths:
        each = {
            s.name: 100 * r[f"precision_at_{k}"]["score"] for s, r in results.items()
        }
        target = Target("≥", targets[k]) if targets and k in targets else None
        measure = f"Mean precision at {k}, {title}"
        yield Row(measure, mean(each.values()), target=target, decimals=1, details=each)


def weights(run: Run) -> Iterator[Row]:
    for method, signals in (("fused", SIGNALS), ("autoencoder", ["autoencoder"])):
        fitted = fit_weights(run, SETS, signals)
        for name in (*signals, "nobody"):
            shipped = getattr(WEIGHTS[method], name)
            measure = f"Weight of {name} in {method}, fitted on all three"
            yield Row(measure, getattr(fitted, name), shipped, "shipped")


def ranking(run: Run) -> Iterator[Row]:
    results = {s: scores(run, s, s.held_out(run)) for s in SETS}
    yield from precision("fused", results, {1: 62, 10: 92}, DEPTHS)
    right, accepted = (
        {s.name: result[metric]["correct"] for s, result in results.items()}
        for metric in ("right_of_accepted", "accepted")
    )
    pairs, total = sum(len(s.pairs(run)) for s in SETS), sum(accepted.values())
    yield Row(f"Targets accepted, of {pairs}", total, decimals=0, details=accepted)
    share = 100 * sum(right.values()) / total
    yield Row("Of those, % right", share, None, "", Target("≥", 80), 1, right)


def single_signals(run: Run) -> Iterator[Row]:
    pipelines = {s: s.pipeline(run) for s in SETS}
    for signal in SIGNALS:
        for nlp in pipelines.values():
            resolver(nlp).index.weights = Weights(
                *(float(name == signal) for name in Weights._fields)
            )
        results = {s: scores(run, s, nlp) for s, nlp in pipelines.items()}
        yield from precision(f"{signal} alone", results)
    for morph_set, nlp in pipelines.items():
        index = resolver(nlp).index
        best = [index.words[row] for row in sorted(index.candidates)[:10]]
        hits = [target in best for _, target in morph_set.pairs(run)]
        measure = f"Precision at 10 of the most frequent names, {morph_set.name}"
        yield Row(measure, 100 * mean(hits), decimals=1)


def abstention(run: Run) -> Iterator[Row]:
    """Each corpus is built twice more, each time without half of its targets."""
    abstained: dict[str, list[bool]] = defaultdict(list)
    for morph_set in SETS:
        pairs = morph_set.pairs(run)
        targets = sorted({target for _, target in pairs})
        for half in (0, 1):
            gone = targets[half::2]
            left = [name for name in morph_set.candidates(run) if name not in gone]
            pipe = resolver(morph_set.held_out(run, f"half-{half}", candidates=left))
            status = {row["morph"]: row["status"] for row in pipe.table()}
            abstained[morph_set.name] += [
                status[morph] != "accepted" for morph, target in pairs if target in gone
            ]
    each = {name: 100 * mean(values) for name, values in abstained.items()}
    measure = "% abstained when the target is not a candidate"
    yield Row(measure, mean(each.values()), None, "", Target("≥", 70), 1, each)


def without_lists(run: Run) -> Iterator[Row]:
    results = {
        s: scores(run, s, s.held_out(run, "terms", candidates=None)) for s in SETS
    }
    yield from precision("no candidate list", results, {10: 70})
    nlp = REDDIT.held_out(run, "ner", candidates=None, ner="spacy_deepnl")
    yield from precision("reddit_nba with --ner", {REDDIT: scores(run, REDDIT, nlp)})


def without_times(run: Run) -> Iterator[Row]:
    results = {s: scores(run, s, s.held_out(run, "untimed")) for s in SETS}
    yield from precision("no times", results)
    right, accepted = (
        sum(result[metric]["correct"] for result in results.values())
        for metric in ("right_of_accepted", "accepted")
    )
    yield Row(f"% right of the {accepted} accepted", 100 * right / accepted, decimals=1)


def by_cooccurrence(run: Run, morph_set: MorphSet, index: MorphIndex) -> list[Pair]:
    """Our possible morphs, each with the candidate that shares the most posts with it,
    in order of that count."""
    nlp, candidates = blank_pipeline(morph_set.lang), morph_set.candidates(run)
    posts = read_posts(morph_set.file(run), nlp, candidates=candidates, discovers=True)
    mentions = Mentions(posts)
    numbers: Any = mentions.by_place(np.arange(len(posts.times)))
    uses = tally(mentions.rows, numbers, (mentions.height, len(posts.times))).sign()
    pool = possible_morphs(index)
    together = (uses[pool] @ uses[index.candidates].T).toarray()
    pairs = [
        (index.words[pool[i]], index.words[index.candidates[together[i].argmax()]])
        for i in np.argsort(-together.max(axis=1), kind="stable")
    ]
    return [pair for pair in pairs if not is_same_name(*pair)]


def discovery(run: Run) -> Iterator[Row]:
    ours, peer = {}, {}
    for morph_set in SETS:
        pipe = resolver(morph_set.held_out(run, "discovery", morphs=None))
        gold = set(morph_set.pairs(run))
        found = {(row["morph"], row["target"]) for row in pipe.discover(DISCOVERIES)}
        counted = by_cooccurrence(run, morph_set, pipe.index)[:DISCOVERIES]
        ours[morph_set.name] = len(gold & found)
        peer[morph_set.name] = len(gold & set(counted))
    yield Row(
        f"Gold pairs among the first {DISCOVERIES} discoveries, over the three corpora",
        sum(ours.values()),
        sum(peer.values()),
        "co-occurrence counts",
        Target("≥", 2, of_ratio=True),
        0,
        {"ours": ours, "peer": peer},
    )


def paper(run: Run) -> Iterator[Row]:
    """All variants share one reading of each corpus, and its word vectors."""
    results: dict[str, dict[MorphSet, Any]] = defaultdict(dict)
    for morph_set in SETS:
        nlp, usual = morph_set.pipeline(run), MorphSettings("autoencoder", threads=1)
        lists: dict[str, Any] = {
            "morphs": morph_set.morphs(run),
            "candidates": morph_set.candidates(run),
        }
        posts = read_posts(morph_set.file(run), blank_pipeline(morph_set.lang), **lists)
        vectors = word_vectors(posts, usual, lambda *progress: None)
        for title, changes in ABLATIONS.items():
            resolver(nlp).index = build_index(
                posts, vectors, replace(usual, **changes), {}
            )
            results[title][morph_set] = scores(run, morph_set, nlp)
    for title, changes in ABLATIONS.items():
        depths = (1, 10) if changes else DEPTHS
        yield from precision(f"autoencoder, {title}", results[title], depths=depths)


def novels(run: Run) -> Iterator[Row]:
    """The five novels of pdnc, which had no part in any choice."""
    books = pdnc(run)
    for method in WEIGHTS:
        results = {
            s: scores(run, s, s.pipeline(run, method, method=method)) for s in books
        }
        yield from precision(f"pdnc, {method}", results, depths=(1, 5, 10))
        right, accepted = (
            sum(result[metric]["correct"] for result in results.values())
            for metric in ("right_of_accepted", "accepted")
        )
        yield Row(
            f"Right of the {accepted} accepted, pdnc, {method}", right, decimals=0
        )


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )
    return time.perf_counter() - start


def our_arguments(run: Run, corpus: Path, scratch: Path) -> list[str]:
    (scratch / "morphs.txt").write_text("\n".join(WEIBO.morphs(run)), "utf-8")
    return [
        *("morphs", str(corpus), f"--output={scratch / 'model'}", "--lang=zh"),
        f"--morphs={scratch / 'morphs.txt'}",
        f"--candidates={WEIBO.file(run, 'candidates.txt')}",
        "--threads=2",
    ]


def peak_memory(arguments: list[str]) -> float:
    from spacy_deepnl.cli.main import main

    sys.stdout = sys.stderr
    main(arguments, standalone_mode=False)
    return megabytes("VmHWM")


def command(run: Run) -> Iterator[Row]:
    """The peer segments with the same Jieba, and keeps gensim's default settings."""
    corpus = WEIBO.file(run)
    with run.scratch() as scratch:
        commands = {
            "ours": ["spacy_deepnl", *our_arguments(run, corpus, scratch)],
            "peer": ["benchmarks.morph_peer", str(corpus), str(scratch / "vectors")],
        }
        times = {
            side: min(seconds("-m", *commands[side]) for _ in range(run.repeats))
            for side in run.sides
        }
    yield Row(
        "Seconds for the whole command, weibo_ced",
        times.get("ours"),
        times.get("peer"),
        "Jieba and gensim's skip-gram",
        Target("≤", 0.5, of_ratio=True),
    )


def memory(run: Run) -> Iterator[Row]:
    with run.scratch() as scratch:
        peak = in_fresh_process(
            peak_memory, our_arguments(run, WEIBO.file(run), scratch)
        )
    yield Row("Peak megabytes, weibo_ced", peak, target=Target("<", 2000), decimals=0)


def growth(run: Run) -> Iterator[Row]:
    """Every tenth post against all, with as many passes of skip-gram for both."""
    with run.scratch() as scratch:
        tenth = scratch / "tenth.jsonl.gz"
        with gzip.open(WEIBO.file(run)) as posts, gzip.open(tenth, "wb") as file:
            file.writelines(islice(posts, 0, None, 10))
        small, large = (
            seconds(
                "-m", "spacy_deepnl", *our_arguments(run, corpus, scratch), "--epochs=3"
            )
            for corpus in (tenth, WEIBO.file(run))
        )
    target = Target("≤", 11, of_ratio=True)
    yield Row("Seconds for ten times the posts", large, small, "a tenth", target)


def rank_speed(run: Run) -> Iterator[Row]:
    """The candidates are the commonest terms of weibo_ced, which is the slowest choice,
    and gensim gets as many vectors of 100 dimensions. Both are asked for the ten best
    for each of 1,000 of those terms."""
    from gensim.models import KeyedVectors

    words = resolver(WEIBO.pipeline(run)).index.words
    # Single characters would take apart the longer words, and a few names hide others.
    names = [word for word in words if len(word) > 1][: RANKED_CANDIDATES + 20]
    pipe = resolver(WEIBO.pipeline(run, "many", candidates=names))
    names, rng = pipe.candidates, np.random.default_rng(0)
    vectors = KeyedVectors(100)
    vectors.add_vectors(names, rng.standard_normal((len(names), 100), "float32"))
    frequent = [
        name for name in names if pipe.index.count(name) >= pipe.index.min_count
    ]
    terms = rng.choice(frequent, 1000, replace=False).tolist()
    yield Row(
        f"Microseconds for one rank, {len(names):,} candidates",
        _microseconds(run, pipe.rank, terms),
        _microseconds(run, vectors.most_similar, terms),
        "gensim's most_similar",
        Target("≤", 1, of_ratio=True),
        decimals=0,
    )


def _microseconds(run: Run, rank: Callable[[str], object], terms: list[str]) -> float:
    passes = []
    for _ in range(run.repeats):
        start = time.perf_counter()
        for term in terms:
            rank(term)
        passes.append(1e6 * (time.perf_counter() - start) / len(terms))
    return min(passes)


CASES = {
    "morph-weights": weights,
    "morph-ranking": ranking,
    "morph-signals": single_signals,
    "morph-abstention": abstention,
    "morph-no-list": without_lists,
    "morph-no-times": without_times,
    "morph-discovery": discovery,
    "morph-paper": paper,
    "morph-novels": novels,
    "morph-marking": marking,
    "morph-command": command,
    "morph-memory": memory,
    "morph-growth": growth,
    "morph-rank-speed": rank_speed,
}
