"""A stored scene on disk. Every later release must open it, so fields and files may be added but not renamed."""

import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from feedhorn.core.durable import publish
from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import Outdated
from feedhorn.io.labels.regions import Regions, check_size, count_regions, revision_of
from feedhorn.io.products.scenes.store_format import SceneHeader, is_small
from feedhorn.io.sources.files import STORED_REGIONS, STORED_SCENE, LocalFile
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Scene
from feedhorn.store.description import SceneDescription
from feedhorn.store.levels import FIRST_STORED_LEVEL, TILE_SIDE, Mean, coarsened, count_levels, shape_at
from feedhorn.store.picture import caption

LOCK = ".lock"  # the lock file, in the folder that holds all scenes


class SceneRecord(SceneHeader):
    name: str
    owner: str | None  # the digest of a key
    simulated: bool
    options: dict[str, str]
    created: datetime
    # Counted from the last use; it is stored here, so that a process with other settings cannot shorten it.
    lifetime_seconds: int
    ranges: list[tuple[float, float]]  # the values that are black and white in each band of the picture


@dataclass(frozen=True)
class SceneFolder:
    """A stored scene's folder. Only its regions, the time of its file `used` and its folder `cache` ever change."""

    directory: Path

    @property
    def id(self) -> str:
        return self.directory.name

    @property
    def record_file(self) -> Path:
        return self.directory / "scene.json"

    @property
    def regions_file(self) -> Path:
        return self.directory / "regions.json"

    @property
    def used_file(self) -> Path:
        """An empty file whose modification time is the scene's last use."""
        return self.directory / "used"

    @property
    def cache(self) -> Path:
        """The folder of results that can be computed again."""
        return self.directory / "cache"

    def values_file(self, level: int = 0, mean: Mean = "arithmetic") -> Path:
        """Return the file of the scene's values, or of their means at a coarser level."""
        return self.directory / (f"{mean}-{level}.npy" if level else "values.npy")

    @cached_property
    def record(self) -> SceneRecord:
        return SceneRecord.model_validate_json(self.record_file.read_bytes())

    @cached_property
    def georeference(self) -> Georeference:
        return self.record.placement.georeference()

    @property
    def shape(self) -> Shape:
        return self.record.height, self.record.width

    @property
    def expires(self) -> datetime:
        used = datetime.fromtimestamp(self.used_file.stat().st_mtime, UTC)
        return used + timedelta(seconds=self.record.lifetime_seconds)

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.directory.glob("*.npy"))

    @property
    def is_small(self) -> bool:
        return is_small(self.shape, len(self.record.dates) * self.record.polarimetry.planes)

    def dates(self, level: int = 0, mean: Mean = "arithmetic") -> list[Scene]:
        """Return a scene for each date, at that level and without a georeference."""
        if 0 < level < FIRST_STORED_LEVEL:
            return [coarsened(date, level, mean) for date in self.dates()]
        dates = self.record.scenes(self.values_file(level, mean), shape_at(self.shape, level))
        return [replace(date, level=level) for date in dates]

    def linked(self, workspace: Workspace) -> list[LocalFile]:
        """Return the scene as a request's files. They are hard links, so they outlast the scene's deletion."""
        return [self._link(path, STORED_SCENE, workspace) for path in (self.record_file, self.values_file())]

    def linked_regions(self, revision: str | None, workspace: Workspace) -> LocalFile:
        """Return a hard link to the scene's regions, which must be at `revision` if that is given."""
        with self._lock():  # keeps the file from being replaced meanwhile
            file = self._link(self.regions_file, STORED_REGIONS, workspace)
        if revision is not None and revision != revision_of(file.read()):
            raise Outdated("The scene's regions have changed since that revision. Get them again.")
        return file

    def save_regions(self, regions: Regions, replaced: str, workspace: Workspace) -> str:
        """Put `regions` in place of those whose revision is `replaced`, and return the new revision."""
        content = regions.content()
        check_size(len(content))
        workspace.check_room(len(content))
        staged = workspace.new_path()
        staged.write_bytes(content)
        with self._lock():
            present = self.regions_file.read_bytes()
            if present != content and revision_of(present) != replaced:
                raise Outdated("The regions were changed elsewhere since you got them. Get them again, and merge.")
            publish(staged, self.regions_file)
        return revision_of(content)

    def describe(self) -> SceneDescription:
        record, place = self.record, self.georeference
        row, column = record.height // 2, record.width // 2
        areas = place.pixel_areas((slice(row, row + 1), slice(column, column + 1)))
        return SceneDescription(
            id=self.id,
            content=str(record.polarimetry),
            kind=record.polarimetry.kind,
            channels=list(record.polarimetry.channels),
            dates=list(map(str, record.dates)) if len(record.dates) > 1 else [],
            crs=place.crs.to_string() if place.crs else None,
            transform=record.placement.transform,
            georeferenced=place != Georeference(),
            pixel_area_m2=None if areas is None else float(areas[0, 0]),
            bytes=self.size,
            expires=self.expires.replace(microsecond=0),
            regions=count_regions(self.regions_file.read_bytes()),
            tile_size=TILE_SIDE,
            levels=count_levels(self.shape),
            exact_levels=count_levels(self.shape) if self.is_small else 1,
            picture=caption(record.polarimetry),
            **record.model_dump(include={"name", "height", "width", "simulated", "options", "created"}),
        )

    def _link(self, source: Path, part: str, workspace: Workspace) -> LocalFile:
        path = workspace.new_path()
        os.link(source, path)
        return LocalFile(f"{self.id}/{source.name}", path, part)

    def _lock(self) -> FileLock:
        return FileLock(self.directory.with_name(LOCK))
