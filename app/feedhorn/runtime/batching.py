"""Dynamic batching, by which concurrent callers share one call of a network.

A batch holds whatever has queued up. No timer waits for more.
"""

import asyncio
import logging
import math
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.errors import OutOfDeviceMemory

LOOP_CALLS = 32  # the most calls in one batch on the event loop

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Call:
    rows: Floats
    output: asyncio.Future[Floats] | Future[Floats]


class EventLoopBatcher:
    """Batches small requests on a CPU. It runs on the event loop, since handing over to a thread would cost more."""

    def __init__(self, network: Callable[[Floats], Floats]) -> None:
        self._network = network
        self._queue: deque[_Call] = deque()

    def __call__(self, rows: Floats) -> asyncio.Future[Floats]:
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run)
        output: asyncio.Future[Floats] = loop.create_future()
        self._queue.append(_Call(rows, output))
        return output

    def _run(self) -> None:
        taken = [self._queue.popleft() for _ in range(min(len(self._queue), LOOP_CALLS))]
        if self._queue:
            asyncio.get_running_loop().call_soon(self._run)
        _run_batch([call for call in taken if not call.output.cancelled()], self._network)


class DeviceBatcher:
    """Batches all requests and tiles on a GPU. It runs in a thread, so callers decode their next input meanwhile.

    `batch_rows` gives the batch size for a shape of row. Each batch is padded to that size, since cuDNN plans every
    convolution again when the input's shape changes.
    """

    _executor = ThreadPoolExecutor(4, "feedhorn-device")

    def __init__(self, network: Callable[[Floats], Floats], batch_rows: Callable[[tuple[int, ...]], int]) -> None:
        self._network, self._batch_rows = network, batch_rows
        self._max_values = sys.maxsize  # the limit on a batch's values, which falls if the device runs out of memory
        self._queue: list[tuple[Floats, Future[Floats]]] = []
        self._lock = threading.Lock()
        self._is_scheduled = False

    def __call__(self, rows: Floats) -> Floats:
        return self._submit(rows).result()

    def awaited(self, rows: Floats) -> asyncio.Future[Floats]:
        return asyncio.wrap_future(self._submit(rows))

    def _submit(self, rows: Floats) -> Future[Floats]:
        output = Future[Floats]()
        with self._lock:
            self._queue.append((rows, output))
            if not self._is_scheduled:
                self._is_scheduled = True
                self._executor.submit(self._run_next_batch)
        return output

    def _run_next_batch(self) -> None:
        """Run one batch, and requeue for the rest so that other networks get their turn."""
        first = self._queue[0][0]
        limit = self._batch_size(first)  # outside the lock, since the first call reads the network's graph
        with self._lock:
            calls, waiting, count = [], [], 0
            for rows, output in self._queue:
                if rows.shape[1:] != first.shape[1:] or (count and count + len(rows) > limit):
                    waiting.append((rows, output))
                elif output.set_running_or_notify_cancel():
                    calls.append(_Call(rows, output))
                    count += len(rows)
            self._queue = waiting
        _run_batch(calls, self._infer)
        with self._lock:
            self._is_scheduled = bool(self._queue)
            if self._queue:
                self._executor.submit(self._run_next_batch)

    def _infer(self, rows: Floats) -> Floats:
        outputs = []
        while len(rows):
            size = self._batch_size(rows)
            part = rows[:size]
            padded = part if size == len(part) else np.resize(part, (size, *part.shape[1:]))
            try:
                outputs.append(self._network(padded)[: len(part)])
                rows = rows[len(part) :]
            except OutOfDeviceMemory:
                if size == 1:
                    raise
                self._max_values = padded.size // 2
                logger.warning("The GPU ran out of memory, so batches shrink to %d.", size // 2)
        return np.concatenate(outputs) if len(outputs) > 1 else outputs[0]

    def _batch_size(self, rows: Floats) -> int:
        shape = rows.shape[1:]
        return max(min(self._batch_rows(shape), self._max_values // math.prod(shape)), 1)


def _run_batch(calls: Sequence[_Call], network: Callable[[Floats], Floats]) -> None:
    """Run the calls' rows through the network together, and give each call its own outputs or the error."""
    if not calls:
        return
    try:
        outputs = network(np.concatenate([call.rows for call in calls]) if len(calls) > 1 else calls[0].rows)
    except Exception as error:
        for call in calls:
            call.output.set_exception(error)
    else:
        for call, end in zip(calls, accumulate(len(call.rows) for call in calls), strict=True):
            call.output.set_result(outputs[end - len(call.rows) : end])
