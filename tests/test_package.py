"""The installed package, as a process that never imports it meets it."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution

import pytest
import spacy
from spacy.util import registry

import spacy_deepnl
from spacy_deepnl.kernels.cpu import instruction_sets

ENTRY_POINTS = distribution("spacy-deepnl").entry_points


def run(*arguments, cwd, **variables):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_blank_pipeline_imports_only_the_factories(tmp_path):
    script = """
import json, sys, spacy
spacy.blank("en")
print(json.dumps([m for m in sys.modules if m.startswith(("spacy_deepnl", "scipy"))]))
"""
    assert sorted(json.loads(run("-c", script, cwd=tmp_path))) == [
        "spacy_deepnl",
        "spacy_deepnl.pipeline",
        "spacy_deepnl.pipeline.factories",
    ]


def test_every_registered_name_has_an_entry_point():
    declared = {(point.group, point.name) for point in ENTRY_POINTS}
    for point in ENTRY_POINTS:
        assert point.load()
    for name in registry.get_registry_names():
        table = getattr(registry, name)
        for key in table.get_all():
            if "deepnl" in key and table.entry_points:
                assert (table.entry_point_namespace, key) in declared


def test_public_names_resolve():
    assert all(callable(getattr(spacy_deepnl, name)) for name in spacy_deepnl.__all__)


@pytest.mark.parametrize("name", instruction_sets())
def test_each_build_gives_the_same_answers(name, trained, trained_folder, tmp_path):
    text = "Zed Hopper left Ulm for York New ."
    script = f"""
import json, spacy, spacy_deepnl.kernels as kernels
doc = spacy.load("trained")({text!r})
print(json.dumps([kernels.Chain.__module__, doc.to_json()]))
"""
    output = run("-c", script, cwd=trained_folder.parent, DEEPNL_INSTRUCTION_SET=name)
    assert json.loads(output) == [
        f"spacy_deepnl.kernels.{name}",
        trained(text).to_json(),
    ]


def test_spacy_package_needs_and_finds_the_plugin(trained, tmp_path):
    trained.to_disk(tmp_path / "pipeline")
    (tmp_path / "out").mkdir()
    run("-m", "spacy", "package", "pipeline", "out", "--build", "none", cwd=tmp_path)
    (project,) = (tmp_path / "out").iterdir()
    requirements = spacy.util.load_meta(project / "meta.json")["requirements"]
    assert any(line.startswith("spacy-deepnl>=") for line in requirements)

    options = ["--no-deps", "--no-build-isolation", "--no-index", "--target", "site"]
    run("-m", "pip", "install", *options, project, cwd=tmp_path)
    script = "import spacy; print(spacy.load('en_pipeline')('Ada left Rome').ents)"
    assert run("-c", script, cwd=tmp_path, PYTHONPATH="site").strip() == "(Ada, Rome)"
