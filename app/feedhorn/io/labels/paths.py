"""The files that go with labels that are named by a path."""

from pathlib import Path

from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.ogr import SHAPEFILE_SUFFIXES
from feedhorn.io.labels.rasters import RASTER_KINDS
from feedhorn.io.sources.files import LocalFile, kind_of


def label_files(path: Path) -> list[LocalFile]:
    """Return the labels file itself and, for a Shapefile, its companion files."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Give the path of the labels file in it.")
    paths = [path]
    if path.suffix.lower() == ".shp":
        beside = sorted(other for other in path.parent.iterdir() if other.stem == path.stem)
        paths += [other for other in beside if other.suffix.lower() in SHAPEFILE_SUFFIXES[1:]]
    return [LocalFile(found.name, found, "labels") for found in paths]


def class_table(labels: Path, given: Path | None) -> LocalFile | None:
    """Return the `given` table of classes, or else the classes.csv beside a label raster, if there is one."""
    beside = labels.with_name("classes.csv")
    if not given and beside.is_file() and kind_of(LocalFile(labels.name, labels)) in RASTER_KINDS:
        given = beside
    return LocalFile(given.name, given, "classes") if given else None
