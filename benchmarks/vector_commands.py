"""Each side's command that trains word vectors, at equal settings."""

import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .corpora import WHOLE, Corpus
from .run import OURS, Run, log

SHARED = {"window": 5, "negative": 5, "sample": 0.001, "min_count": 5}


class Timing(NamedTuple):
    words: int  # of all epochs
    training: float  # seconds
    whole: float


@dataclass(frozen=True)
class Command:
    method: str
    corpus: Corpus = WHOLE
    dim: int = 100
    epochs: int = 5
    threads: int = 2
    seed: int = 0

    def output(self, run: Run, side: str) -> Path:
        parts = self.method, self.corpus.name, self.dim, self.epochs, self.seed
        return run.work / side / f"{'-'.join(map(str, parts))}.bin"

    def vectors(self, run: Run, side: str) -> Path:
        """Those of an earlier run, if there is one."""
        path = self.output(run, side)
        if not path.exists() or (
            side == OURS and run.retrain and path not in run.trained
        ):
            self.time(run, side)
        return path

    def time(self, run: Run, side: str) -> Timing:
        corpus, output = self.corpus.tokenized(run), self.output(run, side)
        log(f"Training {output.relative_to(run.work)}")
        with run.scratch() as scratch:
            draft = scratch / output.name
            arguments = (self._ours if side == OURS else self._gensim)(corpus, draft)
            start = time.perf_counter()
            result = subprocess.run(
                [sys.executable, *map(str, arguments)],
                stderr=subprocess.PIPE,
                text=True,
            )
            whole = time.perf_counter() - start
            found = re.search(r"on ([\d,]+) words in (\S+) seconds", result.stderr)
            if result.returncode or not found:
                raise RuntimeError(result.stderr)
            output.parent.mkdir(exist_ok=True)
            draft.replace(output)
        run.trained.add(output)
        return Timing(
            int(found[1].replace(",", "")) * self.epochs, float(found[2]), whole
        )

    def _ours(self, corpus: Path, output: Path) -> list[object]:
        settings = {
            "method": self.method,
            "lang": self.corpus.lang,
            "dim": self.dim,
            "epochs": self.epochs,
            "threads": self.threads,
            "seed": self.seed,
            **(SHARED if self.method in ("skipgram", "cbow") else {}),
        }
        options = [
            f"--{key.replace('_', '-')}={value}" for key, value in settings.items()
        ]
        return [
            "-m",
            "spacy_deepnl",
            "vectors",
            corpus,
            "-o",
            output,
            "--pretokenized",
            *options,
        ]

    def _gensim(self, corpus: Path, output: Path) -> list[object]:
        settings = {
            "sg": int(self.method == "skipgram"),
            "vector_size": self.dim,
            "epochs": self.epochs,
            "workers": self.threads,
            "seed": self.seed,
            **SHARED,
        }
        return ["-m", "benchmarks.gensim_train", corpus, output, json.dumps(settings)]
