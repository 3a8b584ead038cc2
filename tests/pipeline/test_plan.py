"""A job's steps give what a request gives."""

from functools import partial

import numpy as np

from feedhorn.core.tiles import plan_tiles
from feedhorn.jobs.folder import JobFolder, Sweep
from feedhorn.jobs.steps import advance
from feedhorn.pipeline.plan import Plan, Stage

SHAPE = (60, 60)
TILES = plan_tiles(SHAPE, 0, 1, max_pixels=500)


def two_stages():
    """Both over the same tiles, the second using the first's outputs."""
    canvas = partial(np.zeros, SHAPE, int)
    first = Stage(
        "first",
        TILES,
        lambda _, tile: {"ones": np.array(1), "count": np.array(1)},
        {"ones": canvas},
        lambda outputs: {"tiles": sum(outputs["count"])},
    )
    second = Stage("second", TILES, lambda outputs, _: {"more": outputs["tiles"] + np.array(1)}, {"more": canvas})
    return Plan([first, second], lambda outputs: [np.unique(outputs[name]).tolist() for name in ("ones", "more")])


def test_two_stages_over_the_same_tiles(workspace, tmp_path):
    folder = JobFolder(tmp_path)
    folder.work.mkdir()

    def step(block):
        return advance(two_stages(), block, folder, 1000, workspace)

    sweeps = []
    while isinstance(reached := step(None), Sweep):
        sweeps.append(reached.progress)
        for index in reversed(range(reached.blocks)):
            assert step((reached.name, index)) is None
    assert sweeps == [(5, 47), (47, 90)]
    assert reached == two_stages().run(workspace) == [[1], [len(TILES) + 1]]
    assert step(("of an earlier release", 0)) is None
