"""The one function that writes a scene's result, in any raster format."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.band_picture import colour_bands
from feedhorn.io.writers.geotiff import write_bands, write_geotiff
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.png import write_colours, write_png
from feedhorn.scenes.georeference import Georeference


@dataclass(frozen=True)
class Bands:
    """Named float32 bands with NaN for nodata. They are kept in a .npy file, which can be the reply as it is."""

    names: list[str]
    path: Path
    georeference: Georeference

    @property
    def values(self) -> Floats:
        return np.asarray(np.load(self.path, mmap_mode="r"))


def write_raster(raster: LabelMap | Bands, format_: str, workspace: Workspace) -> Path:
    """A file in the workspace, as `geotiff`, `png` or `npy`."""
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
            write_colours(colour_bands(bands.values, bands.names, workspace), path)
        case Bands() as bands, _:
            return bands.path
    return path
