"""Reads a SAR chip, whatever its format, as amplitudes."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from feedhorn.errors import BadInput, UnsupportedFormat
from feedhorn.formats.files import MemoryFile, kind_of
from feedhorn.formats.matlab import read_matlab
from feedhorn.formats.phoenix import read_phoenix
from feedhorn.formats.pictures import read_jpeg, read_png, read_tiff
from feedhorn.formats.raster import Request, read_npy
from feedhorn.formats.sicd import read_sicd
from feedhorn.radar.arrays import Array, Floats
from feedhorn.radar.windows import NO_DATA

Scale = Literal["amplitude", "power", "db"]

READERS: dict[str | None, Callable[[MemoryFile, Request], Array]] = {
    "JPEG": read_jpeg,
    "PNG": read_png,
    "TIFF": read_tiff,
    "npy": read_npy,
    "MATLAB": read_matlab,
    "Phoenix": read_phoenix,
    "NITF": read_sicd,
}
ACCEPTED = "Send a chip as JPEG, PNG, TIFF, .npy, .mat, an MSTAR Phoenix file or SICD."
LUMA = (0.299, 0.587, 0.114)
MAX_DECIBELS = 400  # between a chip's median and its peak


def read_chip(file: MemoryFile, scale: Scale, request: Request) -> Floats:
    """Amplitudes at an arbitrary gain, with `NO_DATA` for gaps. `scale` says what real values are."""
    kind = kind_of(file)
    if not file.content:
        raise BadInput(f"{file.name} is empty. {ACCEPTED}")
    if kind not in READERS:
        raise UnsupportedFormat(f"{file.name} is {f'a {kind} file' if kind else 'of an unknown format'}. {ACCEPTED}")
    values = READERS[kind](file, request)
    if values.ndim == 2 and values.dtype.kind == "u" and scale == "amplitude":  # the usual picture needs no checks
        return values.astype(np.float32, order="C")
    with np.errstate(all="ignore"):
        return _amplitude(_one_band(values, file.name), scale, file.name)


def _one_band(values: Array, name: str) -> Array:
    values = values.squeeze()
    if values.ndim == 2:
        return values
    if values.ndim == 3 and min(values.shape[0], values.shape[2]) <= 4:
        bands = values if values.shape[0] < values.shape[2] else np.moveaxis(values, 2, 0)
        if len(bands) == 4 and np.array_equal(bands[3], bands[3].astype(bool) * bands[3].max()):  # opacity
            bands = np.where(bands[3], bands[:3], np.nan)
        if all(np.array_equal(bands[0], band, equal_nan=True) for band in bands[1:]):
            return np.asarray(bands[0])
        if len(bands) == 3 and values.dtype.kind != "c":
            return np.asarray(sum(weight * band for weight, band in zip(LUMA, bands, strict=True)))
        if len(bands) == 2 and values.dtype.kind != "c" and all(_swings(band) for band in bands):
            return np.asarray(bands[0] + 1j * bands[1])
    raise BadInput(
        f"{name} has the shape {values.shape}, and is not one chip. A chip has one band, the colours of a picture, "
        "or a real and an imaginary band. Send each chip, and each polarisation, as a file of its own."
    )


def _swings(band: Array) -> bool:
    """Whether a band is as often negative as positive, like one part of complex speckle."""
    return bool(abs(np.nansum(np.sign(band))) < 0.2 * np.count_nonzero(band))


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
