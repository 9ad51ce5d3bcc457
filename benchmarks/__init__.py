"""Measure spacy-deepnl and its peers side by side: `python -m benchmarks --help`."""

import os

# BLAS reads these once, when NumPy is imported. Child processes inherit them.
for _library in ("OMP", "OPENBLAS", "MKL", "BLIS"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
# Forcing a generic OpenBLAS kernel would slow the peers unfairly.
for _override in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_override, None)
