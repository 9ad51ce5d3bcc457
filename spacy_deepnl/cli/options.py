"""Options that mean the same on every command that has them."""

import json
import re
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click
lazy from spacy.util import import_file

TASK = click.Choice(["pos", "tag", "ner", "parser", "srl", "sentiment"])

_OVERRIDE = re.compile(r"--(\w+\.[^=]+)(?:=(.*))?", re.DOTALL)


def _all_of[F: Callable[..., Any]](*options: Callable[[F], F]) -> Callable[[F], F]:
    return lambda command: reduce(lambda f, add: add(f), reversed(options), command)


def _import_code(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is not None:
        import_file("python_code", path)


corpus_base = click.option(
    "--base", metavar="PIPELINE", help="Use its tokenizer, and add to a copy."
)
pretokenized = click.option(
    "--pretokenized", is_flag=True, help="Split text only at white space."
)
code = click.option(
    "--code",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_import_code,
    expose_value=False,
    help="A Python file to import first, which registers your own functions.",
)
encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", help="Of the input. [default: utf-8]"
)
gpu_id = click.option(
    "--gpu-id",
    type=click.IntRange(min=-1),
    metavar="N",
    help="Use this NVIDIA GPU, from 0. [default: the CPU]",
)
labels = click.option(
    "--labels",
    metavar="MAP",
    help="Rename or drop gold labels: PER=PERSON,MISC=O, or 1=negative,5=positive.",
)
lang = click.option(
    "--lang", metavar="CODE", help="The language. [default: that of --base, or en]"
)
seed = click.option(
    "--seed", default=0, show_default=True, help="For all random choices."
)
text_column = click.option(
    "--text-column",
    metavar="COLUMN",
    help="The text's field, by name or from 1. [default: text]",
)
threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Threads that a component uses for a batch.",
)
workers = _all_of(
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="Share the text between N processes.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Share the text with a Dask cluster."
    ),
)
gold_file = _all_of(
    encoding,
    click.option(
        "--text-column",
        metavar="COLUMN",
        help="The words' column, from 1, or the text's field.",
    ),
    click.option(
        "--label-column",
        metavar="COLUMN",
        help="The labels' column, from 1, or the spans' field.",
    ),
)
training = _all_of(
    click.option(
        "--dev", metavar="FILE", help="Data to stop on. [default: a tenth of TRAIN]"
    ),
    lang,
    click.option("--base", metavar="PIPELINE", help="Add to a copy of this pipeline."),
    click.option("--name", metavar="NAME", help="The component's name."),
    click.option("--replace", is_flag=True, help="Remove the base's own component."),
    click.option("--resume", is_flag=True, help="Go on training the base's component."),
    click.option(
        "--vectors",
        metavar="FILE|PIPELINE",
        help="Use word vectors: word2vec, GloVe or a pipeline's.",
    ),
    click.option(
        "--gazetteer",
        "gazetteers",
        metavar="[LABEL=]FILE",
        multiple=True,
        help="Use a list of names, one a line. May be repeated.",
    ),
    labels,
    gold_file,
    seed,
    threads,
    code,
)


class CommandWithOverrides(click.Command):
    """Passes each `--section.key VALUE` on in the parameter `overrides`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        overrides, others, remaining = {}, [], iter(args)
        for arg in remaining:
            if match := _OVERRIDE.fullmatch(arg):
                value = next(remaining, "--") if match[2] is None else match[2]
                if value.startswith("--"):
                    ctx.fail(f"Option '--{match[1]}' requires a value.")
                overrides[match[1]] = _parse_value(value)
            else:
                others.append(arg)
        others = super().parse_args(ctx, others)
        ctx.params["overrides"] = overrides
        return others


def _parse_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
