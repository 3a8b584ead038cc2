"""TIFF files with one strip for each band or for all, as SNAP writes them. GDAL would hold a strip in memory."""

from functools import partial
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, PLANARCONFIG, PREDICTOR, TiffFile

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.inflating import inflate_into

DEFLATE = (COMPRESSION.DEFLATE, COMPRESSION.ADOBE_DEFLATE)


def map_bands(path: Path, name: str, workspace: Workspace) -> list[Array] | None:
    """Memory-map each band. Return None unless each strip is a whole band, plain or deflated with no predictor."""
    with reporting_damage(name), TiffFile(path) as tiff:
        page = tiff.pages.first
        height, width = page.imagelength, page.imagewidth
        is_whole = not page.is_tiled and page.rowsperstrip >= height and all(page.databytecounts)
        is_simple = page.compression in (COMPRESSION.NONE, *DEFLATE) and page.predictor == PREDICTOR.NONE
        if not (is_whole and is_simple and page.dtype and page.bitspersample == 8 * page.dtype.itemsize):
            return None
        dtype = page.dtype.newbyteorder(tiff.byteorder)
        shape = height, width, page.samplesperpixel if page.planarconfig == PLANARCONFIG.CONTIG else 1
        bands: list[Array] = []
        for offset, size in zip(page.dataoffsets, page.databytecounts, strict=True):
            if page.compression in DEFLATE:
                packed = np.memmap(path, np.uint8, "r", offset, size)
                strip = workspace.decoded(path, offset, partial(_inflate, packed, shape, dtype, workspace))
            else:
                strip = np.asarray(np.memmap(path, dtype, "r", offset, shape))
            bands += list(np.moveaxis(strip, 2, 0))
        return bands


def _inflate(packed: Array, shape: tuple[int, ...], dtype: np.dtype, workspace: Workspace, target: Path) -> None:
    workspace.count_unpacked(int(np.prod(shape)) * dtype.itemsize)
    inflate_into(packed.data, workspace.new_npy(target, shape, dtype).reshape(-1).view(np.uint8))
