"""`deepnl evaluate`"""

import json
from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import print_scores


@click.command()
@click.argument("pipeline")
@click.argument("files", metavar="TEST...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON.")
@click.option(
    "--raw-text", is_flag=True, help="Use the tokenizer, not the gold tokens."
)
@click.option("--task", type=options.TASK, help="Score only this task.")
@options.labels
@options.gold_file
@options.threads
@options.gpu_id
@options.code
def evaluate(
    pipeline: str, files: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Score a pipeline on gold data, label by label."""
    from spacy_deepnl.workflows.evaluate import evaluate

    scores = evaluate(pipeline, files, **settings)
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    else:
        print_scores(scores)
