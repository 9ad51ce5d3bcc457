"""The hardware and software that the figures were measured on."""

import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from thinc import compat

PACKAGES = ("spacy-deepnl", "spacy", "thinc", "numpy", "en_core_web_sm", "gensim")


def describe() -> dict[str, str]:
    cpu = proc_field("cpuinfo", "model name") or platform.machine()
    versions = [f"{name} {_version(name)}" for name in PACKAGES]
    return {
        "Hardware": f"{cpu}, {os.cpu_count()} cores, {platform.system()}",
        "GPU": _gpu(),
        "Kernels": _instruction_set(),
        "Versions": ", ".join([f"Python {platform.python_version()}", *versions]),
    }


def proc_field(file: str, key: str) -> str | None:
    """The value of a `key: value` line under /proc, which only Linux has."""
    path = Path("/proc", file)
    for line in path.read_text().splitlines() if path.exists() else []:
        name, _, value = line.partition(":")
        if name.strip() == key:
            return value.strip()
    return None


def megabytes(field: str, process: int | str = "self") -> float:
    """A process's memory: VmRSS now, or VmHWM at its peak."""
    # Not getrusage, whose peak starts from that of the parent process.
    value = proc_field(f"{process}/status", field)
    if value is None:
        raise OSError("Measuring memory needs Linux's /proc.")
    return int(value.split()[0]) * 1024 / 1e6


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _gpu() -> str:
    thinc: Any = compat
    if not thinc.has_cupy_gpu:
        return "none"
    name = thinc.cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    return f"{name}, CuPy {thinc.cupy_version}"


def _instruction_set() -> str:
    try:
        from spacy_deepnl.kernels import INSTRUCTION_SET
    except ImportError:  # The peers can be measured without the kernels.
        return "not built"
    return INSTRUCTION_SET
