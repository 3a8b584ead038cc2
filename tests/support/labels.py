"""Labels read as `fit` reads them, with no server."""

from dataclasses import replace

import numpy as np
import pyogrio.raw
import shapely

from feedhorn.io.labels.table import read_table
from feedhorn.io.sources.memory import BufferFile
from feedhorn.scenes.georeference import Georeference
from feedhorn.tasks.polsar.labelling import LabelOptions
from tests.support.fields import REGIONS
from tests.support.products import GRID, UTM
from tests.support.scenes import in_memory

ON_GRID = Georeference(UTM, GRID)


def read_labels(workspace, content, place=ON_GRID, shape=(90, 90), table=None, model=None, **options):
    """`content` is one file's, or a dict of several by name. With a `model`'s classes, they are read to evaluate it."""
    contents = content if isinstance(content, dict) else {"labels": content}
    files = [BufferFile(name, [body]).within(workspace) for name, body in contents.items()]
    scene = replace(in_memory(np.ones((9, *shape), np.float32)), georeference=place)
    table = table and BufferFile("classes.csv", [table.encode(errors="surrogateescape")])
    if model:
        return LabelOptions(**options).labels_for_model(model, files, table, scene, workspace)
    return LabelOptions(**options).labels(files, scene, read_table(table) if table else [], workspace)


def write_regions(path, values=tuple(REGIONS), crs="EPSG:32631", **options):
    """`REGIONS` on `GRID`, with `values` as their classes, in the format of the path's suffix."""
    polygons = [shapely.Polygon([GRID @ corner for corner in ring]) for [ring] in REGIONS.values()]
    column = np.array(values, object if isinstance(values[0], str) else None)
    pyogrio.raw.write(path, shapely.to_wkb(polygons), [column], ["class"], geometry_type="Polygon", crs=crs, **options)
    return path.read_bytes()


def shapefile(folder, values=tuple(REGIONS), **options):
    write_regions(folder / "fields.shp", values, **options)
    return {path.name: path.read_bytes() for path in folder.glob("fields.*")}


def legend(reference):
    return [(entry.id, entry.code, entry.name) for entry in reference.classes]
