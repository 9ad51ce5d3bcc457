"""What shows only in a process of its own."""

import shutil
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
def test_a_killed_run_leaves_the_earlier_output_and_no_worker(tmp_path):
    (output := tmp_path / "out.jsonl").write_text("earlier")
    command = [*DEEPNL, "annotate", "blank:en", "-o", output, "--workers", "2"]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE) as process:
        while not any(f.stat().st_size for f in tmp_path.glob(".deepnl-*/out.jsonl")):
            process.stdin.write(b"Ada left Rome.\n" * 1000)
        process.kill()
        # This ends only when the workers have closed their standard error too.
        process.communicate(timeout=60)
    assert output.read_text() == "earlier"


@posix_only
@pytest.mark.parametrize("command", ["annotate", "train"])
def test_a_full_disk_leaves_the_earlier_output(
    tmp_path, deepnl, model, gold_file, command
):
    import resource

    (texts := tmp_path / "texts.txt").write_text("Ada left Rome.\n" * 1000)
    shutil.copytree(model, tmp_path / "model")
    (tmp_path / "out.jsonl").write_text("earlier")
    arguments = {
        "annotate": [model, texts, "-o", tmp_path / "out.jsonl"],
        "train": ["ner", gold_file, "-o", tmp_path / "model", "--training.max_steps=1"],
    }

    def contents():
        return {p: p.is_file() and p.read_bytes() for p in tmp_path.rglob("*")}

    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    # Writing past this fails as it does on a full disk, but for the error's number.
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        result = deepnl(command, *arguments[command])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: [Errno")
    assert contents() == before


@posix_only
def test_training_interrupted_before_a_checkpoint_writes_nothing(tmp_path, gold_file):
    endless = [f"--training.{key}=0" for key in ("max_epochs", "max_steps", "patience")]
    endless.append("--training.eval_frequency=1000000")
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
