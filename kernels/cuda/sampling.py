"""Drawing training examples on a GPU."""

from typing import Any, NamedTuple

import numpy

from spacy_deepnl.kernels.cuda.launch import Program, cupy, integers

PLACES = 4096  # in the text, that consecutive ranking examples come from

_PROGRAM = Program("sampling")


class Pairs(NamedTuple):
    """As `Sampler.pairs` gives them, but in stretches of which only the start is used.
    A word that is alone in its record has an empty context."""

    rows: Any
    stretch: int
    lengths: Any  # by stretch


class GpuSampler:
    """Draws from the tables of a `Sampler`, with random numbers of its own."""

    def __init__(self, sampler: Any) -> None:
        words, aliases = cupy.asarray(sampler.words), cupy.asarray(sampler.aliases)
        self._tables = words, aliases, sampler.size

    def pairs(
        self, ids: Any, window: int, negative: int, seed: int, stretch: int
    ) -> Pairs:
        """No window crosses from one `stretch` of the ids to the next."""
        count = len(ids)
        rows = cupy.empty((count, 3 + negative), "int32")
        lengths = cupy.empty(-(-count // stretch), "int32")
        _PROGRAM.warps(
            "draw_pairs",
            len(lengths),
            *(integers(ids), count, stretch, *self._tables, int(window), int(negative)),
            *(numpy.uint64(seed), cupy.empty(count, "int32"), rows, lengths),
        )
        return Pairs(rows, stretch, lengths)

    def windows(self, ids: Any, window: int, seed: int) -> tuple[Any, Any]:
        """As `Sampler.windows`, but shuffled."""
        count, total = len(ids), cupy.zeros((), "int32")
        examples = cupy.empty((count, 2 * window + 2), "int32")
        positions, stride = cupy.empty(count, "int32"), -(-count // PLACES)
        _PROGRAM.each(
            "draw_windows",
            stride * PLACES,
            *(integers(ids), count, stride, PLACES, *self._tables, int(window)),
            *(numpy.uint64(seed), examples, positions, total),
        )
        kept = int(total)
        return examples[:kept], positions[:kept]
