"""A network as a GPU runs it: loaded at its first use, and with one size of batch for each shape of row."""

import logging
import math
from functools import cached_property, lru_cache

from feedhorn.core.arrays import Floats
from feedhorn.runtime.batching import DeviceLane
from feedhorn.runtime.network import Network

MAX_ROWS, MAX_ACTIVATION_BYTES = 32, 2**27  # of one batch
MAX_VALUES = 2**19  # of a batch's input, so that large rows, of which few wait at a time, get little padding

logger = logging.getLogger(__name__)


def device_lane(weights: bytes, device: str) -> DeviceLane:
    """This returns at once. The lane's own thread reads and loads the network."""
    network = _LazyNetwork(weights, device)
    return DeviceLane(network, lru_cache(64)(network.batch_rows))


class _LazyNetwork:
    """Its methods import `graphs` when they run, since onnx is slow to import and a server on a CPU does without it."""

    def __init__(self, weights: bytes, device: str) -> None:
        self._original, self._device = weights, device

    def __call__(self, batch: Floats) -> Floats:
        return self._network(batch)

    def batch_rows(self, row_shape: tuple[int, ...]) -> int:
        from feedhorn.runtime.graphs import activation_bytes, gains_by_batches

        try:
            if gains_by_batches(self._weights):
                fitting = MAX_ACTIVATION_BYTES // activation_bytes(self._weights, row_shape)
                return max(min(fitting, MAX_VALUES // math.prod(row_shape), MAX_ROWS), 1)
        except Exception as error:  # onnx's errors share no other base
            logger.warning("A network's memory cannot be estimated, so it takes no batches: %s", error)
        return 1

    @cached_property
    def _weights(self) -> bytes:
        from feedhorn.runtime.graphs import with_steady_shapes

        return with_steady_shapes(self._original)

    @cached_property
    def _network(self) -> Network:
        return Network(self._weights, self._device)
