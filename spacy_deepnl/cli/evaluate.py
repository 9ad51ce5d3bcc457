"""`deepnl evaluate`"""

from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import deliver, json_output, print_scores
lazy from spacy_deepnl.workflows import evaluate as workflow

_TASK = click.Choice(
    [*options.TASK.choices, "senses", "idioms", "morphs", "similarity", "analogy"]
)


@click.command()
@click.argument("pipeline", metavar="PIPELINE|VECTORS")
@click.argument("files", metavar="TEST...", nargs=-1, required=True)
@json_output
@click.option(
    "--raw-text", is_flag=True, help="Use the tokenizer, not the gold tokens."
)
@click.option("--task", type=_TASK, help="Score only this task.")
@options.labels
@options.gold_file
@options.threads
@options.gpu_id
@options.code
def evaluate(
    pipeline: str, files: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Score a pipeline on gold data, label by label, or its vectors on word tests.

    A word test has two words and a score on each line, or four words of an analogy.
    """
    deliver(workflow.evaluate(pipeline, files, **settings), print_scores, as_json)
