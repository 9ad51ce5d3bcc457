"""Each pipeline is `train_vectors(method="senses")` on the Wikipedia extract, on one
thread, less the paragraphs that share a run of eight words with a test text. It reads
the tests' own tokens. Similarity is the cosine of the two tokens'
`sense_vector`, with the words as they are written. SCWS scores all 2,003 pairs. WiC's
threshold is the best on its training and dev sets. CoarseWSD-20 teaches `add_senses`
its training set, and pools the accuracy of all 20 words. Speed is tokens a second on
tokenised Wikipedia paragraphs, on one thread, until each Doc's array is in hand: the
median of runs in new processes, against the peer at its best batch size.
"""

import gc
import gzip
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import spacy
from scipy.stats import spearmanr
from spacy.language import Language
from spacy.tokens import Doc, Token

import spacy_deepnl
from spacy_deepnl.vectors.search import unit_rows

from .. import wikipedia
from ..corpora import WHOLE
from ..models import kept
from ..overlap import without_overlap
from ..report import Row, Target
from ..run import OURS, PEER, Run, in_fresh_process
from .speed import PEER_BATCH_SIZES, PEER_PIPELINE, PEER_TOKENS, WARM_UP, Pipeline

VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("from scratch", {}),
    "paper": ("the paper's network", {"network": "paragraph"}),
    "lg": ("en_core_web_lg's vectors", {"vectors": "en_core_web_lg", "epochs": 0}),
}
SPEED_TOKENS = 200_000
KEPT = {
    "nothing": "as a stream",
    "docs": "keeping every Doc",
    "arrays": "keeping every float32 array",
}
FEW = 3  # examples of each sense


def held_out(folder: Path) -> Iterator[str]:
    for row in read(folder / "scws" / "ratings"):
        yield from map(unmarked, row[5:7])
    for row in read(folder / "wic" / "test.data"):
        yield from row[3:]
    for word in coarse_words(folder):
        yield from (text for _, text in read(word / "test.data"))


def corpus(run: Run) -> Path:
    def write(scratch: Path) -> Path:
        with WHOLE.raw(run).open("rb") as lines, (scratch / "text").open("wb") as file:
            file.writelines(without_overlap(lines, held_out(run.data / "senses")))
        return scratch / "text"

    return kept(run, run.work / "corpora" / f"{WHOLE.name}-senses.txt", write)


def pipeline(run: Run, variant: str) -> Path:
    def train(scratch: Path) -> Path:
        options = {"method": "senses", "threads": 1, **VARIANTS[variant][1]}
        spacy_deepnl.train_vectors(corpus(run), scratch / "model", **options)
        return scratch / "model"

    path = run.work / OURS / f"senses-{variant}"
    return kept(run, path, train, afresh=run.retrain)


def read(path: Path) -> list[list[str]]:
    text = gzip.decompress(path.with_suffix(f"{path.suffix}.txt.gz").read_bytes())
    return [line.split("\t") for line in text.decode().splitlines()]


def unmarked(text: str) -> str:
    return text.replace("<b>", "").replace("</b>", "")


def coarse_words(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "coarsewsd20").iterdir() if path.is_dir())


def use(nlp: Language, text: str, position: int | str) -> Token:
    return nlp(Doc(nlp.vocab, text.split()))[int(position)]


def cosine(a: Any, b: Any) -> float:
    return float(np.dot(*unit_rows(np.stack([a, b]))))


def scws(nlp: Language, folder: Path) -> tuple[float, float]:
    """With the contexts, and with the words' halves alone."""

    def vector(text: str) -> Any:
        return use(nlp, unmarked(text), text.split().index("<b>"))._.sense_vector

    rows = read(folder / "scws" / "ratings")
    pairs = [(vector(row[5]), vector(row[6])) for row in rows]
    half = len(pairs[0][0]) // 2
    whole, alone = (
        spearmanr(
            [float(row[7]) for row in rows],
            [cosine(a[:width], b[:width]) for a, b in pairs],
        )[0]
        for width in (None, half)
    )
    return whole, alone


def wic(nlp: Language, folder: Path, *, lemmas: bool = False) -> float:
    """lemmas: Put the pair's lemma in place of the word as it is written."""

    def vector(lemma: str, text: str, place: str) -> Any:
        words = text.split()
        if lemmas:
            words[int(place)] = lemma
        return use(nlp, " ".join(words), place)._.sense_vector

    def judge(*splits: str) -> tuple[Any, Any]:
        cosines, gold = [], []
        for split in splits:
            gold += [row == ["T"] for row in read(folder / "wic" / f"{split}.gold")]
            for lemma, _, places, *texts in read(folder / "wic" / f"{split}.data"):
                vectors = map(
                    partial(vector, lemma), texts, places.split("-"), strict=False
                )
                cosines.append(cosine(*vectors))
        return np.array(cosines), np.array(gold)

    cosines, gold = judge("train", "dev")
    threshold = max(cosines, key=lambda least: ((cosines >= least) == gold).sum())
    cosines, gold = judge("test")
    return 100 * ((cosines >= threshold) == gold).mean()


def coarse(nlp: Language, folder: Path, limit: int | None) -> float:
    """limit: Teach only the first so many examples of each sense."""

    def labelled(word: Path, split: str) -> Iterator[tuple[Token, str]]:
        rows = (read(word / f"{split}.{part}") for part in ("data", "gold"))
        for (position, text), (sense,) in zip(*rows, strict=True):
            yield use(nlp, text, position), sense

    pipe: Any = nlp.get_pipe("senses")
    results = []
    for word in coarse_words(folder):
        examples = defaultdict(list)
        for token, sense in labelled(word, "train"):
            examples[sense].append(token)
        pipe.add_senses(word.name, {s: uses[:limit] for s, uses in examples.items()})
        results += [token._.sense == sense for token, sense in labelled(word, "test")]
    return 100 * sum(results) / len(results)


def quality(run: Run, variant: str) -> Iterator[Row]:
    if OURS not in run.sides:
        return
    nlp, folder = spacy.load(pipeline(run, variant)), run.data / "senses"
    title = VARIANTS[variant][0]

    def at_least(bound: float) -> Target | None:
        return Target("≥", bound) if variant == "default" else None

    whole, alone = scws(nlp, folder)
    yield Row(f"SCWS, {title}", whole, alone, "no context", at_least(0.67), 3)
    yield Row(f"WiC, {title}", wic(nlp, folder), target=at_least(60))
    yield Row(f"WiC, by lemma, {title}", wic(nlp, folder, lemmas=True))
    yield Row(f"CoarseWSD-20, {title}", coarse(nlp, folder, None), target=at_least(94))
    yield Row(
        f"CoarseWSD-20, {FEW} examples a sense, {title}", coarse(nlp, folder, FEW)
    )


def tokens_per_second(side: Pipeline, texts: list[str], keep: str) -> float:
    nlp = spacy.load(side.name, enable=side.components)
    nlp(WARM_UP)
    docs = [nlp.make_doc(text) for text in texts]
    stream = docs if keep == "docs" else (docs.pop() for _ in texts)
    is_ours = side.components == ("senses",)
    gc.collect()

    start = time.perf_counter()
    arrays: Iterable[Any] = (
        doc._.sense_vectors if is_ours else doc.tensor
        for doc in nlp.pipe(stream, batch_size=side.batch_size)
    )
    if keep == "arrays":
        arrays = list(arrays)
    tokens = sum(map(len, arrays))
    return tokens / (time.perf_counter() - start)


@cache
def fastest_peer(data: Path) -> Pipeline:
    texts = wikipedia.take(wikipedia.paragraphs(data), PEER_TOKENS)
    return max(
        (Pipeline(PEER_PIPELINE, ("tok2vec",), size) for size in PEER_BATCH_SIZES),
        key=lambda peer: in_fresh_process(tokens_per_second, peer, texts, "docs"),
    )


def speed(run: Run, keep: str) -> Iterator[Row]:
    """keep: What stays in memory; a key of `KEPT`."""
    pipelines = {
        side: Pipeline(pipeline(run, "default"), ("senses",))
        if side == OURS
        else fastest_peer(run.data)
        for side in run.sides
    }
    source = wikipedia.paragraphs(run.data)
    rates: dict[str, list[float]] = {side: [] for side in run.sides}
    for _ in range(run.repeats):
        texts = wikipedia.take(source, SPEED_TOKENS)
        for side, loaded in pipelines.items():
            sample = texts if side == OURS else wikipedia.take(texts, PEER_TOKENS)
            rates[side].append(
                in_fresh_process(tokens_per_second, loaded, sample, keep)
            )
    medians = {side: median(values) for side, values in rates.items()}
    yield Row(
        f"Tokens a second, {KEPT[keep]}",
        medians.get(OURS),
        medians.get(PEER),
        f"{PEER_PIPELINE}'s tok2vec",
        Target("≥", 20, of_ratio=True),
        decimals=0,
        details={"runs": rates},
    )


CASES = {
    **{f"senses-{name}": partial(quality, variant=name) for name in VARIANTS},
    "senses-kept": partial(speed, keep="docs"),
    "senses-arrays": partial(speed, keep="arrays"),
    "senses-stream": partial(speed, keep="nothing"),
}
