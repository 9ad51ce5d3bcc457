"""`deepnl clusters`"""

from typing import Any

import click

from spacy_deepnl.cli import options
from spacy_deepnl.cli.tables import deliver, print_clusters, table_output
lazy from spacy_deepnl.devices import use_gpu
lazy from spacy_deepnl.vectors.table import WordVectors

_POSITIVE: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}


@click.command()
@click.argument("source", metavar="VECTORS")
@click.option(
    "-k", **_POSITIVE, help="Clusters. [default: 100, or a tenth of the words]"
)
@click.option("--limit", **_POSITIVE, help="Cluster only the first N words.")
@click.option(
    "--iterations", **_POSITIVE, default=25, help="The most to run. [default: 25]"
)
@click.option("--seed", default=0, show_default=True, help="For the first centres.")
@table_output
@options.encoding
@options.gpu_id
def clusters(
    source: str,
    output: str | None,
    as_json: bool,
    encoding: str,
    gpu_id: int | None,
    **settings: Any,
) -> None:
    """Group words by k-means.

    VECTORS is a vector file, or a pipeline that has vectors. The table shows each
    cluster's first words; --output and --json give every word.
    """
    use_gpu(gpu_id)
    rows = WordVectors(source, encoding=encoding).clusters(**settings)
    deliver(rows, print_clusters, as_json, output)
