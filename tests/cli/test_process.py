"""What shows only in a process of its own."""

import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

DEEPNL = [sys.executable, "-m", "spacy_deepnl"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *DEEPNL[1:], "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--gazetteer" in result.stdout
    assert "click" in imported
    assert not imported & {"spacy", "thinc", "numpy", "tqdm"}


@posix_only
def test_closed_pipe(tmp_path):
    (tmp_path / "texts.txt").write_text("Ada left Rome.\n" * 20_000)
    command = [*DEEPNL, "annotate", "blank:en", tmp_path / "texts.txt"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == "Stopped: the output was closed.\n"
    assert process.returncode == 141


@posix_only
def test_interrupted_training_writes_nothing(tmp_path, gold_file):
    endless = [f"--training.{key}=0" for key in ("max_epochs", "max_steps", "patience")]
    with subprocess.Popen(
        [*DEEPNL, "train", "ner", gold_file, "-o", tmp_path / "model", *endless],
        stderr=PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert any(line.startswith("Training on") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "Interrupted.\n"
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == []
