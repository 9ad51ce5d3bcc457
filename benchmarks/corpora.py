"""Unlabelled corpora as plain files, made on first use and kept in the work folder."""

import gzip
import json
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.workflows.pipelines import blank_pipeline

from . import wikipedia
from .models import kept
from .run import Run


class Corpus(NamedTuple):
    name: str
    title: str
    lang: str = "en"
    megabytes: float | None = None  # of the text's start
    copies: int = 1

    def raw(self, run: Run) -> Path:
        def write(scratch: Path) -> Path:
            with (scratch / "text").open("w", encoding="utf-8") as file:
                for _ in range(self.copies):
                    file.writelines(f"{line}\n" for line in self._lines(run.data))
            return scratch / "text"

        return kept(run, run.work / "corpora" / f"{self.name}.txt", write)

    def tokenized(self, run: Run) -> Path:
        """Lower-cased tokens between spaces, so that both sides see the same words."""

        def write(scratch: Path) -> Path:
            corpus = self.read(self.raw(run))
            words = np.array(
                ["\n", *(f"{w.lower()} " for w in corpus.words[1:])], object
            )
            with (scratch / "text").open("w", encoding="utf-8") as file:
                file.writelines("".join(words[ids]) for ids in corpus.ids.blocks())
            return scratch / "text"

        return kept(run, run.work / "corpora" / f"{self.name}.tokens", write)

    def read(self, path: Path) -> TokenCorpus:
        return TokenCorpus(PassageReader().read(path), blank_pipeline(self.lang))

    def _lines(self, data: Path) -> Iterable[str]:
        if self.lang == "zh":
            posts = gzip.decompress(
                (data / "morphs/weibo_ced/corpus.jsonl.gz").read_bytes()
            )
            return (
                " ".join(json.loads(post)["text"].split())
                for post in posts.splitlines()
            )
        room = 1e6 * (self.megabytes or np.inf)

        def fits(line: str) -> bool:
            nonlocal room
            room -= len(line.encode()) + 1
            return room >= 0

        return takewhile(fits, wikipedia.paragraphs(data))


WHOLE = Corpus("wikipedia", "Wikipedia")
TENTH = Corpus("tenth", "20 MB of Wikipedia", megabytes=20.4)
SMALL = Corpus("small", "1 MB of Wikipedia", megabytes=1)
REPEATED = Corpus("repeated", "20 MB of Wikipedia ten times", megabytes=20.4, copies=10)
WEIBO = Corpus("weibo", "Weibo posts", lang="zh")
