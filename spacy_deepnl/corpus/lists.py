"""Lists with one entry a line, as they are typed or as a spreadsheet saves them."""

import re
from collections.abc import Collection, Iterable
from itertools import dropwhile

from spacy_deepnl.corpus.cells import SAMPLE_LINES, Rows, mostly, split_line
from spacy_deepnl.corpus.sources import format_suffix
from spacy_deepnl.corpus.tables import HEADER_SEARCH_LINES, SEPARATORS
from spacy_deepnl.files import StrPath

_NOTE = re.compile(r'"?(# |sep=)')  # above a table; the second is Excel's


def split_list(
    lines: Iterable[tuple[int, str]], path: StrPath, *columns: Collection[str]
) -> Rows:
    """The filled cells of each line that is not blank, below any header.

    Only tabs separate cells, unless the file is named as a table.
    columns: The headings, in lower case, that each wanted column may have. Under a
        header that names them all, just those are given, in this order.
    """
    if separators := SEPARATORS.get(format_suffix(path)):
        rows = _split_table(lines, separators)
    else:
        rows = [(number, line.split("\t")) for number, line in lines]
    is_top = True
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_LINES]):
        names = [cell.strip().lower() for cell in cells]
        places = [i for c in columns for i, name in enumerate(names) if name in c]
        if is_top and places and len(places) in (len(columns), len(_filled(cells))):
            rows = rows[index + 1 :]
            if len(places) == len(columns) < len(cells) or len(places) > 1:
                rows = [(n, [c[i] for i in places if i < len(c)]) for n, c in rows]
            break
        if any(names) and not separators:
            break
        is_top = not any(names)  # a blank row sets a title off
    return [(number, filled) for number, cells in rows if (filled := _filled(cells))]


def _split_table(lines: Iterable[tuple[int, str]], separators: str) -> Rows:
    lines = list(dropwhile(lambda pair: _NOTE.match(pair[1]), lines))
    sample = [line for _, line in lines[:SAMPLE_LINES] if line.strip(f'" {separators}')]
    for separator in separators:
        if mostly(len(split_line(line, separator)) > 1 for line in sample):
            return [(n, split_line(line, separator)) for n, line in lines]
    # In one column, a separator that the spreadsheet does not use needs no quotes.
    return [(n, split_line(line.rstrip(" ,;|"), "\t")) for n, line in lines]


def _filled(cells: list[str]) -> list[str]:
    return [" ".join(cell.split()) for cell in cells if cell.strip()]
