"""Reads a scene once, and writes it as a stored scene's folder."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path, PurePosixPath
from typing import get_args

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.blocked import BlockedPlanes
from feedhorn.core.caller import caller
from feedhorn.core.text import one_line
from feedhorn.core.tiles import Shape, Window, blocks, whole
from feedhorn.core.workspace import Workspace
from feedhorn.io.labels.regions import Regions
from feedhorn.io.products.scenes.product import without_suffix
from feedhorn.io.products.scenes.store_format import SceneHeader, is_stored
from feedhorn.io.sources.files import BODY_NAME, File
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stack import temporal_mean
from feedhorn.store.folder import SceneFolder, SceneRecord
from feedhorn.store.levels import FIRST_STORED_LEVEL, Mean, coarsened, count_levels, shape_at
from feedhorn.store.picture import picture_ranges
from feedhorn.tasks.polsar.reading import SceneOptions

MAX_NAME_LENGTH = 200
PIECE_PIXELS = 2**18  # of the scene, that a thread reads at a time
STRETCH_PIXELS = 2**18  # at most, by which the picture's stretch is judged


class StoreOptions(SceneOptions):
    name: str | None = Field(
        None, max_length=MAX_NAME_LENGTH, description="What to call the scene. Unless given, its files' name."
    )
    simulated: bool = Field(False, description="The scene is simulated. Its description repeats this.")


def write_scene(scene: Scene, name: str, options: StoreOptions, lifetime: int, workspace: Workspace) -> SceneFolder:
    """A new folder in the workspace. `lifetime` is in seconds."""
    header, folder = SceneHeader.of(scene), SceneFolder(workspace.new_path())
    folder.directory.mkdir()
    _write(scene.by_date, folder.values_file(), PIECE_PIXELS, workspace)
    for mean in get_args(Mean):
        for below, level in pairwise(_levels(scene.shape)):
            finer = header.scenes(folder.values_file(below, mean), shape_at(scene.shape, below))
            dates = [coarsened(date, level - below, mean) for date in finer]
            _write(dates, folder.values_file(level, mean), PIECE_PIXELS // 4 ** (level - below), workspace)
    given = options.model_dump(exclude_defaults=True, include=set(SceneOptions.model_fields))
    record = SceneRecord(
        **dict(header),
        name=one_line(options.name or "") or name,
        owner=caller.get(),
        simulated=options.simulated,
        options={name: str(value) for name, value in given.items()},
        created=datetime.now(UTC).replace(microsecond=0),
        lifetime_seconds=lifetime,
        ranges=picture_ranges(_sample(header, folder, scene.shape), header.polarimetry),
    )
    folder.record_file.write_text(record.model_dump_json(indent=2), "utf-8")
    folder.regions_file.write_bytes(Regions(features=[]).content())
    folder.used_file.touch()
    return folder


def stored_size(scene: Scene) -> int:
    """About how many bytes the scene will take."""
    planes = scene.polarimetry.one_period.planes
    layouts = (BlockedPlanes.layout(planes, shape_at(scene.shape, level)) for level in _levels(scene.shape))
    values, *means = map(math.prod, layouts)
    return 4 * len(scene.by_date) * (values + len(get_args(Mean)) * sum(means))


def _levels(shape: Shape) -> list[int]:
    return [0, *range(FIRST_STORED_LEVEL, count_levels(shape))]


def _write(dates: Sequence[Scene], path: Path, piece_pixels: int, workspace: Workspace) -> None:
    shape = dates[0].shape
    layout = BlockedPlanes.layout(dates[0].polarimetry.planes, shape)
    for date, values in zip(dates, workspace.new_npy(path, (len(dates), *layout), np.float32), strict=True):
        planes = BlockedPlanes(values, shape)
        workspace.threads.map(partial(_copy, date, planes), blocks(shape, planes.block_shape, piece_pixels))


def _copy(scene: Scene, planes: BlockedPlanes, window: Window) -> None:
    planes.write(window, scene.read(window))


def _sample(header: SceneHeader, folder: SceneFolder, shape: Shape) -> Floats:
    """The mean of the dates, at the finest stored level that has few pixels."""
    level = next(level for level in _levels(shape) if math.prod(shape_at(shape, level)) <= STRETCH_PIXELS)
    mean = temporal_mean(header.scenes(folder.values_file(level), shape_at(shape, level)))
    return mean.read(whole(mean.shape))


def name_of(files: Sequence[File]) -> str:
    """That of the one file, or of the files' folder, or else the start that their names share."""
    if is_stored(files):
        return SceneRecord.model_validate_json(files[0].read()).name
    if files[0].name == BODY_NAME:
        return "unnamed"
    names = [without_suffix(file.name) for file in files]
    shared = PurePosixPath(commonprefix(names))  # noqa: RUF071
    name = shared.name
    if str(shared) not in names:  # they differ, so their shared start may end within a word
        name = re.sub(r"(?<=[-_. ])[^-_. ]+$", "", name)
    name = name.rstrip("_-. ")
    if len(set(names)) > 1 and len(name) < 3:
        name = shared.parent.name or name
    return one_line(name or PurePosixPath(names[0]).name)[:MAX_NAME_LENGTH]
