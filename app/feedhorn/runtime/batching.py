"""The lanes on which callers share calls of a network. Each joins what has queued, and none waits on a timer."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Shape
from feedhorn.errors import OutOfDeviceMemory

LOOP_CALLS = 32
DEVICE_ROWS, DEVICE_VALUES = 64, 2**24  # in one batch

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Call:
    rows: Floats
    output: asyncio.Future[Floats] | Future[Floats]


class LoopLane:
    """For small requests on a CPU: runs on the event loop when that next turns, since a hop would cost more."""

    def __init__(self, network: Callable[[Floats], Floats]) -> None:
        self._network = network
        self._queue: deque[_Call] = deque()

    def __call__(self, rows: Floats) -> asyncio.Future[Floats]:
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run)
        self._queue.append(_Call(rows, output := loop.create_future()))
        return output

    def _run(self) -> None:
        taken = [self._queue.popleft() for _ in range(min(len(self._queue), LOOP_CALLS))]
        if self._queue:
            asyncio.get_running_loop().call_soon(self._run)
        _answer([call for call in taken if not call.output.cancelled()], self._network)


class DeviceLane:
    """For all requests and tiles on a GPU: runs in a thread, so callers decode their next input meanwhile.

    A batch is padded to a power of two, since the device plans anew for each shape.
    """

    _drivers = ThreadPoolExecutor(4, "feedhorn-device")

    def __init__(self, network: Callable[[Floats], Floats], takes_batches: bool = True) -> None:
        self._network = network
        self._most_rows = DEVICE_ROWS if takes_batches else 1
        self._most_values = DEVICE_VALUES
        self._queue: list[tuple[Floats, Future[Floats]]] = []
        self._lock = threading.Lock()
        self._is_driven = False
        self.last_shape: tuple[int, ...] = ()  # of a row

    def __call__(self, rows: Floats) -> Floats:
        return self._submit(rows).result()

    def awaited(self, rows: Floats) -> asyncio.Future[Floats]:
        return asyncio.wrap_future(self._submit(rows))

    def warm_up(self, tile: Shape | None = None) -> None:
        """Runs each size of batch, of rows like the last, or of tiles with their channels."""
        row = np.zeros((self.last_shape[0], *tile) if tile else self.last_shape, np.float32)
        for power in range(self._limit(row).bit_length()):
            self(np.stack([row] * 2**power))

    def _submit(self, rows: Floats) -> Future[Floats]:
        with self._lock:
            self._queue.append((rows, output := Future[Floats]()))
            if not self._is_driven:
                self._is_driven = True
                self._drivers.submit(self._drive)
        return output

    def _drive(self) -> None:
        """One batch, and then other networks get their turn."""
        with self._lock:
            first, calls, waiting, count = self._queue[0][0], [], [], 0
            for rows, output in self._queue:
                if rows.shape[1:] != first.shape[1:] or (count and count + len(rows) > self._limit(first[0])):
                    waiting.append((rows, output))
                elif output.set_running_or_notify_cancel():
                    calls.append(_Call(rows, output))
                    count += len(rows)
            self._queue = waiting
        _answer(calls, self._infer)
        with self._lock:
            self._is_driven = bool(self._queue)
            if self._queue:
                self._drivers.submit(self._drive)

    def _infer(self, rows: Floats) -> Floats:
        self.last_shape, outputs = rows.shape[1:], []
        while len(rows):
            part = rows[: self._limit(rows[0])]
            size = 1 << (len(part) - 1).bit_length()
            padded = part if size == len(part) else np.concatenate([part, part[: size - len(part)]])
            try:
                outputs.append(self._network(padded)[: len(part)])
                rows = rows[len(part) :]
            except OutOfDeviceMemory:
                if size == 1:
                    raise
                self._most_values = padded.size // 2
                logger.warning("The GPU ran out of memory, so batches shrink to %d.", size // 2)
        return np.concatenate(outputs) if len(outputs) > 1 else outputs[0]

    def _limit(self, row: Floats) -> int:
        return 1 << max(min(self._most_values // row.size, self._most_rows), 1).bit_length() - 1


def _answer(calls: Sequence[_Call], network: Callable[[Floats], Floats]) -> None:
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
