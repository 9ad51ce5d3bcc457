"""The cells of a small table whose separator is not known from its name."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable

Cells = list[str]
Rows = list[tuple[int, Cells]]  # with their lines' numbers

SEPARATORS = "\t;,| "  # of two that fit as well, the earlier is the real one
SAMPLE_LINES = 200


def split_rows(
    lines: Iterable[tuple[int, str]], fits: Callable[[Cells], object]
) -> Rows:
    """Split at the separator that makes the most rows fit in the same way.

    Blank lines and comments are dropped.
    """
    filled = [(number, line) for number, line in lines if line.strip()]
    sample = [line for _, line in filled if line.lstrip()[0] != "#"][:SAMPLE_LINES]

    def count_alike(separator: str) -> int:
        shapes = filter(None, (fits(split_line(line, separator)) for line in sample))
        return max(Counter(shapes).values(), default=0)

    separator = max(SEPARATORS, key=count_alike)
    rows = ((number, split_line(line, separator)) for number, line in filled)
    return [(n, cells) for n, cells in rows if cells and not cells[0].startswith("#")]


def mostly(tests: Iterable[object]) -> bool:
    """A majority decides, so that a mistyped row is reported by its line."""
    results = list(map(bool, tests))
    return 2 * sum(results) > len(results)


def split_line(line: str, separator: str) -> Cells:
    if separator == " ":
        line = " ".join(line.split())
    try:
        reader = csv.reader(
            [line], delimiter=separator, skipinitialspace=True, strict=True
        )
        cells = next(reader) if '"' in line else line.split(separator)
    except csv.Error:  # the quote is a word, or part of one
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
