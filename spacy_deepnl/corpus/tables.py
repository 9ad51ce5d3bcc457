"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from spacy_deepnl.corpus.sources import Lines, format_suffix
from spacy_deepnl.files import MAX_LINE_LENGTH, InputError, excerpt

SEPARATORS = {".csv": ",;\t|", ".tsv": "\t,;|"}  # the likeliest first
HEADER_SEARCH_LINES = 50


def column_number(column: str | int) -> int | None:
    """The number that a column option holds, or None if it is a name."""
    return int(column) if str(column).isdecimal() else None


def same_name(name: object, other: object) -> bool:
    return str(name).strip().casefold() == str(other).strip().casefold()


def read_table(
    lines: Lines, path: Path, text_column: str | int
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row that is not blank, by column name, with its first line's number.

    The header is the first row that names the text column. When that column is given
    by number the table may have no header, and its columns are then named "1", "2"...
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    head = list(islice(lines, HEADER_SEARCH_LINES))
    if not head:
        return
    start, separator, names = _find_header(head, path, text_column)
    # Spaces after the separator are padding only if the header has them too.
    padded = start > 0 and f"{separator} " in head[start - 1][1]
    for number, cells in _read_rows(
        chain(head[start:], lines), separator, padded, len(names), path
    ):
        if not any(map(str.strip, cells)):
            continue
        if any(map(str.strip, cells[len(names) :])):
            raise InputError(
                f"found {len(cells)} fields, expected {len(names)}; "
                f"put double quotes around a field that holds {separator!r}",
                path,
                number,
            )
        yield number, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _find_header(
    head: list[tuple[int, str]], path: Path, text_column: str | int
) -> tuple[int, str, list[str]]:
    """The index of the first line of data, the separator, and the columns' names."""
    separators = SEPARATORS.get(format_suffix(path), SEPARATORS[".tsv"])
    position = column_number(text_column)
    wanted = text_column if position is None else "text"
    for index, (number, line) in enumerate(head):
        for separator in separators:
            cells = _split(line, separator)
            if not any(same_name(cell, wanted) for cell in cells):
                continue
            # A title is narrower than the table; under a full row, this is data.
            above = _split(head[index - 1][1], separator) if index else []
            if _n_filled(above) < max(_n_filled(cells), 2):
                return index + 1, separator, _column_names(cells, path, number)
    number, line = next((pair for pair in head if pair[1].strip()), head[0])
    if position is None:
        raise InputError(
            f"found {excerpt(line)}, expected a header with a column {text_column!r}; "
            "give the text's column, by name or number, with --text-column",
            path,
            number,
        )
    separator = next((s for s in separators if s in line), separators[0])
    width = len(_split(line, separator))
    return 0, separator, [str(i + 1) for i in range(width)]


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _n_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _column_names(cells: list[str], path: Path, number: int) -> list[str]:
    while not cells[-1].strip():
        cells.pop()
    names = [cell.strip() or str(i + 1) for i, cell in enumerate(cells)]
    if len(set(names)) < len(names):
        raise InputError(
            f"the header has {max(names, key=names.count)!r} twice; rename one",
            path,
            number,
        )
    return names


def _read_rows(
    lines: Lines, separator: str, padded: bool, width: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    row_lines: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for number, line in lines:
            row_lines.append((number, line))
            yield line + "\n"

    reader = csv.reader(
        feed(), delimiter=separator, skipinitialspace=padded, strict=True
    )
    while True:
        row_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if separator != "\t":
                raise InputError(
                    f"the row is not valid CSV ({error}); close each quoted field, "
                    "and double the quotes inside it",
                    path,
                    row_lines[0][0],
                ) from None
        else:
            if separator != "\t" or not _are_whole_rows(row_lines, width):
                yield row_lines[0][0], cells
                continue
        # Spreadsheets quote TSV fields; scripts mostly leave quotes as they are.
        yield from ((number, line.split("\t")) for number, line in row_lines)


def _are_whole_rows(lines: list[tuple[int, str]], width: int) -> bool:
    """Whether two stray quotes have joined lines of TSV that each have every column."""
    tabs = (line.count("\t") for _, line in lines if line.strip())
    return len(lines) > 1 and width > 1 and min(tabs) >= width - 1
