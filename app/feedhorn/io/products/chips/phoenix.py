"""MSTAR's Phoenix files: a text header, then big-endian magnitudes and phases."""

import hashlib
import re

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.sources.files import MemoryFile
from feedhorn.radar.chips.pixel_size import PixelSize, stated_size

MAX_HEADER_BYTES = 2**13


def read_phoenix(file: MemoryFile, request: ArrayRequest) -> tuple[Array, PixelSize | None]:
    """Read a chip's magnitudes and pixel size. The magnitudes are given as complex, so that `scale` ignores them."""
    header = file.content[:MAX_HEADER_BYTES].partition(b"[EndofPhoenixHeader]")[0]

    def number(key: str, default: int | None = None) -> int:
        if found := re.search(rf"\n{key}= *(\d{{1,9}})\s".encode(), header):
            return int(found[1])
        if default is None:
            raise BadInput(f"The Phoenix header of {file.name} has no {key}. Copy the file again.")
        return default

    shape = number("NumberOfRows"), number("NumberOfColumns")
    request.check_shape(shape, file.name)
    pixels = shape[0] * shape[1]
    data = file.content[number("PhoenixHeaderLength") + number("native_header_length", 0) :][: 8 * pixels]
    if len(data) < 8 * pixels:
        raise BadInput(f"{file.name} is cut short, or is not a target chip: it lacks {8 * pixels - len(data):,} bytes.")
    checksum = re.search(rb"Chip_MD5_CheckSum= *([0-9a-f]{32})", header)
    if checksum and checksum[1].decode() != hashlib.md5(data, usedforsecurity=False).hexdigest():
        raise BadInput(f"{file.name} does not match the checksum in its header. Copy it again, as a binary file.")
    spacings = (re.search(rb"\n" + axis + rb"PixelSpacing= *(\d*\.?\d+)", header) for axis in (b"Range", b"CrossRange"))
    magnitudes = np.frombuffer(data, ">f4", pixels).reshape(shape).astype(np.complex64)
    return magnitudes, stated_size([float(found[1]) for found in spacings if found])
