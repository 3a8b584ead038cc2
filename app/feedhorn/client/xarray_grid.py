"""Converts between a georeference and xarray coordinates, by the conventions of CF and rioxarray."""

import json
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import CRSError

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.scenes.georeference import WGS84, Georeference

if TYPE_CHECKING:
    from xarray import DataArray

ROWS = ("y", "lat", "latitude", "northing", "row", "line", "azimuth_time")
COLUMNS = ("x", "lon", "longitude", "easting", "column", "col", "pixel", "ground_range", "slant_range_time")
GRID_MAPPING = "spatial_ref"
UNEVEN_PIXELS = 0.25  # how far a coordinate may be from its place on an even grid, as float32 rounds it


def grid_dims(array: DataArray) -> tuple[Hashable, Hashable] | None:
    """Find the dimensions of the rows and columns: by name, or else as the only two numeric ones but `band`."""
    rows, columns = (
        [dim for dim in array.dims if str(dim).lower() in names or array[dim].attrs.get("axis") == axis]
        for names, axis in ((ROWS, "Y"), (COLUMNS, "X"))
    )
    if rows and columns:
        return rows[0], columns[0]
    others = [dim for dim in array.dims if dim != "band" and array[dim].dtype.kind in "iuf"]
    return (others[0], others[1]) if len(others) == 2 else None


def georeference_of(array: DataArray, dims: tuple[Hashable, Hashable]) -> Georeference:
    """Read an array's georeference. Its coordinates override a stored transform, which slicing leaves out of date."""
    stated = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping")
    mappings = (array.coords[name].attrs for name in (stated, GRID_MAPPING, "crs") if name in array.coords)
    mapping: Mapping[Any, Any] = next(mappings, {})
    crs = _crs(mapping, array.attrs) or (WGS84 if str(dims[0]).lower().startswith("lat") else None)
    stored = Affine.from_gdal(*map(float, mapping["GeoTransform"].split())) if "GeoTransform" in mapping else None
    if crs is None and stored in (None, Affine.identity()):
        return Georeference()
    transform = _transform(array, dims, stored)
    if "gcps" in mapping:  # the coordinates are then the pixels of the file that the points refer to
        return Georeference(crs, None, _control_points(mapping["gcps"], transform or Affine.identity()))
    return Georeference(crs, transform) if transform else Georeference()


def coordinates_of(place: Georeference, shape: tuple[int, ...], source: Mapping[str, Array]) -> dict[str, Any]:
    """Return the pixels' centres as the coordinates `y` and `x`, and the grid mapping.

    xarray aligns arrays only where their coordinates are exactly equal. So the centres are rounded as rioxarray's are,
    or copied from `source`, the input's own coordinates, where they match those.
    """
    transform = place.transform or Affine.identity()
    coordinates: dict[str, Any] = {}
    if not (transform.b or transform.d):
        left, top = transform @ (0.5, 0.5)
        for dim, first, step, size in (("y", top, transform.e, shape[0]), ("x", left, transform.a, shape[1])):
            coordinates[dim] = _snapped(first + step * np.arange(size), step, source.get(dim))
    mapping = dict.fromkeys(("crs_wkt", "spatial_ref"), place.crs.to_wkt()) if place.crs else {}
    if place.transform:
        mapping["GeoTransform"] = " ".join(map(str, transform.to_gdal()))
    if place.gcps:
        mapping["gcps"] = json.dumps({"type": "FeatureCollection", "features": list(map(_feature, place.gcps))})
    if mapping:
        coordinates[GRID_MAPPING] = ((), 0, mapping)
    return coordinates


def _snapped(centres: Array, step: float, known: Array | None) -> Array:
    if known is None:
        return centres
    start = int(np.abs(known - centres[0]).argmin())
    part = known[start : start + len(centres)]
    return part if len(part) == len(centres) and np.abs(part - centres).max() < UNEVEN_PIXELS * abs(step) else centres


def _crs(mapping: Mapping[Any, Any], attributes: Mapping[Any, Any]) -> CRS | None:
    stated = mapping.get("crs_wkt") or mapping.get("spatial_ref") or attributes.get("crs")
    if not stated and "grid_mapping_name" in mapping:
        try:
            import pyproj
        except ImportError:
            raise BadInput("The grid mapping has no crs_wkt. Add that attribute, or install pyproj.") from None
        stated = pyproj.CRS.from_cf(dict(mapping)).to_wkt()
    try:
        return CRS.from_user_input(stated) if stated else None
    except CRSError as error:
        raise BadInput(f"The array's coordinate system cannot be read: {error}") from None


def _transform(array: DataArray, dims: tuple[Hashable, Hashable], stored: Affine | None) -> Affine | None:
    if all(dim in array.coords and array[dim].dtype.kind in "iuf" for dim in dims):
        scale = stored or Affine.identity()
        (top, down), (left, across) = _axis(array[dims[0]], scale.e), _axis(array[dims[1]], scale.a)
        found = Affine(across, 0, left, 0, down, top)
    elif "xc" in array.coords and "yc" in array.coords and min(array["xc"].shape) > 1:  # a rotated grid
        corner = np.array([array[name].transpose(*dims)[:2, :2] for name in ("xc", "yc")], float)
        steps = np.column_stack([corner[:, 0, 1], corner[:, 1, 0]]) - corner[:, 0, :1]
        found = Affine(*np.column_stack([steps, corner[:, 0, 0]]).ravel().tolist()) @ Affine.translation(-0.5, -0.5)
    else:
        return stored
    is_stored = stored and not stored.is_degenerate and (~stored @ found).almost_equals(Affine.identity(), 1e-6)
    return stored if is_stored else found


def _axis(coordinate: DataArray, default_step: float) -> tuple[float, float]:
    """Return the outer edge of the first pixel, and the step between pixels."""
    centres: Array = coordinate.values.astype(float)
    step = float(centres[-1] - centres[0]) / (len(centres) - 1) if len(centres) > 1 else default_step
    if not np.abs(centres - centres[0] - step * np.arange(len(centres))).max() < UNEVEN_PIXELS * abs(step):
        raise BadInput(f"The coordinate {coordinate.name} is not evenly spaced. Resample the array to a regular grid.")
    return float(centres[0]) - step / 2, step


def _control_points(stated: Any, to_file: Affine) -> tuple[GroundControlPoint, ...]:
    points = []
    for feature in (json.loads(stated) if isinstance(stated, str) else stated)["features"]:
        column, row = ~to_file @ (feature["properties"]["col"], feature["properties"]["row"])
        points.append(GroundControlPoint(row, column, *feature["geometry"]["coordinates"]))
    return tuple(points)


def _feature(point: GroundControlPoint) -> dict[str, Any]:
    return {
        "type": "Feature",
        "properties": {"id": point.id, "info": point.info, "row": point.row, "col": point.col},
        "geometry": {"type": "Point", "coordinates": [point.x, point.y, point.z or 0]},
    }
