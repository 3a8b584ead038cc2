"""3x3 Hermitian matrices held as nine real planes, first axis, in the order of `ELEMENTS`."""

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel

ELEMENTS = ("11", "12_real", "12_imag", "13_real", "13_imag", "22", "23_real", "23_imag", "33")
DIAGONAL = (0, 5, 8)
# Each off-diagonal term: the plane of its real part, then the planes of its row's and its column's diagonal terms.
OFF_DIAGONAL = ((1, 0, 5), (3, 0, 8), (6, 5, 8))

# Total powers outside this range are fill values, such as PolSARpro's 1e-30 and netCDF's 1e37.
MIN_SPAN, MAX_SPAN = 1e-25, 1e30


def plane_views(matrices: Array) -> list[Array]:
    """The nine planes of complex (..., 3, 3) matrices, without a copy."""
    terms = ((matrices[..., int(name[0]) - 1, int(name[1]) - 1], name) for name in ELEMENTS)
    return [term.imag if name.endswith("imag") else term.real for term, name in terms]


def to_matrices(planes: Array) -> Array:
    """Complex (..., 3, 3) matrices from nine planes."""
    upper = np.zeros((*planes.shape[1:], 3, 3), np.complex128)
    for view, plane in zip(plane_views(upper), planes, strict=True):
        view[...] = plane
    matrices: Array = upper + np.triu(upper, 1).conj().swapaxes(-1, -2)
    return matrices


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
    """The single-look T3 of HH, HV, VH and VV, each as a real and an imaginary plane."""
    hh, hv, vh, vv = channels.reshape(4, 2, *channels.shape[1:])
    pauli = np.stack([hh + vv, hh - vv, hv + vh]) * np.float32(np.sqrt(0.5))
    planes = np.empty((9, *channels.shape[1:]), np.float32)
    for plane, name in zip(planes, ELEMENTS, strict=True):
        (a, b), (c, d) = pauli[int(name[0]) - 1], pauli[int(name[1]) - 1]
        plane[...] = b * c - a * d if name.endswith("imag") else a * c + b * d
    return planes


def products_to_covariance(products: Floats) -> Floats:
    """The C3 of the plain products HHHH, HHHV, HHVV, HVHV, HVVV and VVVV, which are changed in place.

    Where HHVH, VHVH, VHVV and HVVH follow them, the cross-polar channel is the mean of HV and VH.
    """
    if len(products) > 9:
        products[1:3] = (products[1:3] + products[9:11]) / 2
        products[5] = (products[5] + products[11] + 2 * products[14]) / 4
        products[6:8] = (products[6:8] + products[12:14]) / 2
    products[[1, 2, 6, 7]] *= np.float32(np.sqrt(2))
    products[5] *= 2
    return products[:9]


@kernel
def zero_nodata(planes: Floats) -> None:
    """Zero, in place, each of (9, pixels) matrices that is non-finite, has no power or is one value nine times."""
    nodata = np.empty(planes.shape[1], np.bool_)
    for i in range(planes.shape[1]):
        finite, varied = True, False
        for element in range(9):
            finite &= np.abs(planes[element, i]) < np.float32(MAX_SPAN)
            varied |= planes[element, i] != planes[0, i]
        nodata[i] = not (finite & varied & (planes[0, i] + planes[5, i] + planes[8, i] > np.float32(MIN_SPAN)))
    for pixel in np.flatnonzero(nodata):
        for element in range(9):
            planes[element, pixel] = 0


def span(planes: Array) -> Array:
    """Total power. After `zero_nodata` it is positive exactly where there is data."""
    total: Array = planes[0] + planes[5] + planes[8]
    return total
