"""Compiling the CUDA sources through CuPy on first use, and launching them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy
from thinc import compat

# None without CuPy. Thinc has imported it already if it is there.
cupy: Any = compat.cupy

FOLDER = Path(__file__).parent
WARP = 32
BLOCK = 128
SHARED_BYTES = 48 * 1024  # that a block gets on every device

_SCALARS: dict[type, Any] = {int: numpy.int32, bool: numpy.int32, float: numpy.float32}


class Program:
    """The kernels of one source file, compiled with `constants` as macros.

    Python's numbers are passed as 32 bits, and None as a null pointer. Arrays must be
    contiguous, and on the current device.
    """

    def __init__(self, name: str, **constants: int) -> None:
        self.name = name
        self.options = tuple(f"-D{key}={int(n)}" for key, n in constants.items())

    def run(
        self, kernel: str, blocks: int, threads: int, *arguments: Any, shared: int = 0
    ) -> None:
        if blocks:
            passed = [
                _SCALARS[type(a)](a) if type(a) in _SCALARS else a for a in arguments
            ]
            function = _compile(
                self.name, self.options, kernel, cupy.cuda.get_device_id()
            )
            function((blocks,), (threads,), tuple(passed), shared_mem=shared)

    def each(self, kernel: str, count: int, *arguments: Any) -> None:
        """Run at least `count` threads."""
        self.run(kernel, -(-count // BLOCK), BLOCK, *arguments)

    def warps(self, kernel: str, count: int, *arguments: Any) -> None:
        """Run at least `count` warps."""
        self.each(kernel, count * WARP, *arguments)


def source(name: str) -> str:
    """With the header pasted in: CuPy's cache does not notice changed includes."""
    files = FOLDER / "common.cuh", FOLDER / f"{name}.cu"
    return "\n".join(file.read_text("utf-8") for file in files)


def floats(array: Any) -> Any:
    """A host or device array as the kernels read it, copied only if need be."""
    return cupy.ascontiguousarray(cupy.asarray(array, "float32"))


def integers(array: Any) -> Any:
    return cupy.ascontiguousarray(cupy.asarray(array, "int32"))


def is_on_gpu(array: Any) -> bool:
    return cupy is not None and isinstance(array, cupy.ndarray)


@cache
def _compile(name: str, options: tuple[str, ...], kernel: str, device: int) -> Any:
    module = cupy.RawModule(code=source(name), options=("-std=c++17", *options))
    return module.get_function(kernel)
