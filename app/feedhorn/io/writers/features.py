"""A layer as GeoJSON, GeoPackage or CSV. Call `write_layer` through `run_in_helper`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from feedhorn.core.arrays import Array
from feedhorn.errors import TooLarge
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.projection import in_degrees
from feedhorn.io.writers.table import write_rows
from feedhorn.scenes.georeference import WGS84

FEATURE_FORMATS = ("geojson", "gpkg", "csv")
MAX_COLUMNS = 1990  # SQLite takes 2,000
ID_COLUMN = "feature_id"
FIXED_DATE = "2000-01-01T00:00:00.000Z"  # a GeoPackage's last change, so that the same layer gives the same bytes


def write_layer(layer: VectorLayer, format_: str, path: Path, keeps_crs: bool = True) -> None:
    """Write a layer. GeoJSON is converted to WGS 84, unless `keeps_crs` is set and the system has an EPSG code."""
    if format_ == "gpkg":
        _write_geopackage(layer, path)
    elif format_ == "csv":
        _write_csv(layer, path)
    else:
        is_kept = keeps_crs and (not layer.crs or layer.crs.to_epsg())
        _write_geojson(layer if is_kept else in_degrees(layer), path)


def free_name(name: str, taken: Iterable[str]) -> str:
    """Return `name`, with a number appended if it is already taken, ignoring case."""
    folded, free, number = {other.casefold() for other in taken}, name, 1
    while free.casefold() in folded:
        number += 1
        free = f"{name}_{number}"
    return free


def _write_geojson(layer: VectorLayer, path: Path) -> None:
    import shapely

    head: dict[str, Any] = {"type": "FeatureCollection"}
    if not layer.crs:
        head["crs"] = None
    elif (code := layer.crs.to_epsg()) != WGS84.to_epsg():
        head["crs"] = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    features = zip(layer.ids, layer.properties, shapely.to_geojson(layer.geometries()), strict=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{_json(head)[:-1]},"features":[')
        for index, (id_, properties, geometry) in enumerate(features):
            members = _json({"type": "Feature", **({} if id_ is None else {"id": id_}), "properties": properties})
            file.write(f'{"," if index else ""}\n{members[:-1]},"geometry":{geometry or "null"}}}')
        file.write("\n]}\n")


def _write_csv(layer: VectorLayer, path: Path) -> None:
    import shapely

    columns = _columns(layer, with_ids=True)
    columns[free_name("WKT", columns)] = shapely.to_wkt(layer.geometries(), rounding_precision=-1).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [columns])
        write_rows(file, (map(_cell, row) for row in zip(*columns.values(), strict=True)))


def _write_geopackage(layer: VectorLayer, path: Path) -> None:
    import pyogrio
    import shapely

    # A table is read in the order of its keys, so ids are the keys only where that keeps the features' order.
    are_keys = all(type(id_) is int and 0 <= id_ < 2**63 for id_ in layer.ids) and (np.diff(layer.ids) > 0).all()
    columns = _columns(layer, with_ids=not are_keys)
    names = {"FID": free_name("fid", columns), "GEOMETRY_NAME": free_name("geom", columns)}
    if are_keys and layer.ids:
        columns[names["FID"]] = layer.ids
    geometries = layer.geometries()
    kinds = {geometry.geom_type + " Z" * geometry.has_z for geometry in geometries if geometry}
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": FIXED_DATE})
    pyogrio.raw.write(
        path,
        shapely.to_wkb(geometries),
        list(map(_typed, columns.values())),
        list(columns),
        [np.array([value is None for value in column], bool) for column in columns.values()],
        layer=layer.name,
        driver="GPKG",
        geometry_type=kinds.pop() if len(kinds) == 1 else "Unknown",
        crs=layer.crs.to_wkt(version="WKT2_2019") if layer.crs else None,
        dataset_options={"VERSION": "1.2"},  # GDAL before 3.7 warns of later ones
        layer_options=names,
    )


def _columns(layer: VectorLayer, with_ids: bool) -> dict[str, list[Any]]:
    """Return the properties as columns, under names that are unique even when case is ignored."""
    keys = list(dict.fromkeys(key for properties in layer.properties for key in properties))
    if len(keys) > MAX_COLUMNS:
        raise TooLarge(
            f"The features have {len(keys):,} properties, above the limit of {MAX_COLUMNS:,} for a table. "
            "Ask for geojson."
        )
    columns: dict[str, list[Any]] = {}
    if with_ids and any(id_ is not None for id_ in layer.ids):
        columns[free_name(ID_COLUMN, keys)] = layer.ids
    for key in keys:
        columns[free_name(key or "unnamed", columns)] = [properties.get(key) for properties in layer.properties]
    return columns


def _typed(column: Sequence[Any]) -> Array:
    """Return a column in the type that holds every value exactly, which may be text. Nulls get a placeholder."""
    kinds = {type(value) for value in column} - {type(None)}
    largest = max((abs(value) for value in column if type(value) is int), default=0)
    for dtype, allowed, limit in ((bool, {bool}, 1), (np.int64, {int}, 2**63), (float, {int, float}, 2**53)):
        if kinds and kinds <= allowed and largest < limit:
            return np.array([value or 0 for value in column], dtype)
    return np.array([None if value is None else str(_cell(value)) for value in column], object)


def _cell(value: object) -> object:
    """Convert lists and objects to JSON, and bytes to hexadecimal."""
    if isinstance(value, bytes):
        return value.hex()
    return _json(value) if isinstance(value, list | dict) else value


def _json(value: object) -> str:
    return to_json(value, inf_nan_mode="null", bytes_mode="hex", fallback=str).decode()
