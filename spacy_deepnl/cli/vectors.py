"""`deepnl vectors`"""

from pathlib import Path
from typing import Any

import click

from spacy_deepnl.cli import options
lazy from spacy_deepnl.workflows.vectors import train_vectors


def _number(name: str, kind: type, help: str) -> Any:
    return click.option(name, type=kind, metavar="N", help=help)


@click.command()
@click.argument("files", metavar="CORPUS...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    required=True,
    help="A word2vec file (.txt, .vec, .bin), or else a pipeline's folder.",
)
@click.option(
    "--method",
    type=click.Choice(["skipgram", "cbow", "ranking", "hpca", "sentiment", "senses"]),
    help="[default: skipgram]",
)
@click.option("--vectors", metavar="START", help="Continue from a file or a pipeline.")
@_number("--dim", int, "The width of a vector. [default: 100]")
@_number("--window", int, "Words on each side. [default: 5; 2 for ranking and hpca]")
@_number("--negative", int, "Noise words for skipgram and cbow. [default: 5]")
@_number("--sample", float, "Thin out words above this frequency. [default: 0.001]")
@_number("--min-count", int, "Rarer words get no vector. [default: 5]")
@_number("--epochs", int, "[default: 5, or up to 30 for a small corpus]")
@_number("--learn-rate", float, "[default: the method's own]")
@_number("--alpha", float, "For sentiment: the syntactic loss's share. [default: 0.5]")
@_number("--ngrams", int, "For sentiment: the most words in a term. [default: 3]")
@click.option(
    "--network",
    type=click.Choice(["skipgram", "paragraph"]),
    help="For senses; paragraph is the DeepNL paper's. [default: skipgram]",
)
@_number("--senses", int, "The most senses that a word may get. [default: 6]")
@_number("--sense-min-count", int, "Rarer words get no senses. [default: 100]")
@click.option("--keep-case", is_flag=True, help="Give Apple and apple a vector each.")
@options.pretokenized
@options.lang
@options.corpus_base
@options.encoding
@options.text_column
@click.option(
    "--label-column", metavar="COLUMN", help="For sentiment. [default: label]"
)
@options.labels
@options.workers
@options.seed
@_number("--threads", int, "One thread gives repeatable vectors. [default: all cores]")
@options.gpu_id
def vectors(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Train word vectors.

    CORPUS is text, one a line, or CSV, TSV, JSON Lines, CoNLL-U or .spacy: files,
    folders, or - for standard input.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    train_vectors([Path(file) for file in files], output, **given)
    click.echo(f"Saved to {output}", err=True)
