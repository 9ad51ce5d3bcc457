"""Tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import click

_TITLES = {"pos": "Universal POS", "tag": "Tags", "ner": "Entities"}
_METRICS = {"accuracy": "accuracy", "f1": "F1"}


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], aligns: str
) -> None:
    """aligns: "l" or "r" for each column."""
    from wasabi.tables import table

    sides: Any = list(aligns)
    text = table(rows, header=header, divider=True, aligns=sides, max_col=80)
    click.echo("\n".join(line.rstrip() for line in text.strip("\n").splitlines()))


def print_scores(scores: Iterable[Mapping[str, Any]]) -> None:
    """Each task's labels, and under them its total, where the eye comes to rest."""
    for task, group in groupby(scores, lambda row: row["task"]):
        total, *labels = group
        rows = [
            [
                row["label"],
                *(f"{100 * row[key]:.2f}" for key in ("precision", "recall", "score")),
                f"{row['support']:,}",
            ]
            for row in [*labels, {**total, "label": "(all)"}]
        ]
        print_table([_TITLES[task], "Precision", "Recall", "F1", "Gold"], rows, "lrrrr")
        summary = f"{_TITLES[task]} {_METRICS[total['metric']]}: {total['score']:.2%}"
        click.secho(f"\n{summary}\n", bold=True)
