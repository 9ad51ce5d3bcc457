"""Saving what was confirmed and rejected, without costing a folder anything."""

from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language

from spacy_deepnl.files import InputError, StrPath, atomic_directory, atomic_file
from spacy_deepnl.pipeline.morph_resolver import MorphResolver


def save_decisions(nlp: Language, resolver: MorphResolver, folder: StrPath) -> None:
    """A folder that holds this resolver gets only its decisions, since `nlp` may have
    been loaded without some of what is there. A new one gets the whole pipeline."""
    if not (Path(folder).is_dir() and any(Path(folder).iterdir())):
        with atomic_directory(folder) as draft:
            nlp.to_disk(draft)
        return
    own = Path(folder, resolver.name)
    parts = srsly.msgpack_loads(resolver.to_bytes())
    if not (own / "index").is_file() or (own / "index").read_bytes() != parts["index"]:
        raise InputError("it holds something else; choose a new folder", folder)
    if lost := _decided(srsly.read_json(own / "cfg")) - _decided(resolver.cfg):
        raise InputError(
            f"its decisions on {', '.join(sorted(lost))} would be lost; load the "
            "pipeline from it, or choose a new folder",
            folder,
        )
    with atomic_file(own / "cfg", binary=True) as file:
        file.write(parts["cfg"])


def _decided(cfg: dict[str, Any]) -> set[str]:
    return {*cfg["confirmed"], *cfg["rejected"]}
