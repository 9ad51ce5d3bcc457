"""The CUDA sources compile, which needs no GPU."""

import shutil
import subprocess

import pytest

from spacy_deepnl.kernels.cuda.launch import FOLDER, source
from spacy_deepnl.kernels.cuda.window import tile_size
from spacy_deepnl.vectors.ranking import HIDDEN


def window(inputs, units, reach):
    tile = tile_size(2 * reach + 1, inputs, units)
    return {
        "INPUTS": inputs,
        "UNITS": units,
        "OUTPUTS": 49,
        "REACH": reach,
        "TILE": tile,
    }


PROGRAMS = [
    ("crf", {}),
    ("layers", {}),
    ("ranking", {"WIDTH": 112, "HIDDEN": HIDDEN, "WORDS": 6, "OUTPUTS": 2}),
    ("sampling", {}),
    ("word2vec", {"WIDTH": 112, "NEGATIVE": 5, "CBOW": 0}),
    ("word2vec", {"WIDTH": 304, "NEGATIVE": 15, "CBOW": 1}),
    ("window", window(64, 192, 2)),
    ("window", window(1001, 3001, 3)),  # nearly fills shared memory
]


def test_every_source_is_listed():
    assert {file.stem for file in FOLDER.glob("*.cu")} == dict(PROGRAMS).keys()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA compiler")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize(("name", "constants"), PROGRAMS)
def test_it_compiles_without_warnings(name, constants, architecture, tmp_path):
    (tmp_path / "program.cu").write_text(source(name), "utf-8")
    options = ["-std=c++17", "-cubin", f"-arch={architecture}", "-Werror=all-warnings"]
    options += [f"-D{key}={value}" for key, value in constants.items()]
    result = subprocess.run(
        ["nvcc", *options, "program.cu"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
