"""The labelled corpora: where they lie, and their gold Docs."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.tokens import Doc, DocBin

from spacy_deepnl.corpus.gold import read_gold

HELD_OUT = 0.1


class Task(NamedTuple):
    name: str  # as `spacy_deepnl.train` calls it
    component: str
    peer_factory: str
    attrs: tuple[str, ...]
    metric: str  # its key among spaCy's scores
    metric_title: str


POS = Task("pos", "pos", "morphologizer", ("POS",), "pos_acc", "UPOS accuracy")
TAG = Task("tag", "tagger", "tagger", ("TAG",), "tag_acc", "XPOS accuracy")
NER = Task("ner", "ner", "ner", ("ENT_IOB", "ENT_TYPE"), "ents_f", "F1")
PARSER = Task("parser", "parser", "parser", ("HEAD", "DEP"), "dep_las", "LAS")
SRL = Task("srl", "srl", "", (), "srl_f", "F1")


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    task: Task
    pattern: str  # under tagging/, with {} for an entry of `stems`
    stems: tuple[str, str | None, str] = ("train", "dev", "test")
    lang: str = "en"

    def file(self, data: Path, split: str) -> Path | None:
        """The file that holds just this split, if there is one."""
        train, dev, test = self.stems
        stem = {"train": dev and train, "dev": dev, "test": test}[split]
        return self._path(data, stem) if stem else None

    def read(self, data: Path, split: str, *, documents: bool = False) -> list[Doc]:
        """Gold Docs. Without a dev file, dev is the end of the training file."""
        file = self.file(data, split)
        source = file or self._path(data, self.stems[0])
        nlp = spacy.blank(self.lang)
        docs = list(read_gold(source, nlp, task=self.task.name, documents=documents))
        if file:
            return docs
        cut = round(len(docs) * (1 - HELD_OUT))
        return docs[:cut] if split == "train" else docs[cut:]

    def save(self, docs: list[Doc], path: Path) -> Path:
        """Write a .spacy file with the words and this task's labels alone."""
        DocBin(self.task.attrs, docs=docs).to_disk(path)
        return path

    def source(self, data: Path, split: str, scratch: Path) -> Path:
        """A file of the split for our side, which needs no conversion."""
        return self.file(data, split) or self.save(
            self.read(data, split), scratch / f"{split}.spacy"
        )

    def _path(self, data: Path, stem: str) -> Path:
        return data / "tagging" / self.pattern.format(stem)


def join_sentences(sentences: list[Doc], size: int) -> list[Doc]:
    """Docs of `size` sentences each, with spaces known so that they get tokenised."""
    docs = []
    for start in range(0, len(sentences), size):
        doc = Doc.from_docs(sentences[start : start + size])
        doc.has_unknown_spaces = False
        docs.append(doc)
    return docs


EWT = Dataset("ewt", "EWT", TAG, "ud_en_ewt/en_ewt-ud-{}.conllu.gz")
CONLL = Dataset(
    "conll", "CoNLL-2003", NER, "conll2003_en/eng.{}.gz", ("train", "testa", "testb")
)
ITALIAN = Dataset(
    "italian", "Italian", POS, "ud_it_partut/it_partut-ud-{}.conllu.gz", lang="it"
)
TURKISH = Dataset(
    "turkish", "Turkish", POS, "ud_tr_imst/tr_imst-ud-{}.conllu.gz", lang="tr"
)
CHINESE = Dataset(
    "chinese",
    "Chinese",
    POS,
    "ud_zh_gsd_v1_simplified/zh_gsd_v1_simp-{}.conllu.gz",
    lang="zh",
)
WNUT = Dataset(
    "wnut",
    "WNUT-17",
    NER,
    "wnut17/{}.gz",
    ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
)
UNER = Dataset("uner", "Universal NER", NER, "uner_en_ewt/en_ewt-ud-{}.iob2.gz")
PROPBANK = Dataset("propbank", "PropBank EWT", SRL, "propbank_ewt/ewt.{}.gold_conll.gz")
CHUNKS = Dataset(
    "chunks",
    "CoNLL-2000 chunks",
    NER,
    "conll2000_chunking/{}.txt.gz",
    ("train", None, "test"),
)
