"""Sharing batches of work between processes or on a Dask cluster, in order."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import srsly

from spacy_deepnl.files import InputError

logger = logging.getLogger(__name__)


# Enough that no worker waits for the slowest, and few enough to keep memory flat.
BATCHES_PER_WORKER = 4
MAX_RESTARTS = 3  # with no result in between
MAX_WORKERS = 1024

_KILLED = (
    "workers were killed again and again at the same place in the input; if memory "
    "ran out, use fewer --workers"
)


@dataclass(frozen=True)
class Workers:
    """count: The processes to start here or, on a cluster, the most to keep busy.
    scheduler: The address of a Dask scheduler.
    """

    count: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= MAX_WORKERS:
            raise InputError(
                f"found {self.count} workers, expected 1 to {MAX_WORKERS:,}"
            )

    @property
    def are_separate(self) -> bool:
        return self.scheduler is not None or (self.count or 1) > 1

    def map[T, R](
        self, function: Callable[[T], R], batches: Iterable[T]
    ) -> Iterator[R]:
        """Each worker gets a copy of `function` once, so it may keep caches. A batch
        whose worker dies is given to another."""
        if not self.are_separate:
            yield from map(function, batches)
            return
        parcel, rest = _Parcel(function), iter(batches)
        pool: _Pool = (
            _Processes(parcel, self.count or 1)
            if self.scheduler is None
            else _Cluster(parcel, self.scheduler, self.count)
        )
        with closing(pool):
            while True:
                for batch in islice(rest, max(pool.room(), 0)):
                    pool.submit(batch)
                if not pool.pending:
                    return
                yield pool.take()


ALONE = Workers()


class _Parcel:
    """A function that is pickled with any lambdas and classes of the user's own."""

    def __init__(self, function: Any = None, packed: bytes | None = None) -> None:
        self._function, self._packed = function, packed
        self._lock = threading.Lock()

    def __call__(self, batch: Any) -> Any:
        with self._lock:  # a Dask worker may have threads, and a pipeline has state
            if self._function is None:
                self._function = srsly.pickle_loads(self._packed)
            return self._function(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        self._packed = self._packed or srsly.pickle_dumps(self._function)
        return _Parcel, (None, self._packed)


class _Pool(Protocol):
    pending: deque[Any]

    def room(self) -> int:
        """How many more batches to submit now."""

    def submit(self, batch: Any) -> None: ...

    def take(self) -> Any:
        """Wait for the result of the earliest batch."""

    def close(self) -> None: ...


class _Processes:
    def __init__(self, parcel: _Parcel, count: int) -> None:
        self.pending: deque[tuple[Any, Future[Any]]] = deque()
        self._parcel, self._count = parcel, count
        self._start()

    def room(self) -> int:
        return BATCHES_PER_WORKER * self._count - len(self.pending)

    def submit(self, batch: Any) -> None:
        try:
            future = self._executor.submit(_work, batch)
        except BrokenProcessPool as error:  # `take` deals with it
            future = Future()
            future.set_exception(error)
        self.pending.append((batch, future))

    def take(self) -> Any:
        restarts = 0
        while isinstance(self.pending[0][1].exception(), BrokenProcessPool):
            if (restarts := restarts + 1) > MAX_RESTARTS:
                raise ChildProcessError(_KILLED)
            logger.warning("A worker was killed; its work is being done again.")
            self.close()
            self._start()
            for _ in range(len(self.pending)):
                self.submit(self.pending.popleft()[0])
        return self.pending.popleft()[1].result()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> None:
        self._executor = ProcessPoolExecutor(
            self._count, initializer=_become_worker, initargs=(self._parcel,)
        )


_own_parcel: _Parcel  # in a worker process


def _become_worker(parcel: _Parcel) -> None:
    global _own_parcel
    _own_parcel = parcel
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Or a worker whose parent was killed would wait for work for ever."""
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(1)


def _work(batch: Any) -> Any:
    return _own_parcel(batch)


class _Cluster:
    def __init__(self, parcel: _Parcel, address: str, count: int | None) -> None:
        try:
            import dask
            import distributed
        except ImportError:
            raise InputError(
                '--scheduler needs Dask; run `pip install "spacy-deepnl[dask]"`'
            ) from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"found no Dask scheduler ({error}); give --scheduler the address "
                "that `dask scheduler` printed, such as tcp://HOST:8786",
                address,
            ) from None
        self.pending: deque[Any] = deque()
        self._count = count
        if not self._client.nthreads():
            logger.warning("Waiting for the cluster's first worker.")
        # A task's result, unlike scattered data, is made again if its holder dies.
        with dask.config.set(
            {"distributed.admin.large-graph-warning-threshold": "1TB"}
        ):
            self._parcel = self._client.submit(_identity, parcel, pure=False)

    def room(self) -> int:
        if self._count is not None:
            return self._count - len(self.pending)
        workers = max(len(self._client.nthreads()), 1)  # which may come and go
        return BATCHES_PER_WORKER * workers - len(self.pending)

    def submit(self, batch: Any) -> None:
        # As bytes, or Dask would search every record for tasks and rebuild it.
        packed = srsly.pickle_dumps(batch)
        self.pending.append(
            self._client.submit(_work_packed, self._parcel, packed, pure=False)
        )

    def take(self) -> Any:
        try:
            return self.pending.popleft().result()
        except self._dask.KilledWorker:
            raise ChildProcessError(_KILLED) from None
        except self._dask.CancelledError as error:
            raise ConnectionError(f"the cluster dropped the work ({error})") from None

    def close(self) -> None:
        self._client.close()


def _identity(parcel: _Parcel) -> _Parcel:
    return parcel


def _work_packed(parcel: _Parcel, packed: bytes) -> Any:
    return parcel(srsly.pickle_loads(packed))
