"""The one function that writes a scene's result, in any raster format."""

from pathlib import Path

import numpy as np

from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.band_picture import colour_bands
from feedhorn.io.writers.bands import Bands
from feedhorn.io.writers.geotiff import write_bands, write_geotiff
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.png import write_colours, write_png
from feedhorn.radar.scenes.decompositions import stretch_of


def write_raster(raster: LabelMap | Bands, format_: str, workspace: Workspace) -> Path:
    """Write a result as `geotiff`, `png` or `npy` into the workspace, and return its path."""
    path = workspace.new_path(f".{format_}")
    match raster, format_:
        case LabelMap() as label_map, "geotiff":
            write_geotiff(label_map, path)
        case LabelMap() as label_map, "png":
            write_png(label_map, path)
        case LabelMap() as label_map, _:
            np.save(path, label_map.labels)
        case Bands() as bands, "geotiff":
            workspace.check_room(bands.values.nbytes)
            write_bands(bands.values, bands.names, bands.georeference, path)
        case Bands() as bands, "png":
            stretches = [bands.stretch or stretch_of(name) for name in bands.names]
            write_colours(colour_bands(bands.values, stretches, workspace), path)
        case Bands() as bands, _:
            return bands.path
    return path
