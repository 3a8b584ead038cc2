"""SICD, the standard for complex SAR images in a NITF file, through GDAL."""

import re

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import UnsupportedFormat
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.gdal import open_content
from feedhorn.io.sources.files import MemoryFile
from feedhorn.radar.chips.pixel_size import PixelSize, stated_size
from feedhorn.radar.chips.target import has_shadow_above

SAMPLE_SPACING = re.compile(rb"<(?:\w{1,20}:)?SS(?: [^<>]{0,99})?>\s*([\d.Ee+-]+)\s*<")  # the rows' spacing comes first


def read_sicd(file: MemoryFile, request: ArrayRequest) -> tuple[Array, PixelSize | None]:
    """Read the complex pixels, turned so that the radar is below, and their size in the image plane.

    SICD puts the radar above. Some converted chips ignore that, so a chip whose shadow is already above is not turned.
    """
    with reporting_damage(file.name), open_content(file, "NITF") as dataset:
        if b"urn:SICD" not in file.content:
            raise UnsupportedFormat(f"{file.name} is a NITF file but not a SICD. Convert it to TIFF.")
        request.check_shape((*dataset.shape, dataset.count), file.name)
        bands = dataset.read()
        if bands.dtype == np.uint8:  # amplitude and phase
            pixels = _amplitude_table(file.content)[bands[0]]
        else:  # newer versions of GDAL join the two parts themselves
            pixels = bands[0] if len(bands) == 1 else bands[0] + 1j * bands[1]
        amplitude = np.nan_to_num(np.abs(pixels).astype(np.float32))
        size = stated_size([float(spacing) for spacing in SAMPLE_SPACING.findall(file.content)[:2]])
    return np.asarray(pixels if has_shadow_above(amplitude) else pixels[::-1, ::-1]), size


def _amplitude_table(content: bytes) -> Array:
    table = np.arange(256, dtype=np.complex64)
    for index, amplitude in re.findall(rb"Amplitude index=.(\d+).>([^<]+)", content):
        table[int(index)] = float(amplitude)
    return table
