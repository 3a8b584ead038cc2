"""Converts the terms that a product stores to the planes of a T3, a C2 or intensities."""

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import ELEMENTS


@kernel
def covariance_to_coherency(planes: Floats) -> None:
    """Turn (9, pixels) C3 into T3 in place: T = U C U^H, with U the change to the Pauli basis."""
    half, root_half = np.float32(0.5), np.float32(np.sqrt(0.5))
    for i in range(planes.shape[1]):
        c11, c12_real, c12_imag = planes[0, i], planes[1, i], planes[2, i]
        c13_real, c13_imag, c22 = planes[3, i], planes[4, i], planes[5, i]
        c23_real, c23_imag, c33 = planes[6, i], planes[7, i], planes[8, i]
        planes[0, i] = half * (c11 + c33) + c13_real
        planes[1, i] = half * (c11 - c33)
        planes[2, i] = -c13_imag
        planes[3, i] = root_half * (c12_real + c23_real)
        planes[4, i] = root_half * (c12_imag - c23_imag)
        planes[5, i] = half * (c11 + c33) - c13_real
        planes[6, i] = root_half * (c12_real - c23_real)
        planes[7, i] = root_half * (c12_imag + c23_imag)
        planes[8, i] = c22


def scattering_to_coherency(channels: Floats) -> Floats:
    """Return the single-look T3 of HH, HV, VH and VV, each given as a real and an imaginary plane."""
    hh, hv, vh, vv = channels.reshape(4, 2, *channels.shape[1:])
    pauli = np.stack([hh + vv, hh - vv, hv + vh]) * np.float32(np.sqrt(0.5))
    planes = np.empty((9, *channels.shape[1:]), np.float32)
    for plane, name in zip(planes, ELEMENTS, strict=True):
        (a, b), (c, d) = pauli[int(name[0]) - 1], pauli[int(name[1]) - 1]
        plane[...] = b * c - a * d if name.endswith("imag") else a * c + b * d
    return planes


def products_to_covariance(products: Floats) -> Floats:
    """Convert the products HHHH, HHHV, HHVV, HVHV, HVVV and VVVV to a C3 in place, and return it.

    If HHVH, VHVH, VHVV and HVVH follow them, the cross-polar channel is the mean of HV and VH.
    """
    if len(products) > 9:
        products[1:3] = (products[1:3] + products[9:11]) / 2
        products[5] = (products[5] + products[11] + 2 * products[14]) / 4
        products[6:8] = (products[6:8] + products[12:14]) / 2
    products[[1, 2, 6, 7]] *= np.float32(np.sqrt(2))
    products[5] *= 2
    return products[:9]


def scattering_to_covariance(channels: Floats) -> Floats:
    """Return the single-look C2 of two channels, or the power of one. Each is a real and an imaginary plane."""
    a, b = channels[:2]
    if len(channels) == 2:
        return np.stack([a * a + b * b])
    c, d = channels[2:]
    return np.stack([a * a + b * b, a * c + b * d, b * c - a * d, c * c + d * d])
