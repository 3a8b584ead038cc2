"""From QGIS's layers to the files of a request."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFeatureRequest, QgsProcessingException

from .service import Part

LAYER = re.compile(r"(?<![a-z\d])([TCS][1-4][1-4](_?(real|imag|re|im))?|([iq]_|S)?([HV]{2}){1,2})(?![a-z\d])", re.I)
TIFF, UAVSAR = (".tif", ".tiff"), (".ann", ".grd", ".mlc", ".slc")


def scene_parts(source: str) -> list[Part]:
    """A layer often shows one band of a scene that lies in several files."""
    quoted = re.search(r'"(.+)"', source)  # as in HDF5:"file":dataset
    path = Path(quoted[1] if quoted else source.partition("|")[0])
    if not path.exists():
        raise QgsProcessingException(f"{path} is not a file on this computer. Save the scene as a GeoTIFF first.")
    if path.parent.suffix == ".data" and path.parent.with_suffix(".dim").exists():
        path = path.parent.with_suffix(".dim")
    root = path if path.is_dir() else path.parent
    return [("file", file.relative_to(root).as_posix(), file) for file in sorted(_files(path)) if file.is_file()]


def _files(path: Path) -> list[Path]:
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


def write_labels(source: Any, field: str, scene_crs: Any, context: Any, path: Path) -> None:
    """As GeoJSON. Over a scene with no coordinate system, what was drawn is in pixels whatever its layer says."""
    crs, request = source.sourceCrs(), QgsFeatureRequest()
    if crs.isValid() and (scene_crs is None or scene_crs.isValid()):
        crs = scene_crs or crs
        crs = crs if crs.authid().startswith("EPSG:") else QgsCoordinateReferenceSystem("EPSG:4326")
        request.setDestinationCrs(crs, context.transformContext())
    features = [
        {
            "type": "Feature",
            "properties": {"class": _value(feature[field])},
            "geometry": json.loads(feature.geometry().asJson()),
        }
        for feature in source.getFeatures(request)
        if feature.hasGeometry()
    ]
    stated = {"crs": {"properties": {"name": crs.authid()}}} if crs.authid().startswith("EPSG:") else {}
    path.write_text(json.dumps({"type": "FeatureCollection", **stated, "features": features}), "utf-8")


def _value(attribute: Any) -> Any:
    """NULL is a type of Qt's."""
    return attribute if isinstance(attribute, (int, float, str)) else None
