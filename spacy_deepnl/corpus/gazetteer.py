"""Lists of names, by label."""

import os
from collections.abc import Iterator

from spacy_deepnl.corpus.cells import Rows
from spacy_deepnl.corpus.lists import split_list
from spacy_deepnl.files import InputError, excerpt, read_lines, uncompressed

_LABEL, _ENTRY = ("label", "type"), ("entry", "entity", "name")


def read_gazetteer(files: list[str], encoding: str = "utf-8") -> dict[str, list[str]]:
    """The reader `spacy_deepnl.Gazetteer.v1`: each label's entries, without repeats.

    Each item is "[LABEL=]FILE". Without a label, a file holds either "label, tab,
    entry" lines, or plain entries that take the file's name as their label.
    """
    gazetteer: dict[str, dict[str, None]] = {}
    for item in map(os.fspath, files):
        label, _, path = item.partition("=")
        if not path or os.path.exists(item):
            label, path = "", item
        for entry_label, entry in _read_entries(path, label, encoding):
            gazetteer.setdefault(entry_label, {})[entry] = None
    return {label: list(entries) for label, entries in gazetteer.items()}


def _read_entries(path: str, label: str, encoding: str) -> Iterator[tuple[str, str]]:
    columns = [_ENTRY] if label else [_LABEL, _ENTRY]
    rows = split_list(read_lines(path, encoding), path, *columns)
    if not rows:
        raise InputError("found no entries, expected one a line; check the file", path)
    has_labels = not label and any(len(cells) > 1 for _, cells in rows)
    label = label or uncompressed(path).stem
    for number, cells in rows:
        if has_labels and len(cells) != 2:
            raise InputError(
                f"found {excerpt(cells)}, expected a label, a tab and an entry, as on "
                "other lines; keep just those, or give the file a label as LABEL=FILE",
                path,
                number,
            )
        yield (cells[0], cells[1]) if has_labels else (label, " ".join(cells))
    if has_labels:
        _check_order(rows, path)


def _check_order(rows: Rows, path: str) -> None:
    labels, entries = (len({cells[i] for _, cells in rows}) for i in (0, 1))
    if labels > 2 * entries:
        raise InputError(
            f"found {labels:,} labels for {entries:,} entries; put the label in the "
            "first column, and the entry in the second",
            path,
            rows[0][0],
        )
