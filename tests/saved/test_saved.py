"""What earlier releases saved still opens, and damage to it gives a clear error."""

import runpy
import tarfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly

from spacy_deepnl import InputError

HOME = Path(__file__).parent
MAKER = runpy.run_path(str(HOME / "make.py"))
COMPONENTS = [name for name in MAKER["BUILDERS"] if not name.startswith("vectors")]


@pytest.fixture
def saved(name, tmp_path):
    with tarfile.open(HOME / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / name


@pytest.mark.parametrize("name", MAKER["BUILDERS"])
def test_opens_and_gives_the_same_output(saved):
    expected = srsly.read_json(saved.with_name("expected.json"))
    assert MAKER["describe"](saved) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", COMPONENTS)
def test_truncated_files_are_refused(saved):
    nlp = spacy.load(saved)
    for name, pipe in nlp.pipeline:
        for path in (saved / name).iterdir():
            whole = path.read_bytes()
            for size in (0, 1, len(whole) // 2, len(whole) - 2):
                path.write_bytes(whole[:size])
                with pytest.raises(InputError, match=r"damaged.*restore it"):
                    pipe.from_disk(saved / name, exclude=["vocab"])
            path.unlink()
            with pytest.raises((InputError, FileNotFoundError)):
                pipe.from_disk(saved / name, exclude=["vocab"])
            path.write_bytes(whole)


@pytest.mark.parametrize("name", COMPONENTS)
def test_another_components_model_is_refused(saved):
    name = spacy.util.load_config(saved / "config.cfg")["nlp"]["pipeline"][-1]
    other = "senses" if saved.name != "senses" else "tagger"
    with tarfile.open(HOME / f"{other}.tar.xz") as archive:
        model = archive.extractfile(f"{other}/{other}/model").read()
    weights(saved / name).write_bytes(model)
    with pytest.raises(InputError, match=r"damaged|not trained"):
        spacy.load(saved)(MAKER["TEXT"])


def weights(folder):
    return max(folder.iterdir(), key=lambda file: file.stat().st_size)


def unpack(value):
    """Thinc and our components nest msgpack in msgpack."""
    if isinstance(value, bytes) and value[:1] and 0x80 < value[0] <= 0x9F:
        try:
            return Packed(inner=unpack(srsly.msgpack_loads(value)))
        except ValueError, TypeError:
            return value
    if isinstance(value, dict):
        return {key: unpack(item) for key, item in value.items()}
    return list(map(unpack, value)) if isinstance(value, list) else value


class Packed(dict):
    pass


def pack(value):
    if isinstance(value, Packed):
        return srsly.msgpack_dumps(pack(value["inner"]))
    if isinstance(value, dict):
        return {key: pack(item) for key, item in value.items()}
    return list(map(pack, value)) if isinstance(value, list) else value


def arrays_in(value, place=()):
    if isinstance(value, np.ndarray) and value.ndim and value.size:
        yield place
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from arrays_in(value[key], (*place, key))


def misfits(array):
    yield array[: len(array) // 2]
    yield array[..., : array.shape[-1] // 2]
    yield np.concatenate([array, array])
    if array.dtype.kind in "iu":
        yield np.full_like(array, np.iinfo(array.dtype).max // 2)
        yield ~array


@pytest.mark.parametrize("name", [n for n in COMPONENTS if n != "lemmatizer"])
def test_arrays_that_do_not_fit_each_other_never_crash(saved):
    """Past the checksum, each is refused before a kernel reads it, or is harmless."""
    nlp = spacy.load(saved)
    name, pipe = nlp.pipeline[-1]
    path = weights(saved / name)
    parts = unpack(srsly.msgpack_loads(path.read_bytes()))
    files = srsly.msgpack_loads(pipe.to_bytes(exclude=["vocab"]))
    config, refused = dict(nlp.get_pipe_config(name)), 0
    factory = config.pop("factory")
    for *place, key in arrays_in(parts):
        holder = reduce(getitem, place, parts)
        for misfit in misfits(array := holder[key]):
            holder[key] = misfit
            files[path.name] = srsly.msgpack_dumps(pack(parts))
            nlp.remove_pipe(name)
            pipe = nlp.add_pipe(factory, name, config=config)
            try:
                pipe.from_bytes(srsly.msgpack_dumps(files), exclude=["vocab"])
                nlp(MAKER["TEXT"])
            except ValueError, IndexError:
                refused += 1
        holder[key] = array
    assert refused
