"""Several separate scenes: telling them from the dates of a stack, and laying them out as one for training."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Window, extent, intersection, relative, shifted, whole
from feedhorn.errors import BadInput
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stack import corner_on, stacked
from feedhorn.scenes.stored import StoredScene

GAP = 128  # rows of nodata between two scenes, more than any model looks across


def group_stacks(scenes: Sequence[StoredScene]) -> list[list[StoredScene]]:
    """Scenes of different dates that overlap belong together."""
    groups: list[list[StoredScene]] = []
    for scene in scenes:
        met = [group for group in groups if any(_are_dates_of_one(scene, other) for other in group)]
        groups = [group for group in groups if not any(group is other for other in met[1:])]
        if met:
            met[0] += [*(member for group in met[1:] for member in group), scene]
        else:
            groups.append([scene])
    return groups


def alike(scenes: Mapping[str, Scene]) -> list[Scene]:
    """The scenes, converted to the channels of the one that all can give."""
    for name, model in scenes.items():
        with suppress(BadInput):
            return [adapted(scene, model.polarimetry, len(model.by_date), name) for scene in scenes.values()]
    kinds = {f"{scene.polarimetry} on {len(scene.by_date)} date(s)": name for name, scene in scenes.items()}
    found = "; ".join(f"{name} holds {kind}" for kind, name in list(kinds.items())[:3])
    raise BadInput(f"The scenes need the same channels and as many dates: {found}.")


def laid_out(scenes: Sequence[Scene]) -> tuple[Scene, list[Window]]:
    """One scene that has these below each other, and the place of each in it."""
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
    if first.date.isdecimal() or second.date.isdecimal():  # the dates of a bare array go by their numbers
        return first.name == second.name
    if not (first.georeference.transform and second.georeference.transform):
        return first.shape == second.shape
    corner = corner_on(first.georeference, second.georeference, second.shape)
    return bool(corner and min(extent(intersection(whole(first.shape), shifted(whole(second.shape), *corner)))))
