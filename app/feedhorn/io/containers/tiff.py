"""GeoTIFF files as rasters."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window as RasterioWindow

from feedhorn.core.arrays import Array
from feedhorn.core.chunks import ChunkedArray, ChunkedPlane, Plane, chunk_shape
from feedhorn.core.memory import need
from feedhorn.core.tiles import Window
from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers import gdal, snap_tag, tiff_strips
from feedhorn.io.containers.raster import Raster
from feedhorn.io.containers.remote_tiff import RemoteTiff
from feedhorn.io.sources.files import File
from feedhorn.io.sources.remote import RemoteFile
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band

MAX_BANDS = 4096
# GDAL holds a whole strip or tile in memory.
LARGE_BLOCK_VALUES = 2**22  # larger strips are read without GDAL where possible
MAX_BLOCK_VALUES = 2**28
DECODED_TYPES = {"float64": "f4", "complex128": "c8", "complex_int16": "c8"}
# TIFFTAG_DATETIME is not among these, since it tells when the file was written.
TIME_TAGS = ("zero_doppler_start_time", "acquisition_start_time", "acquisition_date", "start_datetime", "datetime")


def open_tiff(file: File) -> Raster:
    """Open a TIFF as a raster. An alpha band is not one of the raster's bands: it masks the others."""
    remote = RemoteTiff(file) if isinstance(file, RemoteFile) else None
    if remote and remote.has_large_strips(LARGE_BLOCK_VALUES):
        remote = None
    path = remote.copy() if remote else file.fetch()
    with gdal.open_raster(path, "GTiff", file.name) as dataset:
        count, shape, block = dataset.count, (dataset.height, dataset.width), dataset.block_shapes[0]
        if count > MAX_BANDS:
            raise TooLarge(f"{file.name} has {count} bands, above the limit of {MAX_BANDS}. Send fewer dates.")
        names = dataset.descriptions if any(dataset.descriptions) else snap_tag.band_names(path, count)
        dtype = np.dtype(DECODED_TYPES.get(dataset.dtypes[0], dataset.dtypes[0]))
        declared = list(zip(dataset.nodatavals, dataset.scales, dataset.offsets, dataset.units, strict=True))
        has_alpha = _has_alpha(dataset, path, file.name, remote)
        has_mask = MaskFlags.per_dataset in dataset.mask_flag_enums[0] and not has_alpha
        tags = {key.lower(): value for key, value in dataset.tags().items()}
        georeference = Georeference.of(dataset)

    def chunked(
        indexes: Sequence[int] | None, dtype: np.dtype, read: Callable[[Path, Window], Array], workspace: Workspace
    ) -> ChunkedArray:
        """Return the bands at `indexes`, or the mask if that is None, as a chunked array."""
        if remote:
            return remote.array(indexes, dtype, read, workspace)
        bands = len(indexes or [0])
        return ChunkedArray((bands, *shape), dtype, chunk_shape(block, shape, bands), partial(read, path), workspace)

    def planes(indexes: Sequence[int], workspace: Workspace) -> list[Plane]:
        block_values = block[0] * block[1] * count
        is_large = block_values > LARGE_BLOCK_VALUES and not remote
        if is_large and (mapped := tiff_strips.map_bands(path, file.name, workspace)):
            return [mapped[index] for index in indexes]
        if block_values > MAX_BLOCK_VALUES:
            raise TooLarge(
                f"{file.name} is stored in blocks of {block[0]} x {block[1]} pixels, too large to decode. "
                "Save it tiled, as `gdal_translate -co TILED=YES` does."
            )
        need("TIFF blocks", 2 * block_values * dtype.itemsize)
        array = chunked(
            indexes, dtype, lambda path, window: _decode(path, file.name, window, indexes, dtype), workspace
        )
        return [ChunkedPlane(array, band) for band in range(len(indexes))]

    def load(indexes: Sequence[int], workspace: Workspace) -> list[Band]:
        found = planes([*indexes, count - 1] if has_alpha else indexes, workspace)
        mask = found.pop() if has_alpha else None
        if has_mask:
            masks = chunked(None, np.dtype(np.uint8), lambda path, window: _mask(path, file.name, window), workspace)
            mask = ChunkedPlane(masks, 0)
        bands = []
        for values, index in zip(found, indexes, strict=True):
            nodata, gain, offset, unit = declared[index]
            bands.append(Band(values, nodata, gain, offset, unit or "", mask))
        return bands

    time = next((tags[key] for key in TIME_TAGS if key in tags), "")
    band_names = [name or "" for name in (names[:-1] if has_alpha else names)]
    return Raster(file.name, shape, dtype, band_names, load, georeference, time)


def _has_alpha(dataset: rasterio.DatasetReader, path: Path, name: str, remote: RemoteTiff | None) -> bool:
    """Return whether the last band is alpha. Some writers mark any fourth band so, so its values are checked."""
    if dataset.count == 1 or dataset.colorinterp[-1] != ColorInterp.alpha:
        return False
    if dataset.count != 4:
        return True
    row = slice(dataset.height // 2, dataset.height // 2 + 1), slice(0, dataset.width)
    with remote.holding(row, [3]) if remote else nullcontext(path) as source:
        return len(np.unique(_decode(source, name, row, [3], np.dtype(np.float64)))) <= 2


def _decode(path: Path, name: str, window: Window, indexes: Sequence[int], dtype: np.dtype) -> Array:
    with gdal.open_raster(path, "GTiff", name, georef_sources="NONE") as dataset:
        area = RasterioWindow.from_slices(*window)
        return np.asarray(dataset.read([index + 1 for index in indexes], window=area, out_dtype=dtype))


def _mask(path: Path, name: str, window: Window) -> Array:
    with gdal.open_raster(path, "GTiff", name, georef_sources="NONE") as dataset:
        return np.asarray(dataset.read_masks([1], window=RasterioWindow.from_slices(*window)))
