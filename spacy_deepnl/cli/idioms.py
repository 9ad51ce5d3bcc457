"""`deepnl idioms`"""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import print_table
lazy from spacy_deepnl.pipeline.idiom_merger import find_merger
lazy from spacy_deepnl.workflows.idioms import TABLE, find_idioms

ROWS_SHOWN = 20


def _number(name: str, kind: type, help: str) -> Any:
    return click.option(name, type=kind, metavar="N", help=help)


def _by_pass(name: str, help: str) -> Any:
    def parse(ctx: click.Context, _: click.Parameter, text: str | None) -> Any:
        try:
            return None if text is None else [float(part) for part in text.split(",")]
        except ValueError:
            raise click.BadParameter("expected numbers, such as 80,40") from None

    return click.option(name, metavar="N[,N]", callback=parse, help=help)


@click.command()
@click.argument("files", metavar="CORPUS...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    help="For the pipeline and its table.",
)
@click.option("--phrases", metavar="FILE", help="Judge these phrases, one a line.")
@_by_pass("--threshold", "The least score in each pass. [default: by corpus size]")
@_by_pass("--min-count", "The least count in each pass. [default: by corpus size]")
@_number("--discount", float, "Is taken from a pair's count. [default: by corpus size]")
@_number("--passes", int, "Each finds longer phrases. [default: 2]")
@click.option(
    "--connectors",
    metavar="WORD,...",
    help="Words that may lie inside a phrase. [default: the language's]",
)
@_number("--neighbours", int, "Substitutes for each word. [default: 10]")
@_number("--lm-threshold", float, "Variants below this are improbable. [default: -3]")
@_number(
    "--min-idiomaticity",
    float,
    "Merge phrases from this score. [default: 0.85; 0.5 with --phrases]",
)
@_number("--dim", int, "The width of a vector. [default: 100]")
@_number("--epochs", int, "[default: 5, or up to 30 for a small corpus]")
@options.pretokenized
@options.lang
@options.corpus_base
@options.encoding
@options.text_column
@click.option(
    "--count-column", metavar="COLUMN", help="The field with each record's frequency."
)
@options.workers
@options.seed
@_number("--threads", int, "One thread gives repeatable results. [default: all cores]")
@options.gpu_id
def idioms(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Discover idioms and collocations, and make a pipeline that merges the idioms.

    CORPUS is text, one a line, or CSV, TSV, JSON Lines, CoNLL-U or .spacy: files,
    folders, or - for standard input.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    if "connectors" in given:
        given["connectors"] = given["connectors"].replace(",", " ").split()
    merger = find_merger(find_idioms([Path(file) for file in files], output, **given))
    assert merger is not None
    rows = [
        [row["phrase"], row["type"], f"{row['idiomaticity']:.2f}", f"{row['count']:,}"]
        for row in islice(merger.lexicon.findings.rows(), ROWS_SHOWN)
    ]
    print_table(["Phrase", "Type", "Idiomaticity", "Count"], rows, "llrr")
    click.echo(f"Saved to {output}; every phrase is in {Path(output, TABLE)}", err=True)
