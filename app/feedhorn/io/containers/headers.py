"""Reads from a file's header how much the file holds, without decoding it.

A few kilobytes of PNG or zip can unpack to hundreds of megabytes, so a file's length does not tell whether it is
quick to decode.
"""

import io
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from zipfile import ZipFile

import simplejpeg
from PIL import TiffImagePlugin as tiff
from PIL.PngImagePlugin import PngImageFile

from feedhorn.io.containers.matlab import HDF5_START, variable_shapes
from feedhorn.io.containers.npy import npy_header
from feedhorn.io.sources.files import MemoryFile, kind_of

TIFF_CLASSIC = 42
TIFF_INTEGERS = {1: "B", 3: "H", 4: "I", 6: "B", 8: "H", 9: "I", 16: "Q", 17: "Q"}  # `struct` codes, by field type
TIFF_COMPLEX_FORMATS = {5, 6}  # complex integers and complex floats
MAX_NPZ_MEMBERS = 64
PHOENIX_PIXEL_BYTES = 8  # a float32 magnitude and phase, never compressed


@dataclass(frozen=True, slots=True)
class Header:
    """The shapes of a file's numeric arrays. A PNG's or JPEG's shape leaves out its colours."""

    shapes: list[tuple[int, ...]]
    may_be_complex: bool

    @property
    def values(self) -> int:
        """The number of values in the largest array."""
        return max(map(math.prod, self.shapes))


def read_header(file: MemoryFile) -> Header | None:
    """Return a file's header, or None if it has no cheap one: HDF5, NITF, a zip that is not an .npz, or damage."""
    read = _READERS.get(kind_of(file))
    try:
        header = read(file) if read else None
    except Exception:  # decoders raise many kinds of error, and the file's own reader will report the damage
        return None
    return header if header and header.shapes else None


def _jpeg(file: MemoryFile) -> Header:
    height, width, *_ = simplejpeg.decode_jpeg_header(file.content)
    return Header([(height, width)], may_be_complex=False)


def _png(file: MemoryFile) -> Header:
    width, height = PngImageFile(io.BytesIO(file.content)).size
    return Header([(height, width)], may_be_complex=False)


def _tiff(file: MemoryFile) -> Header | None:
    """Read the first page's size. A tile counts as an array, since it is decoded whole however small the picture."""
    tags = _tiff_tags(file.content)
    if not tags:
        return None
    bands = tags.get(tiff.SAMPLESPERPIXEL, 1)
    picture = tags[tiff.IMAGELENGTH], tags[tiff.IMAGEWIDTH], bands
    tile = tags.get(tiff.TILELENGTH, 1), tags.get(tiff.TILEWIDTH, 1), bands
    return Header([picture, tile], tags.get(tiff.SAMPLEFORMAT) in TIFF_COMPLEX_FORMATS)


def _tiff_tags(content: bytes) -> dict[int, int]:
    """Return the first value of each integer tag of the first page, or nothing for a BigTIFF.

    Pillow's and tifffile's parsers would each add about 10% to a chip's request.
    """
    order = "<" if content.startswith(b"II") else ">"
    version, start = struct.unpack_from(order + "HI", content, 2)
    if version != TIFF_CLASSIC:
        return {}
    [count] = struct.unpack_from(order + "H", content, start)
    tags: dict[int, int] = {}
    for entry in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind, length, offset = struct.unpack_from(order + "HHII", content, entry)
        if code := TIFF_INTEGERS.get(kind):
            is_inline = length * struct.calcsize(order + code) <= 4
            [value] = struct.unpack_from(order + code, content, entry + 8 if is_inline else offset)
            tags.setdefault(tag, value)
    return tags


def _npy(file: MemoryFile) -> Header:
    shape, _, dtype = npy_header(io.BytesIO(file.content))
    return Header([shape], dtype.kind == "c")


def _phoenix(file: MemoryFile) -> Header:
    return Header([(len(file.content) // PHOENIX_PIXEL_BYTES,)], may_be_complex=True)


def _npz(file: MemoryFile) -> Header | None:
    with ZipFile(io.BytesIO(file.content)) as archive:
        names = archive.namelist()
        if len(names) > MAX_NPZ_MEMBERS or not all(name.endswith(".npy") for name in names):
            return None
        headers = [npy_header(archive.open(name)) for name in names]
    return Header([shape for shape, _, _ in headers], any(dtype.kind == "c" for _, _, dtype in headers))


def _matlab(file: MemoryFile) -> Header | None:
    if file.content.startswith(HDF5_START):  # only the helper process opens HDF5
        return None
    return Header([tuple(shape) for shape in variable_shapes(file.content).values()], may_be_complex=True)


_READERS: dict[str | None, Callable[[MemoryFile], Header | None]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "TIFF": _tiff,
    "npy": _npy,
    "Phoenix": _phoenix,
    "zip": _npz,
    "MATLAB": _matlab,
}
