import pytest
from click.testing import CliRunner

from spacy_deepnl.cli.main import main

COLUMNS = """\
Ada B-PER
visited O
New B-LOC
York I-LOC

Rome B-LOC
praised O
Alan B-PER
"""


@pytest.fixture(scope="session")
def deepnl():
    def run(*args, stdin=None):
        arguments = [str(arg) for arg in args]
        return CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def gold_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "gold.conll"
    path.write_text(COLUMNS)
    return path


@pytest.fixture(scope="session")
def training(deepnl, gold_file):
    """The result of `deepnl train`."""
    return deepnl(
        *("train", "ner", "--training.max_epochs", 0, gold_file),
        *("-o", gold_file.with_name("model"), "--training.max_steps=30"),
    )


@pytest.fixture(scope="session")
def model(training, gold_file):
    return gold_file.with_name("model")
