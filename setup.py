"""Builds the Cython kernels; everything else is in pyproject.toml."""

import os
import sys
import sysconfig

from Cython.Build import cythonize
from setuptools import Extension, setup

MSVC = sys.platform == "win32"
CHECKED = os.environ.get("DEEPNL_BOUNDS_CHECK") == "1"

INSTRUCTION_SETS = {"baseline": []}
if sysconfig.get_platform().endswith(("x86_64", "amd64")):
    # Haswell, the one AVX2 processor without PREFETCHW, runs it as a no-op.
    shared = ["-mfma", "-mprfchw"]
    INSTRUCTION_SETS["avx2"] = ["/arch:AVX2"] if MSVC else ["-mavx2", *shared]
    INSTRUCTION_SETS["avx512"] = (
        ["/arch:AVX512"] if MSVC else ["-mavx512f", "-mavx512bw", *shared]
    )
if CHECKED and (only := os.environ.get("DEEPNL_INSTRUCTION_SET")):
    INSTRUCTION_SETS = {only: INSTRUCTION_SETS[only]}
OPTIMISE = [] if MSVC else ["-O0", "-g1"] if CHECKED else ["-O3", "-g0"]


def kernel(name, source, flags=()):
    (extension,) = cythonize(
        Extension(
            f"spacy_deepnl.kernels.{name}",
            [f"kernels/{source}.pyx"],
            include_dirs=["kernels"],
            depends=["kernels/simd.h"],
            extra_compile_args=[*OPTIMISE, *flags],
        ),
        # One source gives several modules, so each needs its own C file.
        build_dir=f"build/{'checked' if CHECKED else 'cython'}/{name}",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    )
    return extension


setup(
    ext_modules=[kernel("cpu", "cpu")]
    + [kernel(name, "compiled", flags) for name, flags in INSTRUCTION_SETS.items()],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
