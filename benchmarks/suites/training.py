"""Processor time of `spacy train` on one thread, from the start of the command, so
loading, initialising, evaluating and saving all count. Both sides train afresh, and are
scored on the same dev sentences. spaCy runs its efficiency config for 15 epochs on
converted files; we run the config in `components/` on the original training file. A
time of inf means that we never reached spaCy's score.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

from ..datasets import CONLL, EWT, Dataset
from ..models import our_gpu_model, spacy_model, train_ready_config
from ..report import Row, Target
from ..run import OURS, PEER, Run
from ..spacy_train import Curve


def our_curve(run: Run, dataset: Dataset, gpu: bool) -> Curve:
    if gpu:
        return Curve.of(our_gpu_model(run, dataset, afresh=True))
    with run.scratch() as scratch:
        return Curve.of(train_ready_config(run, dataset, scratch))


def training_time(
    run: Run, dataset: Dataset, gpu: bool = False, share: float = 0.1
) -> Iterator[Row]:
    # With our side alone, a kept peer sets the score to reach, but its time is stale.
    both = PEER in run.sides
    peer = Curve.of(spacy_model(run, dataset, afresh=both, gpu=gpu))
    ours = our_curve(run, dataset, gpu) if OURS in run.sides else None
    reached = ours.seconds_to(peer.best) if ours else None
    peer_seconds = peer.seconds if both else None

    yield Row(
        f"{dataset.title} best dev {dataset.task.metric_title}",
        100 * ours.best if ours else None,
        100 * peer.best,
        "spaCy",
        details={OURS: asdict(ours) if ours else None, PEER: asdict(peer)},
    )
    row = partial(Row, decimals=1)
    measure = f"{dataset.title} seconds to spaCy's best dev score"
    yield row(
        measure,
        math.inf if ours and reached is None else reached,
        peer_seconds,
        "spaCy's whole training",
        Target("≤", 0.2 if gpu else share, of_ratio=True),
    )
    yield row(measure, reached, peer.seconds_to(peer.best) if both else None, "spaCy")
    yield row(
        f"{dataset.title} seconds for the whole training",
        ours.seconds if ours else None,
        peer_seconds,
        "spaCy",
    )


CASES = {
    dataset.name: partial(training_time, dataset=dataset) for dataset in (EWT, CONLL)
}
