"""The lane on which small requests share calls of a network."""

import asyncio
from collections import deque
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from feedhorn.radar.arrays import Floats
from feedhorn.runtime.network import Network

MAX_BATCH = 32  # requests


@dataclass(frozen=True, slots=True)
class _Call:
    rows: Floats
    output: asyncio.Future[Floats]


class BatchLane:
    """Joins the calls that are queued when the event loop next turns. Nothing waits on a timer."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._queue: deque[_Call] = deque()

    def __call__(self, rows: Floats) -> asyncio.Future[Floats]:
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run)
        self._queue.append(_Call(rows, loop.create_future()))
        return self._queue[-1].output

    def _run(self) -> None:
        taken = [self._queue.popleft() for _ in range(min(len(self._queue), MAX_BATCH))]
        if self._queue:
            asyncio.get_running_loop().call_soon(self._run)
        if not (calls := [call for call in taken if not call.output.cancelled()]):
            return
        try:
            outputs = self._network(np.concatenate([call.rows for call in calls]))
        except Exception as error:
            for call in calls:
                call.output.set_exception(error)
        else:
            for call, end in zip(calls, accumulate(len(call.rows) for call in calls), strict=True):
                call.output.set_result(outputs[end - len(call.rows) : end])
