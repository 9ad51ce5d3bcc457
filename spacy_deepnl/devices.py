"""Choosing a GPU, and its faults as errors that the user can act on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from thinc.api import get_current_ops, require_gpu

from spacy_deepnl.files import InputError
from spacy_deepnl.kernels.cuda.launch import cupy, is_on_gpu


def wants_gpu(gpu_id: int | None) -> bool:
    """As in spaCy, a negative number names no GPU."""
    return gpu_id is not None and gpu_id >= 0


def chosen_gpu(gpu_id: int | None) -> int | None:
    """The GPU that is named or, for None, the one of any `spacy.require_gpu`."""
    if gpu_id is None and get_current_ops().name == "cupy":
        return cupy.cuda.get_device_id()
    return gpu_id if wants_gpu(gpu_id) else None


def check_gpu(gpu_id: int) -> None:
    if cupy is None:
        raise InputError(
            "--gpu-id needs CuPy, which is missing or cannot be imported; run `pip "
            'install "spacy-deepnl[gpu]"` for CUDA 13, or `pip install cupy-cuda12x` '
            "for CUDA 12, or leave the option out"
        )
    try:
        count, reason = cupy.cuda.runtime.getDeviceCount(), "none is visible"
    except cupy.cuda.runtime.CUDARuntimeError as error:
        count, reason = 0, str(error)
    if count == 0:
        raise InputError(
            f"--gpu-id found no NVIDIA GPU ({reason}); install a driver that suits "
            "CuPy's CUDA version and check CUDA_VISIBLE_DEVICES, or leave it out"
        )
    if gpu_id >= count:
        raise InputError(f"found --gpu-id {gpu_id}, expected at most {count - 1}")


def use_gpu(gpu_id: int | None) -> None:
    """`spacy.require_gpu`, if a GPU is named. It holds for the rest of the process,
    since spaCy cannot save a pipeline on a GPU once it is undone."""
    if gpu_id is not None and wants_gpu(gpu_id):
        check_gpu(gpu_id)
        require_gpu(gpu_id)


def pool_for(array: Any, threads: int) -> ThreadPoolExecutor:
    """Threads that can work on an array. One is enough for a GPU."""
    if is_on_gpu(array):
        return ThreadPoolExecutor(1, initializer=array.device.use)
    return ThreadPoolExecutor(threads)


@contextmanager
def on_device(gpu_id: int | None, remedy: str) -> Iterator[None]:
    """Make a GPU this thread's current one, unless it is None."""
    if gpu_id is None:
        yield
    else:
        with cupy.cuda.Device(gpu_id), explaining_gpu_memory(remedy):
            yield


@contextmanager
def explaining_gpu_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        if cupy is None or not isinstance(error, cupy.cuda.memory.OutOfMemoryError):
            raise
        reason = str(error).rstrip(".")
        raise InputError(f"the GPU ran out of memory ({reason}); {remedy}") from error
