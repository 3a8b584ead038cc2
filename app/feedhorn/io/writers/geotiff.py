"""Results as GeoTIFF."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
import tifffile
from rasterio.io import DatasetWriter
from rasterio.windows import Window as RasterioWindow

from feedhorn.core.arrays import Floats, Labels
from feedhorn.core.tiles import blocks
from feedhorn.io.containers import gdal
from feedhorn.io.writers.class_names import metadata_item
from feedhorn.io.writers.label_map import NODATA, LabelMap
from feedhorn.scenes.georeference import Georeference

PLACEHOLDER = "PLACEHOLDER"


def write_geotiff(label_map: LabelMap, path: Path) -> None:
    """Write a cloud-optimised GeoTIFF, with each class's name and code in the band's tags and attribute table."""
    table = metadata_item(label_map.legend)
    with gdal.environment(), _as_dataset(label_map.labels, label_map.georeference) as dataset:
        dataset.descriptions, dataset.nodata = ["class"], NODATA
        dataset.write_colormap(1, dict(enumerate(label_map.palette())))
        for entry in label_map.legend:
            dataset.update_tags(1, **{f"CLASS_{entry.id}": entry.name, f"CODE_{entry.id}": json.dumps(entry.code)})
        dataset.update_tags(**label_map.tags, **{PLACEHOLDER: "x" * len(table)})
        rasterio.shutil.copy(dataset, path, driver="COG", compress="deflate", level=1, resampling="nearest")
    _fill_placeholder(path, table)


def write_bands(bands: Floats, names: Sequence[str], georeference: Georeference, path: Path) -> None:
    """Write float bands uncompressed, since speckle hardly compresses.

    The values are written last, so that GDAL writes the TIFF directory only once.
    """
    count, height, width = bands.shape
    strip = min(max(2**16 // width, 1), height)
    layout = {"count": count, "height": height, "width": width, "interleave": "band", "blockysize": strip}
    profile = {"dtype": bands.dtype, "nodata": np.nan, **layout, **georeference.profile()}
    with gdal.environment(), rasterio.open(path, "w", "GTiff", **profile) as dataset:
        dataset.descriptions = names
        for window in blocks((height, width), (strip, width), min(2**20, 2**24 // count)):
            dataset.write(bands[:, *window], window=RasterioWindow.from_slices(*window))


@contextmanager
def _as_dataset(labels: Labels, place: Georeference) -> Iterator[DatasetWriter]:
    """Wrap the array in a GDAL dataset without copying it, since the COG driver can only copy a dataset."""
    labels = np.ascontiguousarray(labels, np.uint8)
    name = f"MEM:::DATAPOINTER={labels.ctypes.data:#x},LINES={labels.shape[0]},PIXELS={labels.shape[1]},DATATYPE=Byte"
    with rasterio.Env(GDAL_MEM_ENABLE_OPEN="YES"):
        dataset = rasterio.open(name, "r+", driver="MEM")
    with dataset:
        if place.gcps:
            dataset.gcps = place.gcps, place.crs or rasterio.CRS()
        elif place.crs:
            dataset.crs = place.crs
        if place.transform:
            dataset.transform = place.transform
        if place.rpcs:
            dataset.rpcs = place.rpcs
        yield dataset


def _fill_placeholder(path: Path, item: bytes) -> None:
    """Overwrite the placeholder in GDAL_METADATA with an item that rasterio cannot write. No offset changes."""
    with tifffile.TiffFile(path) as tiff:
        tag = tiff.pages.first.tags["GDAL_METADATA"]
    with path.open("r+b") as file:
        file.seek(tag.valueoffset)
        found = re.search(f'<Item name="{PLACEHOLDER}">x*</Item>'.encode(), file.read(tag.count))
        assert found
        file.seek(tag.valueoffset + found.start())
        file.write(item.ljust(len(found[0])))
