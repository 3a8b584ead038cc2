"""Reduces a stored array, which may have colour bands or a real and an imaginary band, to one matrix."""

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput

LUMA = (0.299, 0.587, 0.114)


def one_band(values: Array, name: str, noun: str) -> Array:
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
        if len(bands) == 2 and values.dtype.kind != "c" and all(_is_zero_centred(band) for band in bands):
            return np.asarray(bands[0] + 1j * bands[1])
    raise BadInput(
        f"{name} has the shape {values.shape}, which is not one {noun}. It must have one band, the colours of a "
        f"picture, or a real and an imaginary band. Send each {noun}, and each polarisation, as a file of its own."
    )


def _is_zero_centred(band: Array) -> bool:
    """Return whether a band is as often negative as positive, like the real or imaginary part of speckle."""
    return bool(abs(np.nansum(np.sign(band))) < 0.2 * np.count_nonzero(band))
