"""Batching on the event loop."""

import asyncio

import numpy as np
import pytest

from feedhorn.runtime.batching import LOOP_CALLS, LoopLane


@pytest.mark.asyncio
async def test_the_lane_joins_what_has_queued_and_outlasts_failures():
    sizes = []

    def network(rows):
        sizes.append(len(rows))
        if np.isnan(rows).any():
            raise ValueError("no number")
        return 2 * rows

    lane = LoopLane(network)
    with pytest.raises(ValueError, match="no number"):
        await lane(np.array([np.nan]))
    lane(np.array([np.nan])).cancel()
    outputs = await asyncio.gather(*(lane(np.array([index])) for index in range(LOOP_CALLS + 4)))
    assert np.concatenate(outputs).tolist() == list(range(0, 2 * (LOOP_CALLS + 4), 2))
    assert sizes == [1, LOOP_CALLS - 1, 5]
