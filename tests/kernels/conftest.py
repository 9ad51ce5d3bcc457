from importlib import import_module

import pytest
from thinc.compat import cupy

from spacy_deepnl import kernels
from spacy_deepnl.kernels.cpu import instruction_sets
from spacy_deepnl.kernels.cuda.crf import GpuChain
from spacy_deepnl.kernels.cuda.ranking import GpuRanking
from spacy_deepnl.kernels.cuda.sampling import Pairs
from spacy_deepnl.kernels.cuda.window import GpuWindowKernel, GpuWordCache
from spacy_deepnl.kernels.cuda.word2vec import train_word2vec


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
    padded_table = staticmethod(kernels.padded_table)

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

    @staticmethod
    def train_word2vec(inputs, outputs, pairs, rate, cbow, frozen=0):
        """As one stretch, whose steps therefore come in order."""
        tables = cupy.array(inputs), cupy.array(outputs)
        caps = cupy.ones(len(inputs), "f")
        stretch = Pairs(cupy.array(pairs), len(pairs), cupy.array([len(pairs)], "i"))
        totals = train_word2vec(*tables, stretch, rate, cbow, frozen, (caps, caps))
        inputs[:], outputs[:] = (table.get() for table in tables)
        return totals

    @staticmethod
    def train_ranking(*arguments):
        arrays, (examples, signs, shares, *settings) = arguments[:4], arguments[4:]
        network = GpuRanking(*arrays, shares)
        loss = network.train(examples, signs, *settings)
        names = "vectors", "vector_squares", "weights", "weight_squares"
        for name, array in zip(names, arrays, strict=True):
            array[:] = getattr(network, name).get()
        return loss
