"""Loads a network on a GPU at its first use, and chooses one batch size for each shape of row."""

import logging
import math
from functools import cached_property, lru_cache

from feedhorn.core.arrays import Floats
from feedhorn.runtime.batching import DeviceBatcher
from feedhorn.runtime.network import Network

MAX_ROWS, MAX_ACTIVATION_BYTES = 32, 2**27  # the limits of one batch
MAX_VALUES = 2**19  # the limit on a batch's values; it keeps padding low for large rows, of which few queue at a time

logger = logging.getLogger(__name__)


def device_batcher(weights: bytes, device: str) -> DeviceBatcher:
    """Return a batcher for the network at once. The batcher's own thread loads the network later."""
    network = _LazyNetwork(weights, device)
    return DeviceBatcher(network, lru_cache(64)(network.batch_rows))


class _LazyNetwork:
    """A network that loads at its first call.

    The methods import `graphs` when they run, since onnx is slow to import and a server on a CPU does not need it.
    """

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
            logger.warning("A network's memory cannot be estimated, so it runs without batching: %s", error)
        return 1

    @cached_property
    def _weights(self) -> bytes:
        from feedhorn.runtime.graphs import with_steady_shapes

        return with_steady_shapes(self._original)

    @cached_property
    def _network(self) -> Network:
        return Network(self._weights, self._device)
