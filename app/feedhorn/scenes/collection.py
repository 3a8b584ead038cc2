"""Handles several separate scenes: tells them from the dates of a stack, and joins them into one for training."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Window, extent, intersection, relative, shifted, whole
from feedhorn.errors import BadInput
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stack import corner_on, stacked
from feedhorn.scenes.stored import StoredScene

GAP = 128  # rows of nodata between two scenes, which is more than any model's receptive field


def group_stacks(scenes: Sequence[StoredScene]) -> list[list[StoredScene]]:
    """Group the scenes into stacks. Scenes that overlap and have different dates belong to the same stack."""
    groups: list[list[StoredScene]] = []
    for scene in scenes:
        matching = [group for group in groups if any(_are_dates_of_one(scene, other) for other in group)]
        if not matching:
            groups.append([scene])
            continue
        first, *others = matching  # the scene may link groups that were separate so far
        first += [*chain.from_iterable(others), scene]
        groups = [group for group in groups if not any(group is other for other in others)]
    return groups


def alike(scenes: Mapping[str, Scene]) -> list[Scene]:
    """Convert all the scenes to the channels of the first scene whose channels every other can provide."""
    for name, model in scenes.items():
        with suppress(BadInput):
            return [adapted(scene, model.polarimetry, len(model.by_date), name) for scene in scenes.values()]
    kinds = {f"{scene.polarimetry} on {len(scene.by_date)} date(s)": name for name, scene in scenes.items()}
    found = "; ".join(f"{name} holds {kind}" for kind, name in list(kinds.items())[:3])
    raise BadInput(f"The scenes need the same channels and as many dates: {found}.")


def laid_out(scenes: Sequence[Scene]) -> tuple[Scene, list[Window]]:
    """Join the scenes one below the other, and return the joined scene and each one's window in it."""
    if len(scenes) == 1:
        return scenes[0], [whole(scenes[0].shape)]
    tops = accumulate((scene.shape[0] + GAP for scene in scenes[:-1]), initial=0)
    places = [shifted(whole(scene.shape), top, 0) for scene, top in zip(scenes, tops, strict=True)]
    dates = [_joined(same_date, places) for same_date in zip(*(scene.by_date for scene in scenes), strict=True)]
    return stacked(dates, scenes[0].polarimetry.periods), places


def _joined(scenes: Sequence[Scene], places: Sequence[Window]) -> Scene:
    def read(window: Window) -> Floats:
        planes = np.zeros((scenes[0].polarimetry.planes, *extent(window)), np.float32)
        for scene, place in zip(scenes, places, strict=True):
            if min(extent(common := intersection(window, place))):
                planes[:, *relative(common, window)] = scene.read(relative(common, place))
        return planes

    shape = places[-1][0].stop, max(scene.shape[1] for scene in scenes)
    return Scene(scenes[0].polarimetry, shape, read, date=scenes[0].date)


def _are_dates_of_one(first: StoredScene, second: StoredScene) -> bool:
    if not (first.date and second.date) or first.date == second.date:
        return False
    if first.date.isdecimal() or second.date.isdecimal():  # a bare array's dates are only numbered
        return first.name == second.name
    if not (first.georeference.transform and second.georeference.transform):
        return first.shape == second.shape
    corner = corner_on(first.georeference, second.georeference, second.shape)
    return bool(corner and min(extent(intersection(whole(first.shape), shifted(whole(second.shape), *corner)))))
