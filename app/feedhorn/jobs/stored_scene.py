"""An opened scene as a folder, which any process can map again without unpacking or decoding."""

import os
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

from feedhorn.core.arrays import Array
from feedhorn.radar.scenes import polarimetry
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Band, Matrix, Scene

INDEX = "scene.json"


class _View(BaseModel):
    """An array's place in a file, whose path is relative to the stored scene."""

    path: str
    dtype: str
    shape: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]

    def map(self, folder: Path) -> Array:
        content = np.memmap(os.path.normpath(folder / self.path), mode="r")
        return np.ndarray(self.shape, self.dtype, content, self.offset, self.strides)


class _Index(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    bands: list[tuple[_View, float | None, float, float]]
    matrix: Matrix
    mask: _View | None
    combine: Literal["products_to_covariance", "scattering_to_coherency"] | None
    crs: str | None
    transform: tuple[float, ...] | None
    gcps: list[dict[str, Any]]
    rpcs: dict[str, Any] | None


def store_scene(scene: Scene, staged: Path, final: Path) -> None:
    """Fills `staged`, which is to be renamed `final`. The scene's scratch files beside it are moved in."""

    def view_of(array: Array) -> _View:
        if (mapped := _mapping_of(array)) is None:
            np.save(copy := staged.parent / f"{id(array)}.npy", array)
            return view_of(np.load(copy, mmap_mode="r"))
        path = Path(str(mapped.filename))
        if path.parent == staged.parent and path.exists():
            path.rename(staged / path.name)
        return _View(
            path=path.name if path.parent == staged.parent else os.path.relpath(path, final),
            dtype=array.dtype.str,
            shape=array.shape,
            offset=mapped.offset + array.ctypes.data - mapped.ctypes.data,
            strides=array.strides,
        )

    place = scene.georeference
    index = _Index(
        bands=[(view_of(band.values), band.nodata, band.scale, band.offset) for band in scene.bands],
        matrix=scene.matrix,
        mask=None if scene.mask is None else view_of(scene.mask),
        combine=scene.combine and scene.combine.__name__,
        crs=place.crs.to_wkt(version="WKT2_2019") if place.crs else None,
        transform=place.transform and tuple(place.transform)[:6],
        gcps=[point.asdict() for point in place.gcps],
        rpcs=place.rpcs and place.rpcs.to_dict(),
    )
    (staged / INDEX).write_text(index.model_dump_json(), "utf-8")


def load_scene(folder: Path) -> Scene:
    index = _Index.model_validate_json((folder / INDEX).read_bytes())
    place = Georeference(
        CRS.from_wkt(index.crs) if index.crs else None,
        Affine(*index.transform) if index.transform else None,
        tuple(GroundControlPoint(**point) for point in index.gcps),
        RPC(**index.rpcs) if index.rpcs else None,
    )
    bands = [Band(view.map(folder), *declared) for view, *declared in index.bands]  # type: ignore[arg-type]
    combine = getattr(polarimetry, index.combine) if index.combine else None
    return Scene(bands, index.matrix, place, index.mask.map(folder) if index.mask else None, combine)


def _mapping_of(array: Array) -> "np.memmap[Any, Any] | None":
    """The whole mapping of which `array` is a view."""
    owner: object = array
    mapping = None
    while isinstance(owner, np.ndarray | memoryview):
        if isinstance(owner, np.memmap) and owner.filename:
            mapping = owner
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return mapping
