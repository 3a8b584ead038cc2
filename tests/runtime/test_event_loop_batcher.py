"""Batching on the event loop."""

import asyncio

import numpy as np
import pytest

from feedhorn.runtime.batching import LOOP_CALLS, EventLoopBatcher


@pytest.mark.asyncio
async def test_the_batcher_joins_what_has_queued_and_outlasts_failures():
    sizes = []

    def network(rows):
        sizes.append(len(rows))
        if np.isnan(rows).any():
            raise ValueError("no number")
        return 2 * rows

    batcher = EventLoopBatcher(network)
    with pytest.raises(ValueError, match="no number"):
        await batcher(np.array([np.nan]))
    batcher(np.array([np.nan])).cancel()
    outputs = await asyncio.gather(*(batcher(np.array([index])) for index in range(LOOP_CALLS + 4)))
    assert np.concatenate(outputs).tolist() == list(range(0, 2 * (LOOP_CALLS + 4), 2))
    assert sizes == [1, LOOP_CALLS - 1, 5]
