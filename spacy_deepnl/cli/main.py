"""The `deepnl` program. Commands import their work when called, to keep --help fast."""

import logging
import sys
from typing import Any, NoReturn

import click

from spacy_deepnl.cli.annotate import annotate
from spacy_deepnl.cli.clusters import clusters
from spacy_deepnl.cli.config import config
from spacy_deepnl.cli.convert import convert
from spacy_deepnl.cli.demo import demo
from spacy_deepnl.cli.evaluate import evaluate
from spacy_deepnl.cli.idioms import idioms
from spacy_deepnl.cli.morphs import morphs
from spacy_deepnl.cli.neighbours import neighbours
from spacy_deepnl.cli.train import train
from spacy_deepnl.cli.vectors import vectors
from spacy_deepnl.files import InputError

# What a shell reports for a program that these signals end.
INTERRUPTED, PIPE_CLOSED = 130, 141


class _Program(click.Group):
    """Ends on a fault that is not ours with one line, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("spacy_deepnl"), logging.StreamHandler()
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            return super().invoke(ctx)
        except InputError as error:
            _stop(f"Error: {error}", 1)
        except KeyboardInterrupt:
            _stop("Interrupted.", INTERRUPTED)
        except OSError as error:
            _drop_unwritable_output()
            if isinstance(error, BrokenPipeError):
                _stop("Stopped: the output was closed.", PIPE_CLOSED)
            _stop(f"Error: {error}", 1)
        finally:
            logger.removeHandler(handler)


def _drop_unwritable_output() -> None:
    """Or Python would flush it at exit, and fail again with a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = None


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


@click.group(
    "deepnl",
    cls=_Program,
    commands=[
        annotate,
        clusters,
        config,
        convert,
        demo,
        evaluate,
        morphs,
        idioms,
        neighbours,
        train,
        vectors,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="spacy-deepnl")
def main() -> None:
    """Fast taggers, entities and word vectors for spaCy. Try `deepnl demo`."""
