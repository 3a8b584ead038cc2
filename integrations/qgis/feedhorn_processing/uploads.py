"""The scenes that this QGIS profile has stored, so that it uploads each only once."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from qgis.core import QgsSettings

from .service import Full, Missing, Part, Service

GROUP = "feedhorn/scenes"  # the id of each scene, under a digest of its service, its files and its options


def stored_scene(service: Service, files: Sequence[Part], reading: Mapping[str, str]) -> Any:
    """Describe the scene on the service. It is uploaded unless an earlier run stored the same files."""
    settings = QgsSettings()
    settings.beginGroup(GROUP)
    stamps = [(str(path.resolve()), stamp) for _, _, path in files if (stamp := _stamp(path))]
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
    """Return what changes with a file. QGIS keeps adding statistics to an .aux.xml, and those do not count."""
    if not path.name.endswith(".aux.xml"):
        return [path.stat().st_size, path.stat().st_mtime_ns]
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError:
        return [path.read_bytes()]
    return [
        (parent.attrib, ElementTree.tostring(element).strip())
        for parent in (root, *root.iterfind("PAMRasterBand"))
        for element in parent
        if element.tag not in ("PAMRasterBand", "Histograms", "Metadata")
    ]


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
