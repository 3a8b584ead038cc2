"""Reads an ISAR image or echo, whatever its format, as one matrix."""

from functools import partial
from typing import NamedTuple

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.strips import by_strips, strips
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import ArrayRequest, Reader
from feedhorn.io.containers.matlab import read_matlab_picture
from feedhorn.io.containers.npy import read_npy
from feedhorn.io.containers.npz import read_npz
from feedhorn.io.containers.pictures import read_colour_jpeg, read_png, read_tiff
from feedhorn.io.products.bands import one_band
from feedhorn.io.products.isar.colour_maps import without_colour_map
from feedhorn.io.sources.files import MemoryFile, reader_of

ACCEPTED = "Send an .npy, .npz or .mat array, or an image as PNG, JPEG or TIFF."
MIN_SIDE = 8
ON_WHITE = 0.9  # a picture that lies mostly above this share of its range shows a dark target on white


class Matrix(NamedTuple):
    values: Array  # complex64 with a peak of about 1, float32 amplitudes, or the uint8 levels of a picture
    reading: str  # what the stored values were taken for, if they are an image


def _read_npz(file: MemoryFile, request: ArrayRequest) -> Array:
    [values] = read_npz(file, partial(request.choose_picture, file.name)).values()
    return values


READERS: dict[str | None, Reader] = {
    "JPEG": read_colour_jpeg,
    "PNG": read_png,
    "TIFF": read_tiff,
    "npy": read_npy,
    "zip": _read_npz,
    "MATLAB": read_matlab_picture,
}


def read_matrix(file: MemoryFile, request: ArrayRequest) -> Matrix:
    stored = reader_of(file, READERS, ACCEPTED)(file, request)
    need("matrix", stored.size * _bytes_per_value(stored))
    bands, colour_map = without_colour_map(stored)
    values = one_band(bands, file.name, request.noun)
    if min(values.shape) < MIN_SIDE:
        raise BadInput(f"{file.name} has the shape {values.shape}, and must have at least {MIN_SIDE} rows and columns.")
    if stored.dtype == np.uint8:
        levels = values.round().astype(np.uint8) if values.dtype != np.uint8 else values
        reading = f"An 8-bit picture in the colour map {colour_map}" if colour_map else "An 8-bit picture"
        return Matrix(~levels, f"{reading}, dark on white.") if _is_on_white(levels) else Matrix(levels, f"{reading}.")
    with np.errstate(all="ignore"):
        if values.dtype.kind == "c":
            return Matrix(_complex(values, file.name), "A complex image.")
        return _amplitudes(values, file.name)


def _bytes_per_value(stored: Array) -> int:
    """Return the memory that each stored value needs for its conversion, a mask and a picture."""
    if stored.squeeze().ndim > 2:
        return 12
    return 8 if stored.dtype.kind == "c" else 6


def _is_on_white(levels: Array) -> bool:
    darkest, brightest = int(levels.min()), int(levels.max())
    white_share = np.mean(levels[::4, ::4] > darkest + ON_WHITE * (brightest - darkest))
    return bool(white_share > 0.6)


def _complex(values: Array, name: str) -> Array:
    if not np.isfinite(peak := np.max([np.abs(strip).max() for strip in strips(values)])):
        raise BadInput(f"{name} is not finite throughout (NaN or infinity). Set lost samples to zero.")

    def scaled(strip: Array) -> Array:
        # Divide the parts as real numbers, since a complex division by a tiny peak would overflow.
        interleaved = np.ascontiguousarray(strip).view(strip.real.dtype)
        return np.asarray(interleaved / (peak or 1), np.float32).view(np.complex64)

    return by_strips(scaled, values)


def _amplitudes(values: Array, name: str) -> Matrix:
    """Convert real values to amplitudes from 0 to 1.

    NaN becomes the darkest value. Values that reach well below zero are taken as decibels.
    """
    dtype = np.result_type(values, np.float32)
    lowest, highest = np.array([values.min(), values.max()], dtype)
    if has_gaps := not np.isfinite(lowest + highest):
        known = (strip[np.isfinite(strip)] for strip in strips(values))
        ranges = np.array([(part.min(), part.max()) for part in known if part.size], dtype)
        if not ranges.size:
            raise BadInput(f"{name} holds no finite value.")
        lowest, highest = ranges.min(), ranges.max()
    is_decibels = lowest < -0.15 * (highest - lowest)

    def scaled(strip: Array) -> Array:
        strip = strip.astype(dtype, order="C", copy=False)
        if has_gaps:
            strip = np.nan_to_num(strip, nan=lowest, neginf=lowest, posinf=highest)
        if is_decibels:
            return np.asarray(np.exp((strip - highest) * float(np.log(10) / 20)), np.float32)
        return np.asarray((strip - min(lowest, 0)) / (highest or 1), np.float32)

    return Matrix(by_strips(scaled, values), "An image in decibels." if is_decibels else "An image of amplitudes.")
