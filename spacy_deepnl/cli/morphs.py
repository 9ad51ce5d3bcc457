"""`deepnl morphs`"""

import csv
from pathlib import Path
from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import print_table
lazy from spacy_deepnl.workflows.morphs import TABLE, resolve_morphs

SHOWN_ROWS = 50


def _number(name: str, kind: type, help: str) -> Any:
    return click.option(name, type=kind, metavar="N", help=help)


@click.command()
@click.argument("files", metavar="CORPUS...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="DIR", required=True, help="The new pipeline.")
@click.option(
    "--morphs", metavar="FILE", help="Nicknames, one a line. [default: propose some]"
)
@click.option(
    "--candidates",
    metavar="FILE",
    help="What they may mean, one a line. [default: name-like terms]",
)
@click.option(
    "--ner",
    metavar="PIPELINE",
    help="Take candidates from its entities. For English: spacy_deepnl.",
)
@click.option(
    "--method",
    type=click.Choice(["fused", "autoencoder"]),
    help="autoencoder is the paper's own. [default: fused]",
)
@click.option(
    "--slot",
    metavar="[FILE=]DAYS",
    multiple=True,
    help="Rank only names used this near in time to the morph. May be repeated. "
    "[default: no limit; 4 for autoencoder]",
)
@_number("--min-count", int, "Rarer terms are not ranked. [default: 5]")
@_number("--window", int, "Terms on each side, for the autoencoder. [default: 20]")
@_number("--context-terms", int, "The autoencoder's top K by PMI. [default: 100]")
@_number("--context-weight", float, "The context's λ in the loss. [default: 0.5]")
@_number("--depth", int, "The autoencoder's layers. [default: 3]")
@_number("--width", int, "The autoencoder's code. [default: 100]")
@_number("--steps", int, "The most updates of each autoencoder. [default: 300]")
@_number("--dim", int, "The width of word vectors. [default: 100]")
@_number("--epochs", int, "Of word vectors. [default: 3, or up to 30 for few posts]")
@options.lang
@options.corpus_base
@options.encoding
@options.text_column
@click.option(
    "--time-column",
    metavar="COLUMN",
    help="The time's field, by name or from 1. [default: time, if there is one]",
)
@options.workers
@options.seed
@_number("--threads", int, "One thread gives repeatable results. [default: all cores]")
def morphs(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Find who or what nicknames stand for.

    A morph is a nickname or coded alias, such as The Flash; it is not spaCy's
    token.morph. CORPUS is posts, one a line, or CSV, TSV or JSON Lines with an optional
    time. Results are statistical guesses about wording, not facts about people.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    resolve_morphs([Path(file) for file in files], output, **given)
    with Path(output, TABLE).open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    if rows:
        header = [name.title() for name in rows[0]]
        print_table(header, rows[1 : SHOWN_ROWS + 1], "lrlll")
    else:
        click.echo("Found no likely morphs; list some with --morphs.", err=True)
    click.echo(f"Saved to {output}, with the whole table in {TABLE}", err=True)
