import numpy
import pytest

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.vectors.epochs import job_size, run_epochs


def run(step, size, threads, report=lambda *_: None):
    ids = DiskArray("int32")
    ids.extend(range(size))
    return run_epochs(
        ids,
        step,
        epochs=3,
        size=job_size(size, cost=1),
        seed=0,
        threads=threads,
        report=report,
    )


@pytest.mark.parametrize(("size", "threads"), [(1, 2), (5000, 1), (5000, 4)])
def test_each_epoch_meets_each_token_once(size, threads):
    seen = numpy.zeros((3, size), int)

    def step(ids, job):
        seen[job.epoch, ids] += 1
        return 1e9 * job.epoch * len(ids), len(ids)

    assert run(step, size, threads) == [0, 1e9, 2e9]
    assert (seen == 1).all()


def test_progress_and_loss_are_reported():
    reports = []
    run(lambda ids, job: (job.epoch, 1), 1000, 1, lambda *args: reports.append(args))
    assert reports == sorted(reports)
    assert reports[-1] == (3000, 3000, 2)


def test_a_failure_in_any_thread_is_raised():
    def step(ids, job):
        return 1 / (job.epoch - 2), 1

    with pytest.raises(ZeroDivisionError):
        run(step, 5000, 4)
