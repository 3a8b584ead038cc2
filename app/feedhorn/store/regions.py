"""Loads a stored scene's regions from a vector file, and saves them as one."""

import json
from collections.abc import Sequence
from pathlib import Path

from feedhorn.bundles.classes import describe_classes
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.opening import read_layer
from feedhorn.io.labels.burning import Coverage
from feedhorn.io.labels.region_layers import NAME, map_layer, pixel_geometries, read_stored
from feedhorn.io.labels.regions import LoadedRegions, check_size
from feedhorn.io.labels.table import read_table
from feedhorn.io.sources.files import MAIN_PART, File, in_part
from feedhorn.io.writers.features import write_layer
from feedhorn.store.folder import SceneFolder
from feedhorn.tasks.polsar.labelling import FeatureOptions, classes_of, coverage_remarks, numbered
from feedhorn.tasks.polsar.reference_labels import all_outside


def read_regions(
    folder: SceneFolder, files: Sequence[File], options: FeatureOptions, workspace: Workspace
) -> LoadedRegions:
    """Read a vector layer's features as regions in the scene's pixels. A further part may be a table of classes."""
    layer = read_layer(in_part(files, MAIN_PART), options.layer_name, workspace)
    check_size(sum(map(len, filter(None, layer.wkb))), len(layer.wkb))
    known = [entry for file in files if file.part != MAIN_PART for entry in read_table(file)]
    ids, definitions = numbered(classes_of(layer, options.class_field, known))
    coordinates = options.coordinates_of(layer)
    found = run_in_helper(layer.name, pixel_geometries, layer, folder.shape, folder.georeference, coordinates)
    if not found:
        raise all_outside(layer.name)
    classes = {entry.id: entry for entry in describe_classes(definitions)}
    document = {
        "classes": [
            {"name": entry.name, "color": entry.color, "code": None if entry.code == entry.name else entry.code}
            for entry in classes.values()
        ],
        "features": [
            {"properties": {"class": classes[ids[index]].name}, "geometry": geometry}
            for index, geometries in found.items()
            for geometry in geometries
        ],
        "notes": coverage_remarks(layer, Coverage(sorted(ids.keys() - found.keys()), [], is_points=False)),
    }
    content = json.dumps(document, separators=(",", ":")).encode()
    return LoadedRegions.parse(content)


def write_regions(folder: SceneFolder, format_: str, workspace: Workspace) -> Path:
    """Write the scene's regions to a vector file in the workspace, which `fit` and QGIS can read."""
    layer, _ = read_stored(folder.linked_regions(None, workspace), folder.shape)
    layer = run_in_helper(NAME, map_layer, layer, folder.georeference)
    path = workspace.new_path(f".{format_}").absolute()
    run_in_helper(NAME, write_layer, layer, format_, path)
    return path
