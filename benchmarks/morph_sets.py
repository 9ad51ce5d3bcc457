"""The corpora with known morphs, and the resolvers built from them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import spacy
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp
from spacy.language import Language

import spacy_deepnl
from spacy_deepnl.corpus.name_lists import read_names, read_pairs
from spacy_deepnl.corpus.records import read_records
from spacy_deepnl.morphs.fusion import SIGNALS, Weights, centred
from spacy_deepnl.morphs.index import MorphIndex

from .models import kept
from .run import Run

RESOLVER = "deepnl_morph_resolver"
PENALTY = 0.01  # on the squares of the weights of standardised signals


class MorphSet(NamedTuple):
    name: str
    lang: str

    def file(self, run: Run, name: str = "corpus.jsonl.gz") -> Path:
        return run.data / "morphs" / self.name / name

    def pairs(self, run: Run) -> list[tuple[str, str]]:
        return read_pairs(self.file(run, "pairs.tsv"))

    def morphs(self, run: Run) -> list[str]:
        return [morph for morph, _ in self.pairs(run)]

    def candidates(self, run: Run) -> list[str]:
        return read_names(self.file(run, "candidates.txt"), "candidate")

    def unseen(self, run: Run) -> Iterator[str]:
        posts = enumerate(read_records(self.file(run)))
        return (post.text for i, post in posts if _is_unseen(i))

    def pipeline(self, run: Run, variant: str = "lists", **changes: Any) -> Language:
        """Built from both lists with default settings, except for `changes`.

        The variant "untimed" is given the texts alone, and "most" lacks `unseen`.
        """

        def build(scratch: Path) -> Path:
            lists = {"morphs": self.morphs(run), "candidates": self.candidates(run)}
            options: Any = {**lists, "lang": self.lang, "threads": 1, **changes}
            corpus: Any = self.file(run)
            if variant == "untimed":
                corpus = (record.text for record in read_records(corpus))
            elif variant == "most":
                posts = enumerate(read_records(corpus))
                corpus = (post.text for i, post in posts if not _is_unseen(i))
            spacy_deepnl.resolve_morphs(corpus, scratch / "model", **options)
            return scratch / "model"

        name = f"morphs-{self.name.replace('/', '-')}-{variant}"
        return spacy.load(
            kept(run, run.work / "ours" / name, build, afresh=run.retrain)
        )

    def held_out(self, run: Run, variant: str = "lists", **changes: Any) -> Language:
        """The same, with weights that were fitted without this corpus."""
        nlp = self.pipeline(run, variant, **changes)
        others = [other for other in SETS if other != self]
        resolver(nlp).index.weights = fit_weights(run, others)
        return nlp


SANGUO, REDDIT, WEIBO = SETS = (
    MorphSet("sanguo", "zh"),
    MorphSet("reddit_nba", "en"),
    MorphSet("weibo_ced", "zh"),
)


def pdnc(run: Run) -> list[MorphSet]:
    folders = sorted(p for p in (run.data / "morphs/pdnc").iterdir() if p.is_dir())
    return [MorphSet(f"pdnc/{folder.name}", "en") for folder in folders]


def _is_unseen(number: int) -> bool:
    """A fifth of the posts, in runs, since neighbours share their words."""
    return number // 20 % 5 == 0


def resolver(nlp: Language) -> Any:
    return nlp.get_pipe(RESOLVER)


def fit_weights(
    run: Run, sets: Sequence[MorphSet], signals: Sequence[str] = SIGNALS
) -> Weights:
    """By maximum likelihood: of each target, and of nobody when that is taken away."""
    data = [_evidence(run, morph_set) for morph_set in sets]
    spreads = np.mean([X.std(axis=2).mean(axis=0) for X, _ in data], axis=0)

    def loss(values: NDArray[np.float64]) -> float:
        total = PENALTY * float(values[:-1] @ values[:-1])
        for X, targets in data:
            scores = (values[:-1] / spreads) @ X - values[-1]
            rows = np.arange(len(X))
            right = scores[rows, targets]
            scores[rows, targets] = 0  # which now stands for nobody
            wrong = logsumexp(scores, axis=1)
            total += np.mean(np.logaddexp(right, wrong) - right + wrong) / len(data)
        return total

    bounds = [(0, None if name in signals else 0) for name in SIGNALS]
    start = np.append(np.zeros(len(SIGNALS)), 5)
    best = minimize(loss, start, bounds=[*bounds, (None, None)]).x
    return Weights(*(best / np.append(spreads, 1)).round(2).tolist())


def _evidence(run: Run, morph_set: MorphSet) -> tuple[NDArray[Any], list[int]]:
    """(pairs, signals, candidates), and each pair's right candidate."""
    index: MorphIndex = resolver(morph_set.pipeline(run)).index
    signals, targets = [], []
    for morph, target in morph_set.pairs(run):
        row, target_row = index.find(morph), index.find(target)
        if row is not None and target_row is not None:
            signals.append(centred(index.signals(row)))
            targets.append(index.columns[target_row])
    return np.array(signals, "float64"), targets
