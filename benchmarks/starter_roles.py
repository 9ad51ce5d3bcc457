"""Trains the starter's role labeller, on openly licensed data only."""

from pathlib import Path

from spacy.language import Language

import spacy_deepnl

from .datasets import PROPBANK

SOURCES = [
    {
        "name": "English Web Treebank PropBank",
        "author": "Palmer, Hwang, Bonial, O'Gorman, Gung and the annotators at the "
        "University of Colorado Boulder",
        "url": "https://github.com/propbank/propbank-release",
        "license": "CC BY-SA 4.0",
    },
]


def train_roles(earlier: Path, data: Path) -> Language:
    """The pipeline in the folder `earlier`, with `srl` after its parser.

    The labeller reads that parser's trees, and nothing else that the pipeline sets.
    """
    train, dev = (PROPBANK.file(data, split) for split in ("train", "dev"))
    return spacy_deepnl.train("srl", train, dev=dev, base=earlier)
