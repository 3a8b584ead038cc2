"""What a scene's planes hold: a quad-pol T3, a dual-pol C2 or intensities, for one period or several.

Planes are real, lie along the first axis, and are in linear power. A Hermitian matrix is held as its upper triangle,
row by row, with the real part of a term before its imaginary part. Nodata is zero in every plane.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel

CHANNELS = ("HH", "VV", "HV", "VH", "RH", "RV", "LH", "LV")  # in the order that a scene holds them
UNKNOWN_CHANNELS = ("C11", "C22")  # of a C2 whose files do not say which they are
CROSS_POLAR = {"HV": "VH", "VH": "HV"}  # HV and VH are equal for a monostatic radar

# Total powers outside this range are fill values, such as PolSARpro's 1e-30 and netCDF's 1e37.
MIN_SPAN, MAX_SPAN = 1e-25, 1e30

Kind = Literal["t3", "c2", "intensities"]


def elements(size: int) -> tuple[str, ...]:
    """Return the plane names of a Hermitian matrix of `size` rows: `11`, `12_real`, `12_imag` and so on."""
    names = []
    for row in range(1, size + 1):
        names.append(f"{row}{row}")
        for column in range(row + 1, size + 1):
            names += [f"{row}{column}_real", f"{row}{column}_imag"]
    return tuple(names)


@dataclass(frozen=True)
class Polarimetry:
    """The meaning of a scene's planes. A time series has all planes of its first period, then of its second, etc."""

    kind: Kind
    channels: tuple[str, ...]
    periods: int = 1

    def __post_init__(self) -> None:
        counts = {"t3": (3,), "c2": (2,), "intensities": (1, 2, 3, 4)}[self.kind]
        if len(self.channels) not in counts or self.periods < 1:
            raise ValueError(f"{self.kind} cannot have {len(self.channels)} channels and {self.periods} periods")

    def __str__(self) -> str:
        if self.kind == "t3":
            return "a quad-pol T3 or C3"
        if self.channels == UNKNOWN_CHANNELS:
            return "a dual-pol C2 of unknown channels"
        if self.kind == "c2":
            return f"a dual-pol C2 of {' and '.join(self.channels)}"
        return f"the {'dual-pol ' if len(self.channels) == 2 else ''}intensities {', '.join(self.channels)}"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of one period's planes."""
        if self.kind == "intensities":
            return self.channels
        return tuple(self.kind[0].upper() + element for element in elements(len(self.channels)))

    @property
    def planes(self) -> int:
        return len(self.names) * self.periods

    @property
    def one_period(self) -> Polarimetry:
        return replace(self, periods=1)

    @cached_property
    def diagonal(self) -> tuple[int, ...]:
        """The indexes of the planes that are powers."""
        return tuple(index for index, name in enumerate(self.names * self.periods) if "_" not in name)

    @cached_property
    def off_diagonal(self) -> tuple[tuple[int, int, int], ...]:
        """For each complex term, the plane indexes of its real part and of the powers in its row and its column."""
        terms = []
        for start in range(0, self.planes, len(self.names)):
            for index, name in enumerate(self.names):
                if name.endswith("_real"):
                    row, column = (self.names.index(name[0] + 2 * digit) for digit in name[1:3])
                    terms.append((start + index, start + row, start + column))
        return tuple(terms)

    def span(self, planes: Array) -> Array:
        """Return the total power, which is positive exactly where there is data."""
        first, *others = (planes[index] for index in self.diagonal)
        return np.asarray(sum(others, first))

    def matrices(self, planes: Array) -> Array:
        """Convert one period's planes to complex (..., n, n) matrices. Intensities give diagonal matrices."""
        if self.kind == "intensities":
            return np.asarray(np.moveaxis(planes, 0, -1)[..., None] * np.eye(len(planes), dtype=complex))
        return to_matrices(planes)

    def planes_of(self, matrices: Array) -> list[Array]:
        """Convert complex (..., n, n) matrices to one period's planes."""
        if self.kind == "intensities":
            return [matrices[..., index, index].real for index in range(len(self.channels))]
        return plane_views(matrices)


QUAD_POL = Polarimetry("t3", ("HH", "VV", "HV"))
ELEMENTS, DIAGONAL, OFF_DIAGONAL = elements(3), QUAD_POL.diagonal, QUAD_POL.off_diagonal
span = QUAD_POL.span


def plane_views(matrices: Array) -> list[Array]:
    """Return the planes of complex (..., n, n) matrices as views."""
    terms = ((matrices[..., int(name[0]) - 1, int(name[1]) - 1], name) for name in elements(matrices.shape[-1]))
    return [term.imag if name.endswith("imag") else term.real for term, name in terms]


def to_matrices(planes: Array) -> Array:
    """Convert n x n planes to complex (..., n, n) Hermitian matrices."""
    size = isqrt(len(planes))
    upper = np.zeros((*planes.shape[1:], size, size), np.complex128)
    for view, plane in zip(plane_views(upper), planes, strict=True):
        view[...] = plane
    matrices: Array = upper + np.triu(upper, 1).conj().swapaxes(-1, -2)
    return matrices


def has_data(planes: Array) -> Array:
    found: Array = planes[0] != 0
    return found if found.all() else np.asarray((planes != 0).any(axis=0))


def zero_nodata(planes: Floats, polarimetry: Polarimetry = QUAD_POL) -> None:
    """Zero each pixel of (planes, pixels) that is not finite, has no power, or is a matrix of one fill value."""
    _zero_nodata(planes, np.array(polarimetry.diagonal), polarimetry.kind == "intensities")


@kernel
def _zero_nodata(planes: Floats, diagonal: Array, may_be_equal: bool) -> None:
    for start in range(0, planes.shape[1], 2048):  # a stretch that stays in the cache for all planes
        first = planes[0, start : start + 2048]
        finite, varied = np.ones(len(first), np.bool_), np.full(len(first), may_be_equal)
        power = np.zeros(len(first), np.float32)
        for index in range(len(planes)):
            values = planes[index, start : start + 2048]
            for i in range(len(first)):
                finite[i] &= np.abs(values[i]) < np.float32(MAX_SPAN)
                varied[i] |= values[i] != first[i]
        for index in diagonal:
            power += planes[index, start : start + 2048]
        for pixel in np.flatnonzero(~(finite & varied & (power > np.float32(MIN_SPAN)))):
            planes[:, start + pixel] = 0
