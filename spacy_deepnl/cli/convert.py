"""`deepnl convert`"""

from typing import Any

import click

from spacy_deepnl.cli import options
lazy from spacy_deepnl.workflows import convert as workflow


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="OUT.spacy", required=True, help="The file to write."
)
@click.option("--task", type=options.TASK, help="Keep only what this task needs.")
@click.option("--documents", is_flag=True, help="Join the sentences of each document.")
@options.lang
@click.option("--base", metavar="PIPELINE", help="Use this pipeline's tokenizer.")
@click.option("--labels", metavar="MAP", help="For sentiment: 1=negative,5=positive.")
@options.gold_file
def convert(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Convert gold data to a .spacy file, for other tools."""
    doc_bin = workflow.convert(files, output, **settings)
    click.echo(f"Saved {len(doc_bin):,} Docs to {output}", err=True)
