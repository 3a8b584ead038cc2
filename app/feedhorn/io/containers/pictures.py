"""Reads JPEG, PNG and TIFF pictures. Transparent and nodata pixels become NaN."""

import io
import math
from dataclasses import replace

import numpy as np
import simplejpeg
from PIL.PngImagePlugin import PngImageFile
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import MAX_CHIP_SIDE, ArrayRequest
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.gdal import open_content
from feedhorn.io.sources.files import MemoryFile

JPEG_BYTES, PNG_BYTES = 3, 4  # the memory that decoding takes for each pixel
VALUE_BYTES = {"uint8": 1, "uint16": 2, "int16": 2, "float32": 4, "float64": 8, "complex64": 8}


def read_jpeg(file: MemoryFile, request: ArrayRequest) -> Array:
    with reporting_damage(file.name):
        request.check_shape(simplejpeg.decode_jpeg_header(file.content)[:2], file.name)
        grey: Array = simplejpeg.decode_jpeg(file.content, "GRAY")[:, :, 0]
        return grey


def read_colour_jpeg(file: MemoryFile, request: ArrayRequest) -> Array:
    """Read a JPEG as RGB, or as one band if it is stored as grey."""
    with reporting_damage(file.name):
        *shape, colours, _ = simplejpeg.decode_jpeg_header(file.content)
        request.check_shape(shape, file.name)
        need("picture", JPEG_BYTES * shape[0] * shape[1])
        bands: Array = simplejpeg.decode_jpeg(file.content, "GRAY" if colours == "Gray" else "RGB")
        return bands


def read_png(file: MemoryFile, request: ArrayRequest) -> Array:
    with reporting_damage(file.name):
        picture = PngImageFile(io.BytesIO(file.content))
        request.check_shape(picture.size[::-1], file.name)
        if picture.mode in ("L", "I;16") and not picture.has_transparency_data:
            need("picture", PNG_BYTES * math.prod(picture.size))
            return np.asarray(picture)
    return _read_with_gdal(file, "PNG", request)  # slower, but Pillow would cut 16-bit colour to 8 bits


def read_tiff(file: MemoryFile, request: ArrayRequest) -> Array:
    return _read_with_gdal(file, "GTiff", request)


def _read_with_gdal(file: MemoryFile, driver: str, request: ArrayRequest) -> Array:
    with reporting_damage(file.name), open_content(file, driver) as dataset:
        return read_bands(dataset, file.name, request)


def read_bands(dataset: DatasetReader, name: str, request: ArrayRequest) -> Array:
    """Read the picture in an open file: its one band, or several along the first axis."""
    request.check_shape((*dataset.shape, dataset.count), name)
    # A tile is decoded whole, however small the picture.
    replace(request, max_side=max(request.max_side, MAX_CHIP_SIDE)).check_shape(dataset.block_shapes[0], name)
    if dataset.subdatasets:
        raise BadInput(f"{name} has {len(dataset.subdatasets)} pages. Send each {request.noun} as a file of its own.")
    need("picture", _bytes_to_read(dataset))
    roles = dataset.colorinterp
    bands: Array = dataset.read([index for index, role in enumerate(roles, 1) if role != ColorInterp.alpha])
    if roles[0] == ColorInterp.palette:
        bands = np.array(list(dataset.colormap(1).values()), np.uint8).T[:3, bands[0]]
    scale, offset = dataset.scales[0], dataset.offsets[0]
    if (scale, offset) != (1, 0):
        bands = bands * scale + offset
    # With 0 declared as nodata, a dark picture's zeros are still its darkest pixels.
    may_have_gaps = MaskFlags.all_valid not in dataset.mask_flag_enums[0] and dataset.nodata != 0
    if may_have_gaps and not (valid := dataset.read_masks(1)).all():
        bands = np.where(valid, bands, np.nan)
    return bands[0] if len(bands) == 1 else bands


def _bytes_to_read(dataset: DatasetReader) -> int:
    """Return the memory for the bands and GDAL's blocks, and for a copy as floats where one may be made."""
    value_bytes = 2 * VALUE_BYTES.get(dataset.dtypes[0], 16)
    if dataset.colorinterp[0] == ColorInterp.palette or (dataset.scales[0], dataset.offsets[0]) != (1, 0):
        value_bytes += 16
    elif MaskFlags.all_valid not in dataset.mask_flag_enums[0]:
        value_bytes += 8
    return int(value_bytes * dataset.count * max(math.prod(dataset.shape), math.prod(dataset.block_shapes[0])))
