"""spaCy's own format, `.spacy`."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_deepnl.files import InputError, open_bytes


def read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    with open_bytes(path) as stream:
        data = stream.read()
    try:
        yield from DocBin().from_bytes(data).get_docs(vocab)
    except ValueError, KeyError, TypeError:
        raise InputError(
            "not a whole DocBin; write it again with `deepnl convert` or "
            "`DocBin.to_disk`",
            path,
        ) from None
