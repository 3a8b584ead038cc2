"""The scenes that this QGIS profile has stored, so that it uploads each only once."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import QgsSettings

from .inputs import RASTERS
from .service import Full, Missing, Part, Service

GROUP = "feedhorn/scenes"  # the id of each scene, under a digest of its service, its files and its options


def stored_scene(service: Service, files: Sequence[Part], reading: Mapping[str, str]) -> Any:
    """Describe the scene on the service. It is uploaded unless an earlier run stored the same files."""
    settings = QgsSettings()
    settings.beginGroup(GROUP)
    stamps = [_stamp(path) for _, _, path in files if not path.name.endswith(".aux.xml")]
    digest = hashlib.sha256(ascii((service.url, stamps, reading)).encode()).hexdigest()
    if scene_id := settings.value(digest):
        try:
            return service.scene(scene_id)
        except Missing:
            service.feedback.pushInfo("The service no longer has the scene, so it is uploaded again.")
    try:
        scene = service.store(files, reading)
    except Full:
        if not _make_room(service, settings):
            raise
        scene = service.store(files, reading)
    settings.setValue(digest, scene["id"])
    return scene


def _stamp(path: Path) -> list[object]:
    """Return what changes with a file, or with the settings in its .aux.xml, which QGIS rewrites for its statistics."""
    stamp: list[object] = [str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns]
    with suppress(RuntimeError):  # GDAL cannot read every scene
        if path.suffix.lower() in RASTERS and (raster := gdal.Open(str(path))):
            stamp += [raster.GetGeoTransform(), raster.GetProjection(), list(map(str, raster.GetGCPs()))]
            for band in map(raster.GetRasterBand, range(1, raster.RasterCount + 1)):
                stamp += [band.GetDescription(), band.GetNoDataValue(), band.GetScale() or 1.0, band.GetOffset() or 0.0]
    return stamp


def _make_room(service: Service, settings: Any) -> bool:
    """Delete this profile's uploads that have no regions, and return whether there were any."""
    digests = {settings.value(digest): digest for digest in settings.childKeys()}
    spare = [scene for scene in service.scenes() if scene["id"] in digests and not scene["regions"]]
    for scene in spare:
        service.feedback.pushInfo(f"The service is full, so its copy of {scene['name']} is deleted.")
        with suppress(Missing):
            service.delete_scene(scene["id"])
        settings.remove(digests[scene["id"]])
    return bool(spare)
