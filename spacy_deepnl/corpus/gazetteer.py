"""Lists of names, by label."""

import os
from collections.abc import Iterator

from spacy_deepnl.files import InputError, excerpt, read_lines, uncompressed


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
            gazetteer.setdefault(entry_label, {})[" ".join(entry.split())] = None
    return {label: list(entries) for label, entries in gazetteer.items()}


def _read_entries(path: str, label: str, encoding: str) -> Iterator[tuple[str, str]]:
    lines = [
        (n, text) for n, line in read_lines(path, encoding) if (text := line.strip())
    ]
    if not lines:
        raise InputError("found no entries, expected one a line; check the file", path)
    if label or not any("\t" in line for _, line in lines):
        label = label or uncompressed(path).stem
        yield from ((label, line) for _, line in lines)
        return
    for number, line in lines:
        label, tab, entry = line.partition("\t")
        if not tab:
            raise InputError(
                f"found {excerpt(line)}, expected a label, a tab and an entry, as on "
                "other lines; add the label, or give one for the file as LABEL=FILE",
                path,
                number,
            )
        yield label.strip(), entry
