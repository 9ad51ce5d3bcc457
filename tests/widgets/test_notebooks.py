"""Every notebook runs from top to bottom."""

import shutil
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(path.name for path in FOLDER.glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all, since importing spaCy takes longer than most notebooks."""
    folder = tmp_path_factory.mktemp("notebooks")
    shutil.copy(FOLDER / "samples.py", folder)
    manager = KernelManager(client_class="jupyter_client.AsyncKernelClient")
    manager.start_kernel(cwd=folder)
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_runs_and_leaves_static_explorers(name, kernel):
    notebook = nbformat.read(FOLDER / name, as_version=4)
    assert "Your own data" in notebook.cells[0].source
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, kernel, timeout=300, store_widget_state=False)
    client.execute()
    client.kc.stop_channels()
    outputs = [o.get("data", {}) for c in notebook.cells for o in c.get("outputs", ())]
    pages = [data["text/html"] for data in outputs if {WIDGET, "text/html"} <= {*data}]
    assert pages
    for page in pages:
        assert "<section>" in page
        assert "<script" not in page
