"""Skip-gram and CBOW on a GPU."""

from typing import Any

from spacy_deepnl.kernels.cuda.launch import Program, cupy
from spacy_deepnl.kernels.cuda.sampling import Pairs


def train_word2vec(
    inputs: Any,
    outputs: Any,
    pairs: Pairs,
    rate: float,
    cbow: bool,
    frozen: int,
    caps: tuple[Any, Any],
) -> tuple[float, int]:
    """As the CPU's `train_word2vec`, with all the stretches of `pairs` at once.

    caps: For each row of either table, the most that its rate may be, times the number
        of stretches.
    """
    negative, warps = pairs.rows.shape[1] - 3, len(pairs.lengths)
    totals = cupy.zeros(2, "float64")
    Program("word2vec", WIDTH=inputs.shape[1], NEGATIVE=negative, CBOW=cbow).warps(
        "train_word2vec",
        warps,
        *(inputs, outputs, *caps, *pairs, warps, float(rate), frozen, totals),
    )
    loss, predictions = totals.tolist()
    return loss, int(predictions)
