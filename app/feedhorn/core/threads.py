"""The thread pool on which a worker processes tiles and files."""

import copy
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Self

import joblib

from feedhorn.core.memory_limit import memory_limit
from feedhorn.errors import Stopped

THREAD_NAME = "feedhorn-tile"
MAX_DEFAULT_CORES = 8  # each worker and each thread holds memory, so larger machines opt in to more


def default_cores(max_memory_bytes: int | None = None) -> int:
    """Return how many cores to use: no more than the CPU quota and affinity allow, and at most one for each GiB."""
    return min(int(joblib.cpu_count()), MAX_DEFAULT_CORES, max(round(memory_limit(max_memory_bytes) / 2**30), 1))


class ThreadPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size, THREAD_NAME)
        self._is_stopped: Callable[[], bool] = lambda: False

    def until(self, is_stopped: Callable[[], bool]) -> Self:
        """Return a view of this pool whose `check` and `map` raise `Stopped` once `is_stopped` returns true."""
        pool = copy.copy(self)
        pool._is_stopped = is_stopped
        return pool

    def check(self) -> None:
        if self._is_stopped():
            raise Stopped("The work was cancelled.")

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply `function` to each item in parallel, and return the results in order.

        Only a few items are queued at a time, so a small scene can overtake a large one. After a failure no further
        item starts, and none is still running when the error is raised. A single item runs on the caller's thread. So
        does a nested `map`, which would otherwise wait for the threads that it occupies.
        """

        def run(item: Item) -> Result:
            self.check()
            return function(item)

        items = list(items)
        if len(items) == 1 or threading.current_thread().name.startswith(THREAD_NAME):
            return [run(item) for item in items]
        futures: list[Future[Result]] = []
        pending: set[Future[Result]] = set()
        for item in items:
            if len(pending) > self.size:
                done, pending = wait(pending, return_when=FIRST_COMPLETED)
                if any(future.exception() for future in done):
                    break
            futures.append(self._executor.submit(copy_context().run, run, item))
            pending.add(futures[-1])
        wait(pending)
        return [future.result() for future in futures]

    def close(self) -> None:
        self._executor.shutdown()
