"""A real JupyterLab on loopback, in headless Chromium, for tests and timings."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE = 120  # seconds, for a busy machine
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# These keep it from asking the internet for news, updates and extensions.
_OPTIONS = [
    "--ip=127.0.0.1",
    "--port=0",
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_RUN = """async (source) => {
  const { content, sessionContext } = jupyterapp.shell.currentWidget;
  await sessionContext.ready;
  content.activeCellIndex = 0;
  content.model.sharedModel.cells[0].setSource(source);
  await jupyterapp.commands.execute("notebook:run-cell");
  return content.model.sharedModel.cells[0].getOutputs();
}"""
_ASK = """async (expression) => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const user_expressions = { answer: expression };
  const request = kernel.requestExecute({ code: "", silent: true, user_expressions });
  const reply = await request.done;
  return reply.content.user_expressions.answer;
}"""


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


class Lab:
    """A notebook of one cell. `requests` and `errors` list those of the whole page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.requests: list[str] = []
        self.errors: list[str] = []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.message))

    def run(self, source: str) -> Locator:
        """Put the code in the cell and run it. Returns the cell's output."""
        for output in self.page.evaluate(_RUN, source):
            if output["output_type"] == "error":
                raise RuntimeError("\n".join(output["traceback"]))
        return self.page.locator(".jp-Notebook .jp-OutputArea").first

    def start(self, source: str) -> None:
        """As `run`, without waiting for the code to end."""
        self.page.evaluate(f"source => {{ ({_RUN})(source); }}", source)

    def interrupt(self) -> None:
        self.page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")

    def ask(self, expression: str) -> Any:
        """The value, as JSON can hold it, that an expression has in the kernel."""
        dump = f"__import__('json').dumps({expression}).encode().hex()"
        answer = self.page.evaluate(
            _ASK, f"__import__('IPython').display.Pretty({dump})"
        )
        if answer["status"] != "ok":
            raise RuntimeError("\n".join(answer["traceback"]))
        return json.loads(bytes.fromhex(answer["data"]["text/plain"]))

    def set_theme(self, name: str) -> None:
        """name: "Light" or "Dark"."""
        theme = f"JupyterLab {name}"
        change = (
            "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
        )
        self.page.evaluate(change, theme)
        self.page.wait_for_selector(f"[data-jp-theme-name='{theme}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")


@contextmanager
def open_lab(folder: Path, width: int = 1200, scale: float = 1) -> Iterator[Lab]:
    """folder: An empty one, which takes the notebook and all of Jupyter's files.
    scale: Of screenshots.
    """
    if (program := find_browser()) is None:
        raise RuntimeError(f"found none of {', '.join(BROWSERS)} on PATH")
    cell = {"cell_type": "code", "source": "", "metadata": {}, "outputs": []}
    notebook = {
        "cells": [cell | {"execution_count": None}],
        "metadata": {"kernelspec": _KERNEL},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (folder / "one.ipynb").write_text(json.dumps(notebook))
    with _server(folder) as (url, token), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        page = browser.new_page(
            viewport={"width": width, "height": 1300}, device_scale_factor=scale
        )
        page.set_default_timeout(PATIENCE * 1000)
        lab = Lab(page)
        page.goto(f"{url}doc/tree/one.ipynb?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
            "?.status === 'idle'"
        )
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        yield lab
        browser.close()


@contextmanager
def _server(folder: Path) -> Iterator[tuple[str, str]]:
    token, own = secrets.token_hex(16), folder / ".jupyter"
    names = ["CONFIG_DIR", "DATA_DIR", "RUNTIME_DIR"]
    variables = {f"JUPYTER_{name}": str(own / name) for name in names}
    variables |= {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(own / "ipython")}
    for plugin, settings in _SETTINGS.items():
        name = f"lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        (path := own / "CONFIG_DIR" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    command = [sys.executable, "-m", "jupyterlab", *_OPTIONS]
    with (own / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + PATIENCE
        # It writes this page last, once its address is in the JSON file beside it.
        while not any(own.glob("RUNTIME_DIR/jpserver-*-open.html")):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab failed:\n{(own / 'log').read_text()}")
            time.sleep(0.1)
        (info,) = own.glob("RUNTIME_DIR/jpserver-*.json")
        yield json.loads(info.read_text())["url"], token
    finally:
        server.terminate()
        server.wait()
