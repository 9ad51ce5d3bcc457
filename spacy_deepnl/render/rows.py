"""Saving a list of records as a table."""

import csv
from collections.abc import Mapping, Sequence
from typing import Any

from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.files import InputError, StrPath, atomic_file
from spacy_deepnl.render.values import to_cell, to_json


def check_table_name(path: StrPath) -> None:
    if format_suffix(path) not in (".csv", ".tsv", ".jsonl"):
        raise InputError("expected a name that ends in .csv, .tsv or .jsonl", path)


def write_rows(path: StrPath, rows: Sequence[Mapping[str, Any]]) -> None:
    """As CSV, TSV or JSON Lines, by the suffix. All rows have the same fields."""
    check_table_name(path)
    suffix = format_suffix(path)
    with atomic_file(path) as file:
        if suffix == ".jsonl":
            file.writelines(to_json(row) + "\n" for row in rows)
        elif rows:
            if suffix == ".csv":
                file.write("\ufeff")  # or Excel guesses another encoding
            table = csv.writer(file, delimiter="," if suffix == ".csv" else "\t")
            table.writerow(rows[0])
            table.writerows(map(to_cell, row.values()) for row in rows)
