"""A scene as the store keeps it: a header and an array. It must open in every later release: add, never rename."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

from feedhorn.core.blocked import BlockedPlanes
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.product import SceneRequest, folder_of
from feedhorn.io.sources.files import STORED_SCENE, File
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Scene

SMALL_PIXELS, SMALL_VALUES = 2_000_000, 2**25


class Placement(BaseModel):
    """A georeference as JSON."""

    crs: str | None
    transform: list[float] | None
    gcps: list[dict[str, Any]]
    rpcs: dict[str, Any] | None

    @classmethod
    def of(cls, place: Georeference) -> Self:
        return cls(
            crs=place.crs.to_wkt(version="WKT2_2019") if place.crs else None,
            transform=list(place.transform[:6]) if place.transform else None,
            gcps=[point.asdict() for point in place.gcps],
            rpcs=place.rpcs.to_dict() if place.rpcs else None,
        )

    def georeference(self) -> Georeference:
        return Georeference(
            CRS.from_wkt(self.crs) if self.crs else None,
            Affine(*self.transform) if self.transform else None,
            tuple(GroundControlPoint(**point) for point in self.gcps),
            RPC(**self.rpcs) if self.rpcs else None,
        )


class SceneHeader(BaseModel):
    """Describes a float32 array with the `BlockedPlanes` of each date, in linear power and zero at nodata."""

    format_version: Literal[1] = 1
    height: int
    width: int
    polarimetry: Polarimetry  # of one date
    dates: list[str | None]
    placement: Placement

    @staticmethod
    def of(scene: Scene) -> SceneHeader:
        return SceneHeader(
            height=scene.shape[0],
            width=scene.shape[1],
            polarimetry=scene.polarimetry.one_period,
            dates=[layer.date for layer in scene.by_date],
            placement=Placement.of(scene.georeference),
        )

    def scenes(self, path: Path, shape: Shape) -> list[Scene]:
        """Open each date of the array at `path`, without a georeference."""
        values = np.asarray(np.load(path, mmap_mode="r"))
        return [
            Scene(self.polarimetry, shape, BlockedPlanes(blocks, shape).read, date=date)
            for blocks, date in zip(values, self.dates, strict=True)
        ]


def is_small(shape: Shape, planes: int) -> bool:
    """Return whether a scene is small enough to map whole after each change. `planes` counts all its dates."""
    return math.prod(shape) <= min(SMALL_PIXELS, SMALL_VALUES // planes)


def is_stored(files: Sequence[File]) -> bool:
    return bool(files) and files[0].part == STORED_SCENE


def scene_id(files: Sequence[File]) -> str:
    return folder_of(files[0].name)


def open_stored(files: Sequence[File], request: SceneRequest) -> list[Scene]:
    """Open each date of a stored scene from its header and array. Its values were checked when it was stored."""
    if request.matrix or request.scale or request.width or request.variable:
        raise BadInput("matrix, scale, width and variable were settled when the scene was stored. Leave them out.")
    header = SceneHeader.model_validate_json(files[0].read())
    dates, place = header.scenes(files[1].fetch(), (header.height, header.width)), header.placement.georeference()
    return [replace(date, georeference=place) for date in dates]
