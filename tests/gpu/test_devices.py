"""Asking for a GPU that cannot be had."""

from types import SimpleNamespace

import pytest
import spacy
from click.testing import CliRunner

import spacy_deepnl
from spacy_deepnl import InputError, devices
from spacy_deepnl.cli.main import main


class OutOfMemory(MemoryError):
    pass


def cupy_with(count_devices):
    runtime = SimpleNamespace(getDeviceCount=count_devices, CUDARuntimeError=OSError)
    memory = SimpleNamespace(OutOfMemoryError=OutOfMemory)
    return SimpleNamespace(cuda=SimpleNamespace(runtime=runtime, memory=memory))


def no_driver():
    raise OSError("driver too old")


@pytest.mark.parametrize(
    "command",
    [
        "train ner absent -o out",
        "annotate absent -",
        "evaluate absent absent",
        "vectors absent -o out.vec",
        "neighbours absent word",
        "clusters absent",
    ],
)
@pytest.mark.parametrize(
    ("cupy", "message"),
    [
        (None, 'pip install "spacy-deepnl[gpu]"'),
        (cupy_with(no_driver), "no NVIDIA GPU (driver too old); install a driver"),
        (cupy_with(lambda: 2), "found --gpu-id 2, expected at most 1"),
    ],
)
def test_it_fails_before_anything_is_read(command, cupy, message, monkeypatch):
    monkeypatch.setattr(devices, "cupy", cupy)
    result = CliRunner().invoke(main, [*command.split(), "--gpu-id", "2"])
    assert result.exit_code == 1
    assert message in result.output


def test_minus_one_is_the_cpu(trained_folder, dev_file, monkeypatch):
    monkeypatch.setattr(devices, "cupy", None)
    assert spacy_deepnl.evaluate(trained_folder, dev_file, gpu_id=-1)[0]["score"] == 1


def test_a_loaded_pipeline_is_not_moved():
    with pytest.raises(InputError, match="before loading"):
        spacy_deepnl.annotate(spacy.blank("en"), ["a"], gpu_id=0)


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [
        (OutOfMemory("8 bytes."), InputError, r"\(8 bytes\); lower training.batcher"),
        (MemoryError("the host's"), MemoryError, "the host's"),
    ],
)
def test_only_the_gpus_memory_is_explained(
    error, raised, message, trained, read_examples, monkeypatch
):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(devices, "cupy", cupy_with(lambda: 1))
    monkeypatch.setattr(trained.get_pipe("tagger").model, "_func", fail)
    with pytest.raises(raised, match=message):
        trained.update(read_examples(trained))
