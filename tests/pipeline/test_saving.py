import shutil

import pytest
import spacy
import srsly

from spacy_deepnl import InputError


@pytest.fixture
def saved(trained_folder, tmp_path):
    return shutil.copytree(trained_folder, tmp_path / "saved")


def change_cfg(folder, **changes):
    path = folder / "ner" / "cfg"
    srsly.write_json(path, {**srsly.read_json(path), **changes})


def test_a_component_is_json_and_msgpack_with_a_version(saved):
    assert sorted(path.name for path in (saved / "ner").iterdir()) == ["cfg", "model"]
    cfg = srsly.read_json(saved / "ner" / "cfg")
    assert isinstance(cfg.pop("model_crc32"), int)
    assert cfg == {"format_version": 1, "labels": ["LOC", "PER"], "temperature": 1.0}
    assert "params" in srsly.read_msgpack(saved / "ner" / "model")


def test_a_later_format_is_refused(saved):
    change_cfg(saved, format_version=2)
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        spacy.load(saved)


def test_a_truncated_model_is_refused(saved):
    path = saved / "ner" / "model"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        spacy.load(saved)


def test_a_changed_byte_is_refused(saved):
    path = saved / "ner" / "model"
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="checksum"):
        spacy.load(saved)


def test_labels_that_do_not_match_the_weights_are_refused(saved):
    change_cfg(saved, labels=["LOC"])
    with pytest.raises(InputError, match="labels do not match"):
        spacy.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        {"width": 7},
        {"embedding_width": 7},
        {"window": 3},
    ],
    ids=str,
)
def test_a_config_that_does_not_match_the_weights_is_refused(saved, change):
    config = {f"components.ner.model.tok2vec.{k}": v for k, v in change.items()}
    with pytest.raises(InputError, match="does not match its config"):
        spacy.load(saved, config=config)
