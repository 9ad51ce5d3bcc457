import os
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]


def load(path):
    return SimpleNamespace(**run_path(str(ROOT / path)))


@pytest.fixture(scope="session")
def samples():
    return load("notebooks/samples.py")


@pytest.fixture(scope="session")
def pipelines(samples, tmp_path_factory):
    """A folder of small pipelines. Each has a word or a label that is markup."""
    folder = tmp_path_factory.mktemp("explored")
    load("tests/widgets/pipelines.py").build(samples, folder)
    return folder


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    module = load("benchmarks/lab.py")
    if module.find_browser() is None:
        reason = f"needs one of {', '.join(module.BROWSERS)} on PATH"
        (pytest.fail if os.environ.get("DEEPNL_NEED_BROWSER") else pytest.skip)(reason)
    with module.open_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab
