"""Finds the vector layer among some files, and reads it."""

import shutil
from collections.abc import Sequence
from pathlib import PurePosixPath

from feedhorn.core.memory import need
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge, UnsupportedFormat
from feedhorn.io.containers.vectors import geojson, ogr
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import VectorLayer, choose_layer
from feedhorn.io.sources.archive import open_archive
from feedhorn.io.sources.files import File, kind_of

FEATURE_BYTES = 30  # the helper process's memory for each byte of a file
MAX_BYTES = 2**29  # the limit for a GeoPackage, or for each file of a Shapefile
VECTOR_FORMATS = "a GeoPackage, a Shapefile (zipped, or all its files) or GeoJSON"


def read_layer(
    files: Sequence[File], layer_name: str | None, workspace: Workspace, accepted: str = VECTOR_FORMATS
) -> VectorLayer:
    """Read the layer in some files, or in one zip of them. `accepted` lists the formats for an error message."""
    source = ", ".join(file.name for file in files[:10])
    if len(files) == 1 and kind_of(files[0]) == "zip":
        with open_archive(files[0], workspace) as members:
            visible = [member for member in members if not PurePosixPath(member.name).name.startswith(".")]
            return _read(source, visible, layer_name, workspace, accepted)
    return _read(source, files, layer_name, workspace, accepted)


def _read(source: str, files: Sequence[File], wanted: str | None, workspace: Workspace, accepted: str) -> VectorLayer:
    found = [file for file in files if _is_geopackage(file) or _is_shp(file)]
    if not (found := found or list(filter(geojson.is_geojson, files))):
        raise UnsupportedFormat(f"{source} is not {accepted}.")
    file = found[0]
    if len(found) > 1:
        names = [str(PurePosixPath(other.name).with_suffix("")) for other in found]
        file, wanted = found[names.index(choose_layer(source, names, wanted))], None
    need("features", FEATURE_BYTES * file.size, is_rough=True)
    if geojson.is_geojson(file):
        _check_bytes(file, geojson.MAX_BYTES)
        return run_in_helper(file.name, geojson.read_geojson, file.name, file.fetch().absolute())
    parts = {".gpkg": file} if _is_geopackage(file) else _shapefile_parts(file, files)
    path = workspace.new_path().absolute() / "layer"
    path.parent.mkdir()
    for suffix, part in parts.items():
        _check_bytes(part, MAX_BYTES)
        workspace.check_room(part.size)
        shutil.copyfile(part.fetch(), path.with_suffix(suffix))
    if ".gpkg" in parts:
        return run_in_helper(file.name, ogr.read_geopackage, file.name, path.with_suffix(".gpkg"), wanted)
    return run_in_helper(file.name, ogr.read_shapefile, file.name, path.with_suffix(".shp"))


def _is_geopackage(file: File) -> bool:
    return file.head().startswith(ogr.GEOPACKAGE_SIGNATURE)


def _is_shp(file: File) -> bool:
    """Return whether this is a .shp file, and not one of its indexes, which have the same signature."""
    is_index = file.name.lower().endswith((".shx", ".sbn", ".sbx"))
    return not is_index and file.head().startswith(ogr.SHAPEFILE_SIGNATURE)


def _shapefile_parts(shapes: File, files: Sequence[File]) -> dict[str, File]:
    """Return a Shapefile's files by suffix, which is the only way to tell them apart."""
    stem, by_name = PurePosixPath(shapes.name.lower()).with_suffix(""), {file.name.lower(): file for file in files}
    parts = {suffix: by_name[f"{stem}{suffix}"] for suffix in ogr.SHAPEFILE_SUFFIXES if f"{stem}{suffix}" in by_name}
    if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in parts]:
        raise BadInput(f"{shapes.name} comes without its {' and '.join(missing)}. Send all files of the Shapefile.")
    return parts | {".shp": shapes}


def _check_bytes(file: File, limit: int) -> None:
    if file.size > limit:
        raise TooLarge(f"{file.name} has {file.size:,} bytes, above the limit of {limit:,}. Cut it to the scene.")
