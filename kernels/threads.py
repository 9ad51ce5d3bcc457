"""Running a kernel, which releases the GIL, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# Fewer words than this take less time than starting a thread.
LEAST_WORDS_PER_THREAD = 512


def spread[T](
    threads: int, work: Callable[[int, int], T], start: int, stop: int
) -> list[T]:
    """Share a range of words out between this thread and others.

    The threads end with the call: a lasting pool would not survive a fork.
    """
    if threads > 1:
        threads = min(threads, (stop - start) // LEAST_WORDS_PER_THREAD)
    if threads <= 1:
        return [work(start, stop)]
    cuts = [start + (stop - start) * i // threads for i in range(threads + 1)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(work, cuts[1:-1], cuts[2:])
        return [work(cuts[0], cuts[1]), *others]
