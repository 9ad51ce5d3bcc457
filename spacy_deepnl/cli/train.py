"""`deepnl train`"""

from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import print_scores
lazy from spacy_deepnl.workflows import train as workflow


@click.command(cls=options.CommandWithOverrides)
@click.argument("task", type=options.TASK)
@click.argument("files", metavar="TRAIN...", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="DIR", required=True, help="The folder to save it in."
)
@options.training
@options.gpu_id
def train(task: str, files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Train a tagger, an entity recogniser, a parser, a role labeller or sentiment.

    pos learns Universal POS tags, tag any other tag set, ner entities, parser
    dependency trees, and srl semantic roles. TRAIN is CoNLL-U, column files, JSON Lines
    or .spacy; for sentiment, it is CSV, TSV, JSON Lines or .spacy with a text and a
    label. Change any setting that `deepnl config` shows with --section.key VALUE.
    """
    nlp = workflow.train(task, files, output=output, **settings)
    print_scores(nlp.meta["dev_scores"])
    click.echo(f"Saved {', '.join(nlp.pipe_names)} to {output}", err=True)
