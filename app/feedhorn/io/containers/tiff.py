"""GeoTIFF files as rasters."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rasterio.enums import MaskFlags
from rasterio.windows import Window as RasterioWindow

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers import gdal, snap_tag
from feedhorn.io.containers.raster import Raster
from feedhorn.io.sources.files import File
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band

MAX_BANDS = 4096
MAX_BLOCK_VALUES = 2**28  # GDAL holds a whole strip or tile in memory
PIECE_VALUES = 2**20  # are decoded at a time
# TIFFTAG_DATETIME is not among these, since it tells when the file was written.
TIME_TAGS = ("zero_doppler_start_time", "acquisition_start_time", "acquisition_date", "start_datetime", "datetime")


def open_tiff(file: File) -> Raster:
    path = file.fetch()
    with gdal.open_raster(path, "GTiff", file.name) as dataset:
        count, shape, block = dataset.count, dataset.shape, dataset.block_shapes[0]
        if count > MAX_BANDS:
            raise TooLarge(f"{file.name} has {count} bands, above the limit of {MAX_BANDS}. Send fewer dates.")
        names = dataset.descriptions if any(dataset.descriptions) else snap_tag.band_names(path, count)
        dtype = np.dtype("c8" if dataset.dtypes[0].startswith("complex") else dataset.dtypes[0].replace("t64", "t32"))
        declared = list(zip(dataset.nodatavals, dataset.scales, dataset.offsets, dataset.units, strict=True))
        is_masked = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        tags = {key.lower(): value for key, value in dataset.tags().items()}
        georeference = Georeference.of(dataset)

    def decoded(indexes: Sequence[int] | None, workspace: Workspace) -> Array:
        """Those bands, or the mask. Each block is decoded once, where tiles would decode a wide strip many times."""

        def write(target: Path) -> None:
            planes, kind = (len(indexes), dtype) if indexes else (1, np.dtype(np.uint8))
            workspace.count_unpacked(planes * shape[0] * shape[1] * kind.itemsize)
            values = workspace.new_npy(target, (planes, *shape), kind)

            def decode(window: Window) -> None:
                with gdal.open_raster(path, "GTiff", file.name) as own:
                    area, out = RasterioWindow.from_slices(*window), values[:, *window]
                    if indexes:
                        own.read([index + 1 for index in indexes], window=area, out=out)
                    else:
                        out[0] = own.read_masks(1, window=area)

            workspace.threads.map(decode, blocks(shape, block, PIECE_VALUES // planes))

        return workspace.decoded(path, indexes, write)

    def load(indexes: Sequence[int], workspace: Workspace) -> list[Band]:
        if block[0] * block[1] * count > MAX_BLOCK_VALUES:
            raise TooLarge(
                f"{file.name} is stored in blocks of {block[0]} x {block[1]} pixels, too large to decode. "
                "Save it tiled, as `gdal_translate -co TILED=YES` does."
            )
        mask = decoded(None, workspace)[0] if is_masked else None
        bands = []
        for values, index in zip(decoded(indexes, workspace), indexes, strict=True):
            nodata, gain, offset, unit = declared[index]
            bands.append(Band(values, nodata, gain, offset, unit or "", mask))
        return bands

    time = next((tags[key] for key in TIME_TAGS if key in tags), "")
    return Raster(file.name, shape, dtype, [name or "" for name in names], load, georeference, time)
