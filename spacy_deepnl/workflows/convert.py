"""`deepnl convert`: any gold format to spaCy's own."""

from functools import partial
from typing import Any

from spacy.tokens import DocBin

from spacy_deepnl.files import InputError, StrPath, atomic_file
from spacy_deepnl.workflows.gold import read_reporting
from spacy_deepnl.workflows.labels import LabelMap
from spacy_deepnl.workflows.pipelines import Pipeline, starting_pipeline
from spacy_deepnl.workflows.sentiment import SENTIMENT, read_references


def convert(
    source: Any,
    output: StrPath | None = None,
    *,
    task: str | None = None,
    documents: bool = False,
    lang: str | None = None,
    base: Pipeline | None = None,
    labels: LabelMap = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    label_column: str | int | None = None,
) -> DocBin:
    """Collect gold data in a DocBin, and save that if `output` is given.

    source: Paths, a DataFrame, or an iterable of Docs, Examples or records.
    task: Keep only what this task of `train` needs.
    documents: Make a Doc of each document that the file marks, not of each sentence.
    lang, base: Whose tokenizer splits the records that have no tokens of their own.
    labels: For sentiment, as in "1=negative,5=positive" or "keep".
    """
    # spaCy's reader passes over other names, and one may be an input given by mistake.
    if output is not None and not str(output).endswith(".spacy"):
        raise InputError("expected a name that ends in .spacy; change it", output)
    read: Any = read_reporting
    if task == SENTIMENT:
        read = partial(read_references, labels=labels)
    elif labels:
        raise InputError(
            "--labels needs --task sentiment here; add that or leave it out"
        )
    docs = read(
        source,
        starting_pipeline(base, lang),
        task=task,
        documents=documents,
        encoding=encoding,
        text_column=text_column,
        label_column=label_column,
    )
    doc_bin = DocBin(docs=docs)
    if output is not None:
        with atomic_file(output, binary=True) as file:
            file.write(doc_bin.to_bytes())
    return doc_bin
