"""Cython kernels, in the fastest build that this processor can run.

Set DEEPNL_INSTRUCTION_SET to baseline, avx2 or avx512 to choose another.
"""

import os
from importlib import import_module

from .cpu import instruction_sets

_usable = instruction_sets()
INSTRUCTION_SET: str = os.environ.get("DEEPNL_INSTRUCTION_SET") or _usable[0]
if INSTRUCTION_SET not in _usable:
    raise ImportError(
        f"DEEPNL_INSTRUCTION_SET is {INSTRUCTION_SET!r}, "
        f"but this machine can run only {', '.join(_usable)}"
    )

_simd = import_module(f".{INSTRUCTION_SET}", __name__)
Chain = _simd.Chain
WindowKernel = _simd.WindowKernel
add_mean_of_others = _simd.add_mean_of_others
