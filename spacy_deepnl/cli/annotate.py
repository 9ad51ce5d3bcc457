"""`deepnl annotate`"""

import sys
from pathlib import Path
from typing import Any

import click

from spacy_deepnl.cli import options
lazy from spacy_deepnl.workflows import annotate as workflow


@click.command()
@click.argument("pipeline")
@click.argument("files", metavar="[INPUT]...", nargs=-1)
@click.option(
    "-o", "--output", metavar="FILE", default="-", help="[default: standard output]"
)
@click.option(
    "--format",
    type=click.Choice(["conllu", "jsonl", "csv", "html", "spacy"]),
    help="[default: the output's suffix, or jsonl]",
)
@options.encoding
@options.text_column
@click.option(
    "--with-vectors",
    is_flag=True,
    help="Add sentiment, sense and idiom vectors.",
)
@options.threads
@options.workers
@options.gpu_id
@options.code
def annotate(pipeline: str, files: tuple[str, ...], **settings: Any) -> None:
    """Add a pipeline's annotations to texts or records.

    INPUT is text, one a line, or CSV, TSV or JSON Lines, whose other fields are
    kept. Without INPUT, standard input is read.
    """
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name an INPUT file, or pipe text in.")
    workflow.annotate(pipeline, [Path(file) for file in files or ["-"]], **settings)
