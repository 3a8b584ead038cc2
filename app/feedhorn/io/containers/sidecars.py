"""Applies a world file, a .prj or an .aux.xml to a raster. GDAL never sees them, since they can name files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from feedhorn.core.workspace import Workspace
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.raster import Raster
from feedhorn.io.sources.files import File, in_memory, read_text
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band

WORLD_FILES = (".tfw", ".tifw", ".tiffw", ".wld")
BAND_FIELDS = (
    ("NoDataValue", "nodata", float),
    ("Scale", "gain", float),
    ("Offset", "offset", float),
    ("UnitType", "unit", str),
)
MAX_AUX_BYTES = 2**24


def sidecar_names(name: str) -> list[str]:
    """Return the names that the sidecars of the raster `name` may have."""
    stem = name.rpartition(".")[0] or name
    return [f"{name}.aux.xml", f"{stem}.prj", *(stem + suffix for suffix in WORLD_FILES)]


def with_sidecars(raster: Raster, by_lower_name: Mapping[str, File]) -> Raster:
    """Apply the raster's sidecars. As in GDAL, an .aux.xml overrides its metadata, and the others fill gaps."""
    aux, projection, *worlds = map(by_lower_name.get, sidecar_names(raster.name.lower()))
    place = raster.georeference
    world = next(filter(None, worlds), None)
    if world and not place.gcps and (not place.transform or place.transform.is_identity):
        with reporting_damage(world.name):
            a, d, b, e, c, f = map(float, read_text(world).replace(",", ".").split())
        # a world file gives the centre of the first pixel
        place = replace(place, transform=Affine(a, b, c, d, e, f) @ Affine.translation(-0.5, -0.5))
    if projection and place.transform and not place.crs:
        with reporting_damage(projection.name), gdal.environment():
            place = replace(place, crs=CRS.from_wkt(read_text(projection)))
    raster = replace(raster, georeference=place)
    if not aux:
        return raster
    with reporting_damage(aux.name), gdal.environment():
        root = ElementTree.fromstring(in_memory(aux, MAX_AUX_BYTES, "for an .aux.xml file. Leave it out.").content)
        return _with_bands(replace(raster, georeference=_georeference(root, place)), root)


def _georeference(root: ElementTree.Element, own: Georeference) -> Georeference:
    if (points := root.find("GCPList")) is not None and len(points):
        gcps = tuple(
            GroundControlPoint(*(float(point.get(key, 0)) for key in ("Line", "Pixel", "X", "Y", "Z")), str(number))
            for number, point in enumerate(points, 1)
        )
        return Georeference(CRS.from_wkt(wkt) if (wkt := points.get("Projection")) else None, None, gcps)
    if numbers := root.findtext("GeoTransform"):
        own = replace(own, transform=Affine.from_gdal(*map(float, numbers.split(","))), gcps=())
    if (wkt := root.findtext("SRS")) and own.transform:
        own = replace(own, crs=CRS.from_wkt(wkt))
    return own


def _with_bands(raster: Raster, root: ElementTree.Element) -> Raster:
    names = list(raster.band_names)
    declared: dict[int, dict[str, Any]] = {}
    for index in range(len(names)):
        if (band := root.find(f"PAMRasterBand[@band='{index + 1}']")) is not None:
            names[index] = band.findtext("Description") or names[index]
            declared[index] = {field: parse(text) for tag, field, parse in BAND_FIELDS if (text := band.findtext(tag))}

    def load(indexes: Sequence[int], workspace: Workspace) -> list[Band]:
        bands = raster.load(indexes, workspace)
        return [replace(band, **declared.get(index, {})) for band, index in zip(bands, indexes, strict=True)]

    return replace(raster, band_names=names, load=load)
