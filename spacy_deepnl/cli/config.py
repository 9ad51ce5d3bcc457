"""`deepnl config`"""

from typing import Any

import click

from spacy_deepnl.cli import options
lazy from spacy_deepnl.workflows.config import make_config
lazy from spacy_deepnl.workflows.settings import config_text


@click.command(cls=options.CommandWithOverrides)
@click.argument("task", type=options.TASK)
@click.argument("files", metavar="[TRAIN]...", nargs=-1)
@options.training
def config(task: str, files: tuple[str, ...], **settings: Any) -> None:
    """Print the config that `train` would use, for `spacy train`.

    Takes the options of `deepnl train`, --section.key VALUE included, except -o and
    --gpu-id.
    """
    click.echo(config_text(make_config(task, files, **settings)))
