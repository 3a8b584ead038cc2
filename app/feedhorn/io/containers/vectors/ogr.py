"""GeoPackages and Shapefiles, through GDAL's vector drivers.

GDAL gets private copies, under fixed names and with checked signatures, which leaves it one driver and no other file.
"""

import math
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.layer import VectorLayer, check_size, choose_layer

GEOPACKAGE_SIGNATURE, SHAPEFILE_SIGNATURE = b"SQLite format 3\0", b"\0\0\x27\x0a"
SHAPEFILE_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg")
BYTES_PER_VERTEX = 32  # at most, with a height and a measure
FILE_IN_CRS = re.compile(r"PARAMETERFILE|_GRIDS|PROJ-based|\b(\w*grids|init|file|model)\s*=(?!@null\s)", re.IGNORECASE)


def read_geopackage(name: str, path: Path, wanted: str | None) -> VectorLayer:
    """Read a layer, after dropping the views, triggers and virtual tables of `path`, which can run code."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA writable_schema = ON;"
            "DELETE FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE %';"
        )
    with closing(sqlite3.connect(path)) as database:
        tables = "SELECT name COLLATE NOCASE FROM sqlite_master"
        columns = dict(
            database.execute(
                f"SELECT table_name, column_name FROM gpkg_geometry_columns WHERE table_name IN ({tables})"
            )
        )
        layer = choose_layer(name, list(columns), wanted)
        sizes = f"SELECT count(*), total(length({_quoted(columns[layer])})) FROM {_quoted(layer)}"
        features, size = database.execute(sizes).fetchone()
    check_size(name, features, int(size) // BYTES_PER_VERTEX)
    return _read(name, path, layer=layer, return_fids=True)


def read_shapefile(name: str, path: Path) -> VectorLayer:
    """Read a Shapefile. Without a .cpg, text is read as UTF-8 if it is valid, and otherwise as the .dbf declares."""
    words = np.fromfile(path.with_suffix(".shx"), ">u4", offset=100)[1::2]  # each record's length
    check_size(name, len(words), 2 * int(words.sum(dtype=np.int64)) // BYTES_PER_VERTEX)
    if not path.with_suffix(".cpg").exists():
        with suppress(UnicodeDecodeError):
            return _read(name, path, encoding="UTF-8")
    return _read(name, path)


def _read(name: str, path: Path, **options: Any) -> VectorLayer:
    import pyogrio.raw
    import shapely

    try:
        meta, ids, wkb, columns = pyogrio.raw.read(path, datetime_as_string=True, **options)
    except RuntimeError as error:
        raise ValueError(str(error).replace(str(path), name).partition("; It might help")[0]) from None
    geometries = shapely.from_wkb(wkb, on_invalid="fix")
    check_size(name, vertices=int(shapely.get_num_coordinates(geometries).sum()))
    values = dict(zip(meta["fields"], map(_values, columns, meta["dtypes"], strict=True), strict=True))
    return VectorLayer(
        name,
        [None] * len(wkb) if ids is None else ids.tolist(),
        [{field: column[index] for field, column in values.items()} for index in range(len(wkb))],
        [content if geometry else None for content, geometry in zip(wkb, geometries, strict=True)],
        _crs(name, meta["crs"]),
    )


def _values(column: Array, dtype: str) -> list[Any]:
    """Return a field's values in its declared type. pyogrio turns a numeric field with gaps into floats with NaN."""
    if column.dtype.kind != "f":
        return list(column.tolist())
    convert = {"b": bool, "i": int}.get(np.dtype(dtype).kind, lambda value: float(str(value)))
    return [None if math.isnan(value) else convert(value) for value in column]


def _crs(name: str, text: str | None) -> CRS | None:
    if not text or re.match(r'\w+\["Undefined', text):
        return None
    if FILE_IN_CRS.search(text):
        raise BadInput(f"The coordinate system of {name} refers to a file. Save the features in one with an EPSG code.")
    crs = CRS.from_epsg(int(text[5:])) if text.startswith("EPSG:") else CRS.from_wkt(text)
    return crs if crs.is_geographic or crs.is_projected else None


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
