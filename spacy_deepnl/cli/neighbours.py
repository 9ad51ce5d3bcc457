"""`deepnl neighbours`"""

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import deliver, print_neighbours, table_output
lazy from spacy_deepnl.devices import use_gpu
lazy from spacy_deepnl.vectors.table import WordVectors


@click.command()
@click.argument("source", metavar="VECTORS")
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option(
    "-k",
    type=click.IntRange(min=1),
    default=10,
    metavar="N",
    help="Words to list. [default: 10]",
)
@click.option(
    "--analogy", is_flag=True, help="Take three words: A is to B as C is to what?"
)
@table_output
@options.encoding
@options.gpu_id
def neighbours(
    source: str,
    words: tuple[str, ...],
    k: int,
    analogy: bool,
    output: str | None,
    as_json: bool,
    encoding: str,
    gpu_id: int | None,
) -> None:
    """List the nearest words to each WORD, or answer an analogy.

    VECTORS is a vector file, or a pipeline that has vectors.
    """
    if analogy and len(words) != 3:
        raise click.UsageError("--analogy takes three words, such as: man king woman")
    use_gpu(gpu_id)
    vectors = WordVectors(source, encoding=encoding)
    if analogy:
        a, b, c = words
        found = {f"{a} : {b} :: {c} : ?": vectors.analogy(a, b, c, k)}
    else:
        found = {word: vectors.neighbours(word, k) for word in words}
    rows = [{"query": query, **row} for query in found for row in found[query]]
    deliver(rows, print_neighbours, as_json, output)
