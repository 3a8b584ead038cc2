"""Reads a SAR chip, whatever its format, as amplitudes."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.memory import need
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import ArrayRequest, Reader
from feedhorn.io.containers.matlab import read_matlab_picture
from feedhorn.io.containers.npy import read_npy
from feedhorn.io.containers.pictures import read_jpeg, read_png
from feedhorn.io.products.bands import one_band
from feedhorn.io.products.chips.geotiff import read_geotiff
from feedhorn.io.products.chips.phoenix import read_phoenix
from feedhorn.io.products.chips.sicd import read_sicd
from feedhorn.io.sources.files import MemoryFile, reader_of
from feedhorn.radar.chips.pixel_size import PixelSize
from feedhorn.radar.chips.windows import NO_DATA

Scale = Literal["amplitude", "power", "db"]
ChipReader = Callable[[MemoryFile, ArrayRequest], tuple[Array, PixelSize | None]]


class Chip(NamedTuple):
    amplitude: Floats  # at an arbitrary gain, with `NO_DATA` for gaps
    pixel_size: PixelSize | None  # if the file states one


def _without_size(read: Reader) -> ChipReader:
    return lambda file, request: (read(file, request), None)


READERS: dict[str | None, ChipReader] = {
    "JPEG": _without_size(read_jpeg),
    "PNG": _without_size(read_png),
    "TIFF": read_geotiff,
    "npy": _without_size(read_npy),
    "MATLAB": _without_size(read_matlab_picture),
    "Phoenix": read_phoenix,
    "NITF": read_sicd,
}
ACCEPTED = "Send a chip as JPEG, PNG, TIFF, .npy, .mat, an MSTAR Phoenix file or SICD."
VALUE_BYTES = 24  # the memory that converting and preparing a chip takes for each value
MAX_DECIBELS = 400  # the widest plausible span between a chip's median and its peak


def read_chip(file: MemoryFile, scale: Scale, request: ArrayRequest) -> Chip:
    """Read a chip in any format. `scale` says how to interpret real values."""
    values, pixel_size = reader_of(file, READERS, ACCEPTED)(file, request)
    need("chip", VALUE_BYTES * values.size)
    if values.ndim == 2 and values.dtype.kind == "u" and scale == "amplitude":  # the usual picture needs no checks
        return Chip(values.astype(np.float32, order="C"), pixel_size)
    with np.errstate(all="ignore"):
        return Chip(_amplitude(one_band(values, file.name, request.noun), scale, file.name), pixel_size)


def _amplitude(values: Array, scale: Scale, name: str) -> Floats:
    if values.dtype.kind == "c":
        values, scale = np.abs(values), "amplitude"
    values = values.astype(np.float64, order="C")
    finite = np.isfinite(values)
    known = values if finite.all() else values[finite]
    if not known.size:
        raise BadInput(f"{name} holds no finite value.")
    peak = known.max()
    if scale == "db":
        if peak - np.median(known) > MAX_DECIBELS:
            raise BadInput(f"{name} spans more than {MAX_DECIBELS} dB, so it is not in decibels. Leave out scale=db.")
        amplitude = np.exp((values - peak) * (np.log(10) / 20))
    elif known.min() < 0:
        raise BadInput(
            f"{name} has negative values (down to {known.min():.4g}), which {scale} cannot have. "
            "For decibels, give scale=db. Mark missing pixels as NaN."
        )
    else:
        amplitude = (values / (peak or 1)) ** (0.5 if scale == "power" else 1)
    return np.where(np.isfinite(amplitude), amplitude, NO_DATA).astype(np.float32)
