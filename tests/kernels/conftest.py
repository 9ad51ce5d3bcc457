from importlib import import_module

import pytest

from spacy_deepnl import kernels
from spacy_deepnl.kernels.cpu import instruction_sets
from spacy_deepnl.kernels.cuda.crf import GpuChain
from spacy_deepnl.kernels.cuda.window import GpuWindowKernel, GpuWordCache


@pytest.fixture(params=instruction_sets())
def simd(request):
    """Each build of the vectorised kernels that this machine can run."""
    return import_module(f"spacy_deepnl.kernels.{request.param}")


@pytest.fixture(params=[*instruction_sets(), "cuda"])
def backend(request):
    """Each build, and then CUDA with host arrays in and out."""
    if request.param != "cuda":
        return import_module(f"spacy_deepnl.kernels.{request.param}")
    request.getfixturevalue("gpu")
    return Cuda


class Cuda:
    Words, KeyIndex, Speller = kernels.Words, kernels.KeyIndex, kernels.Speller
    WindowKernel = GpuWindowKernel

    class Chain(GpuChain):
        def viterbi(self, scores, bounds):
            return super().viterbi(scores, bounds).get()

        def expectations(self, scores, bounds):
            return [array.get() for array in super().expectations(scores, bounds)]

    class WordCache(GpuWordCache):
        def __init__(self, kernel, index, speller, describe, size):
            super().__init__(kernel, index, describe, size)

        def score(self, words, context, threads):
            return super().score(words, context).get()

    @staticmethod
    def decode_entities(chain, words, scores, labels, threads):
        path = GpuChain.viterbi(chain, scores, words.bounds)
        probabilities = chain.weigh_entities(scores, words.bounds, path)
        return kernels.write_entities(words, path.get(), probabilities.get(), labels)
