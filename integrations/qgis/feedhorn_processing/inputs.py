"""From QGIS's layers to the files of a request."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProcessingException
from qgis.PyQt.QtGui import QTransform

from .service import Part

LAYER = re.compile(r"(?<![a-z\d])([TCS][1-4][1-4](_?(real|imag|re|im))?|([iq]_|S)?([HV]{2}){1,2})(?![a-z\d])", re.I)
TIFF, UAVSAR = (".tif", ".tiff"), (".ann", ".grd", ".mlc", ".slc")
RASTERS = (*TIFF, ".img", ".dat", ".bin")  # that may have sidecars


def scene_parts(sources: Sequence[str]) -> list[Part]:
    """Return the files of the layers, named by their paths within their common folder, which may hold their dates."""
    paths = list(map(_path_of, sources))
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    files = {file for path in paths for found in _files(path) for file in (found, *_sidecars(found))}
    return [("file", file.relative_to(root).as_posix(), file) for file in sorted(files) if file.is_file()]


def _path_of(source: str) -> Path:
    quoted = re.search(r'"(.+)"', source)  # as in HDF5:"file":dataset
    path = Path(quoted[1] if quoted else source.partition("|")[0]).absolute()
    if not path.exists():
        raise QgsProcessingException(f"{path} is not a file on this computer. Save the scene as a GeoTIFF first.")
    if path.parent.suffix == ".data" and path.parent.with_suffix(".dim").exists():
        return path.parent.with_suffix(".dim")
    return path


def _sidecars(path: Path) -> list[Path]:
    """Return the names that a raster's header and its georeference may have."""
    if path.suffix.lower() not in RASTERS:
        return []
    return [*map(path.with_suffix, (".hdr", ".tfw", ".wld", ".prj")), Path(f"{path}.hdr"), Path(f"{path}.aux.xml")]


def _files(path: Path) -> list[Path]:
    """Return the files of the scene, of which a layer often shows one band."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return list(path.rglob("*"))
    if suffix == ".dim":
        return [path, *path.with_suffix(".data").rglob("*")]
    beside = list(path.parent.iterdir())
    if suffix in UAVSAR:
        for annotation in [path] if suffix == ".ann" else path.parent.glob("*.ann"):
            listed = {annotation.name, *annotation.read_text(errors="replace").split()}
            if path.name in listed:
                wanted = UAVSAR if suffix == ".ann" else (suffix, ".ann")
                return [other for other in beside if other.name in listed and other.suffix in wanted]
    if suffix in (".bin", ".img", ".hdr", ".txt"):
        layers = [other for other in beside if LAYER.match(other.name) and other.suffix in (".bin", ".img", ".hdr")]
        return [*layers, path.with_name("config.txt")] if layers else [path]
    if suffix in TIFF and LAYER.search(path.stem):
        return [other for other in beside if LAYER.sub("*", other.name) == LAYER.sub("*", path.name)]
    return [path]


def write_features(
    features: Iterable[Any],
    crs: Any,
    field: str | None,
    scene_crs: Any,
    pixel_size: tuple[int, int],
    context: Any,
    path: Path,
) -> None:
    """Write GeoJSON. Over a scene with no coordinate system, what was drawn is in pixels whatever its layer says."""
    target = crs
    if crs.isValid() and scene_crs.isValid():
        target = scene_crs if scene_crs.authid().startswith("EPSG:") else QgsCoordinateReferenceSystem("EPSG:4326")
    transform = QgsCoordinateTransform(crs, target, context.transformContext())

    def member(feature: Any) -> dict[str, Any]:
        geometry = feature.geometry()
        geometry.transform(transform)
        geometry.transform(QTransform.fromScale(1 / pixel_size[0], 1 / pixel_size[1]))
        properties = {"class": _value(feature[field])} if field else {}
        return {"type": "Feature", "properties": properties, "geometry": json.loads(geometry.asJson())}

    stated = {"crs": {"properties": {"name": target.authid()}}} if target.authid().startswith("EPSG:") else {}
    document = {"type": "FeatureCollection", **stated, "features": list(map(member, features))}
    path.write_text(json.dumps(document), "utf-8")


def _value(attribute: Any) -> Any:
    """NULL is a type of Qt's."""
    return attribute if isinstance(attribute, (int, float, str)) else None
