"""NISAR's products in HDF5: RSLC in radar geometry, and GCOV on a map grid."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import UnsupportedFormat
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.hdf5 import Hdf5
from feedhorn.io.containers.raster import Raster
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.product import Likelihood, Product, SceneRequest, without_suffix
from feedhorn.io.sources.files import File, kind_of
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band, StoredScene

LAYER = re.compile(r"(science/[LS]SAR/(?:R?SLC|GSLC|GCOV)/(?:swaths|grids)/frequency[AB])/((?:[HV]{2}){1,2})")


def find(files: Sequence[File]) -> list[Product]:
    return [
        Product(without_suffix(file.name), [file], partial(_open, file), partial(_likelihood, file))
        for file in files
        if kind_of(file) == "HDF5"
    ]


def _likelihood(file: File) -> Likelihood:
    return Likelihood.CERTAIN if _layers(Hdf5(file.name, file.fetch())) else Likelihood.UNLIKELY


def _layers(product: Hdf5) -> dict[str, list[str]]:
    """Return the channels, or covariance terms, that each group of the file holds."""
    layers: defaultdict[str, list[str]] = defaultdict(list)
    for key, dataset in product.datasets.items():
        if (match := LAYER.fullmatch(key)) and len(dataset.shape) == 2 and dataset.is_numeric:
            layers[match[1]].append(match[2])
    return layers


def _open(file: File, request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    product = Hdf5(file.name, file.fetch())
    if not (layers := _layers(product)):
        raise UnsupportedFormat(f"{file.name} is an HDF5 file with no NISAR RSLC or GCOV of linear polarisations.")
    groups = {group.rpartition("/")[2]: group for group in layers}
    group = groups[request.choose(list(groups), "the groups", max(groups, key=lambda name: len(layers[groups[name]])))]
    height, width = product.datasets[f"{group}/{layers[group][0]}"].shape
    workspace.check_shape((height, width))
    start = f"{group.rsplit('/', 3)[0]}/identification/zeroDopplerStartTime"
    with reporting_damage(file.name), gdal.environment():
        georeference = _grid(product, group) if "/grids/" in group else _swath(product, group, (height, width))
        time = str(product.read(start)) if start in product.datasets else ""
    workspace = replace(workspace, cache_bytes=workspace.cache_bytes // len(layers[group]))
    mask = product.datasets.get(f"{group}/mask")  # 0 where a sample is not fully focused
    valid = product.plane(f"{group}/mask", workspace) if mask and mask.shape == (height, width) else None

    def raster_of(layer: str) -> Raster:
        def load(_: Sequence[int], workspace: Workspace) -> list[Band]:
            return [Band(product.plane(f"{group}/{layer}", workspace), mask=valid)]

        dataset = product.datasets[f"{group}/{layer}"]
        return Raster(
            file.name, (dataset.shape[0], dataset.shape[1]), dataset.decoded_type, [layer], load, georeference, time
        )

    return assemble([raster_of(layer) for layer in layers[group]], SceneRequest(), workspace)


def _grid(product: Hdf5, group: str) -> Georeference:
    """Read a map grid from the coordinates of the pixels' centres."""
    keys = [f"{group}/{name}" for name in ("xCoordinates", "yCoordinates", "projection")]
    if not set(keys) <= product.datasets.keys():
        return Georeference()
    x, y, epsg = map(product.read, keys)
    across, down = (
        float(np.diff(centres).mean() if len(centres) > 1 else product.read(f"{group}/{axis}CoordinateSpacing"))
        for axis, centres in (("x", x), ("y", y))
    )
    return Georeference(CRS.from_epsg(epsg.item()), Affine(across, 0, x[0] - across / 2, 0, down, y[0] - down / 2))


def _swath(product: Hdf5, group: str, shape: Shape) -> Georeference:
    """Read control points from the geolocation cube, at the level nearest to the terrain's mean height."""
    root = group.rsplit("/", 2)[0]
    cube = f"{root}/metadata/geolocationGrid"
    if f"{cube}/coordinateX" not in product.datasets or min(product.datasets[f"{cube}/coordinateX"].shape[1:]) < 2:
        return _outline(product, f"{root.rpartition('/')[0]}/identification", shape)
    terrain = f"{root}/metadata/processingInformation/parameters/referenceTerrainHeight"
    height = np.nan_to_num(product.read(terrain)).mean() if terrain in product.datasets else 0
    level = np.abs(product.read(f"{cube}/heightAboveEllipsoid") - height).argmin()
    x, y = (product.read(f"{cube}/coordinate{axis}")[level] for axis in "XY")
    rows = _positions(product.read(f"{cube}/zeroDopplerTime"), product.read(f"{root}/swaths/zeroDopplerTime"))
    columns = _positions(product.read(f"{cube}/slantRange"), product.read(f"{group}/slantRange"))
    return Georeference.of_lattice(rows, columns, x, y, CRS.from_epsg(product.read(f"{cube}/epsg").item()))


def _positions(knots: Array, centres: Array) -> Array:
    return np.asarray(0.5 + (knots - centres[0]) / np.diff(centres).mean())


def _outline(product: Hdf5, group: str, shape: Shape) -> Georeference:
    """Take control points from the corners of the bounding polygon.

    The polygon starts at the first pixel, and has the same number of points on each side.
    """
    if not {f"{group}/boundingPolygon", f"{group}/lookDirection"} <= product.datasets.keys():
        return Georeference()
    points = re.findall(rb"[(,]\s*([-\d.eE+]+) +([-\d.eE+]+)", product.read(f"{group}/boundingPolygon").item())
    if len(points) % 4 != 1 or len(points) < 5:
        return Georeference()
    corners = np.array(points, float)[: -1 : len(points) // 4][[[0, 1], [3, 2]],]
    (east, north), (next_east, next_north) = corners[0, 1] - corners[0, 0], corners[1, 0] - corners[0, 0]
    looks_right = product.read(f"{group}/lookDirection").item().lower() == b"right"
    if (east * next_north > north * next_east) != looks_right:  # its first side runs along the track
        corners = corners.swapaxes(0, 1)
    rows, columns = (np.array([0.5, size - 0.5]) for size in shape)
    return Georeference.of_lattice(rows, columns, corners[..., 0], corners[..., 1])
