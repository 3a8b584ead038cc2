"""Converts xarray objects to the files of a request, without importing xarray."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import rasterio

from feedhorn.client.xarray_grid import georeference_of, grid_dims
from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.containers import gdal
from feedhorn.io.products.scenes.names import date_in, layer_name
from feedhorn.io.sources.memory import BufferFile
from feedhorn.scenes.georeference import Georeference

if TYPE_CHECKING:
    from xarray import DataArray

NODATA = ("_FillValue", "nodata", "missing_value", "nodatavals")
# The attributes that may hold each of a band's fields in an .aux.xml. xarray removes those that it has applied.
BAND_FIELDS = {
    "NoDataValue": NODATA,
    "Scale": ("scale_factor", "scales"),
    "Offset": ("add_offset", "offsets"),
    "UnitType": ("units",),
}


def is_xarray(given: object) -> bool:
    """Return whether `given` is a DataArray, a Dataset, or a dict of DataArrays."""
    if not (xarray := sys.modules.get("xarray")):
        return False
    if isinstance(given, dict):
        return bool(given) and all(isinstance(value, xarray.DataArray) for value in given.values())
    return isinstance(given, xarray.DataArray | xarray.Dataset)


def scene_files(given: Any) -> list[BufferFile]:
    """Convert each variable and date to a .npy that shares the array's memory, and an .aux.xml that describes it."""
    variables = _variables(given)
    named = [array for array in variables if layer_name(_label(array))]
    if not named and len(variables) > 1:  # the option `channels` names them in order
        variables = [sys.modules["xarray"].concat(variables, "band").rename(None).assign_attrs(long_name="")]
    return [file for array in named or variables for file in _variable_files(array, is_alone=len(named) < 2)]


def label_file(given: Any) -> BufferFile:
    """Convert labels to a GeoTIFF of class codes."""
    variables = _variables(given)
    array = variables[0].squeeze()
    if len(variables) > 1 or not (dims := grid_dims(array)) or array.ndim > 3 or array.dtype.kind not in "biuf":
        raise BadInput("Labels from xarray must be one variable of class codes, with the dimensions y and x.")
    values = array.transpose(..., *dims).values
    values = (values.view(np.uint8) if values.dtype == bool else values).reshape(-1, *values.shape[-2:])
    layout = dict(zip(("count", "height", "width"), values.shape, strict=True))
    profile = {"nodata": _attribute(array, NODATA), **layout, **georeference_of(array, dims).profile()}
    with gdal.environment(), rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", dtype=values.dtype.name, compress="deflate", zlevel=1, **profile) as dataset:
            dataset.write(values)
        return BufferFile("the labels", [memory.read()], "labels")


def grid_coordinates(scene: object) -> dict[str, Array]:
    """Return a scene's own coordinates as `y` and `x`, if it comes from xarray and has them."""
    if not is_xarray(scene):
        return {}
    array = _variables(scene)[0]
    dims = dict(zip("yx", grid_dims(array) or (), strict=False))
    return {
        name: array[dim].values for name, dim in dims.items() if dim in array.coords and array[dim].dtype.kind in "iuf"
    }


def _variables(given: Any) -> list[DataArray]:
    """Return the rasters in `given`, each with the grid mapping and the coordinate system of its Dataset."""
    if not isinstance(given, Mapping):
        return [given]
    mappings = {name: array for name, array in given.items() if not array.ndim}
    shared = {key: value for key, value in getattr(given, "attrs", {}).items() if key == "crs"}
    rasters = [
        array.rename(name).assign_coords(mappings).assign_attrs(shared | array.attrs)
        for name, array in given.items()
        if array.ndim > 1
    ]
    if not rasters:
        raise BadInput("The Dataset has no variable with rows and columns.")
    return rasters


def _variable_files(array: DataArray, is_alone: bool) -> list[BufferFile]:
    if not (dims := grid_dims(array)):
        if array.coords or not is_alone:
            raise BadInput(f"It is unclear which of {array.dims} are the rows and columns. Rename those to y and x.")
        return [BufferFile.of_array("array", array.values)]
    if not array.size:
        raise BadInput(f"The array is empty: its sizes are {dict(array.sizes)}.")
    array, place = array.transpose(..., *dims), georeference_of(array, dims)
    times = [times for times in array.coords.values() if times.dtype.kind == "M" and times.ndim == 1]
    time = next((one.dims[0] for one in times if one.dims[0] not in dims), None)
    dates = [array.isel({time: index}) for index in range(array.sizes[time])] if time else [array]
    files = []
    for number, bands in enumerate(dates, 1):
        date, folder = _date(bands), f"time {number}/" if time else ""
        stem = "_".join(filter(None, (date, "array" if is_alone else _label(array).replace("/", " "))))
        values, described = bands.values, [bands[index] for index in np.ndindex(bands.shape[:-2])]
        if values.shape[:-2] == (3, 3) and values.dtype.kind == "c":
            values, described = values[np.triu_indices(3)], [described[index] for index in (0, 1, 2, 4, 5, 8)]
        files += [
            BufferFile.of_array(f"{folder}{stem}.npy", values.reshape(-1, *values.shape[-2:])),
            BufferFile(f"{folder}{stem}.npy.aux.xml", [_sidecar(described, date, place)]),
        ]
    return files


def _date(bands: DataArray) -> str:
    """Return the day in a scalar date coordinate, preferring `time`, or an empty string."""
    scalars = sorted((one for one in bands.coords.values() if not one.ndim), key=lambda one: one.name != "time")
    return next((date_in(str(one.values)) or "" for one in scalars if one.dtype.kind == "M"), "")


def _label(array: DataArray) -> str:
    """Return the variable's name or its `long_name`, whichever first names a layer such as `VV`."""
    texts = (text for text in (array.name, array.attrs.get("long_name")) if isinstance(text, str))
    return next(filter(layer_name, texts), "")


def _band_name(band: DataArray, position: int, count: int) -> str:
    """Name a band by a text coordinate, its variable's name or its `long_name`, and add any date in those."""
    texts = [str(one.values) for one in band.coords.values() if not one.ndim and one.dtype.kind in "OUT"]
    long_name = _attribute(band, ("long_name",), position, count)
    if count == 1:
        texts.append(str(band.name))
    if count == 1 or not isinstance(band.attrs.get("long_name"), str):
        texts.append(str(long_name))
    name = next(filter(layer_name, texts), _label(band) if any(map(date_in, texts)) else "")
    return name if date_in(name) or not name else f"{name} {next(filter(None, map(date_in, texts)), '')}".strip()


def _attribute(band: DataArray, keys: Sequence[Hashable], position: int = 0, count: int = 1) -> Any:
    """Return the first attribute of `keys` that is set, for the band at `position` among `count`.

    rioxarray lists a value for each band of its file, and keeps the whole list when bands are selected or reordered.
    The coordinate `band` still has their numbers in the file.
    """
    value = next((band.attrs[key] for key in keys if key in band.attrs), None)
    if value is None or not np.ndim(value):
        return value
    number = band.coords.get("band")
    if number is not None and not number.ndim and number.dtype.kind in "iu" and 1 <= number <= len(value):
        return value[int(number) - 1]
    return value[position] if len(value) == count else None


def _sidecar(bands: Sequence[DataArray], date: str, place: Georeference) -> bytes:
    root, wkt = Element("PAMDataset"), place.crs.to_wkt() if place.crs else ""
    if place.transform:
        SubElement(root, "SRS").text = wkt
        SubElement(root, "GeoTransform").text = ",".join(map(str, place.transform.to_gdal()))
    points = SubElement(root, "GCPList", Projection=wkt)
    for point in place.gcps:
        numbers = {"Line": point.row, "Pixel": point.col, "X": point.x, "Y": point.y, "Z": point.z or 0}
        SubElement(points, "GCP", {key: str(value) for key, value in numbers.items()})
    for position, band in enumerate(bands):
        element = SubElement(root, "PAMRasterBand", band=str(position + 1))
        if name := _band_name(band, position, len(bands)):
            SubElement(element, "Description").text = f"{date} {name}".strip()  # readers take the first date in a name
        for tag, keys in BAND_FIELDS.items():
            if (value := _attribute(band, keys, position, len(bands))) is not None:
                SubElement(element, tag).text = value if isinstance(value, str) else repr(float(np.real(value)))
    return tostring(root, "utf-8")  # type: ignore[no-any-return]
