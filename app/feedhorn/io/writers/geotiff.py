"""Results as GeoTIFF."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.io import DatasetWriter
from rasterio.windows import Window as RasterioWindow

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import blocks
from feedhorn.io.containers import gdal
from feedhorn.io.writers.label_map import NODATA, LabelMap
from feedhorn.scenes.georeference import Georeference


def write_geotiff(label_map: LabelMap, path: Path) -> None:
    """GDAL makes a cloud-optimised file only as a copy, so a plain one is written first."""
    plain = path.with_suffix(".plain")
    with _writing(plain, label_map.labels[None], ["class"], NODATA, label_map.georeference) as dataset:
        dataset.write_colormap(1, dict(enumerate(label_map.palette())))
        dataset.update_tags(1, **{f"CLASS_{entry.id}": entry.name for entry in label_map.legend})
        dataset.update_tags(**label_map.tags)
    with gdal.environment():
        rasterio.shutil.copy(plain, path, driver="COG", compress="deflate", level=1, resampling="nearest")
    plain.unlink()


def write_bands(bands: Floats, names: Sequence[str], georeference: Georeference, path: Path) -> None:
    """Uncompressed, since speckle hardly packs."""
    with _writing(path, bands, names, np.nan, georeference):
        pass


@contextmanager
def _writing(
    path: Path, bands: Array, names: Sequence[str], nodata: float, georeference: Georeference
) -> Iterator[DatasetWriter]:
    """The values go in last, so that the file's directory is written once."""
    count, height, width = bands.shape
    strip = min(max(2**16 // width, 1), height)
    layout = {"count": count, "height": height, "width": width, "interleave": "band", "blockysize": strip}
    profile = {"dtype": bands.dtype, "nodata": nodata, **layout, **georeference.profile()}
    with gdal.environment(), rasterio.open(path, "w", "GTiff", **profile) as dataset:
        dataset.descriptions = names
        yield dataset
        for window in blocks((height, width), (strip, width), min(2**20, 2**24 // count)):
            dataset.write(bands[:, *window], window=RasterioWindow.from_slices(*window))
