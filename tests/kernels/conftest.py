from importlib import import_module

import pytest

from spacy_deepnl.kernels.cpu import instruction_sets


@pytest.fixture(params=instruction_sets())
def simd(request):
    """Each build of the vectorised kernels that this machine can run."""
    return import_module(f"spacy_deepnl.kernels.{request.param}")
