"""Products of (9, H, W) T3 planes, pixel by pixel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.eigen import h_a_alpha
from feedhorn.radar.scenes.polarimetry import DIAGONAL, ELEMENTS, OFF_DIAGONAL, span

Range = tuple[float, float] | None  # of a band's values; a power has none


@dataclass(frozen=True)
class Product:
    compute: Callable[[Floats], Floats]
    bands: dict[str, Range]


def pauli(t3: Floats) -> Floats:
    return t3[[5, 8, 0]].clip(0)


def null_angles(t3: Floats) -> Floats:
    """The turns about the line of sight, in degrees, that make the real and the imaginary part of T12 zero."""
    return np.asarray(np.arctan2(t3[1:3], t3[3:5]) * np.float32(-90 / np.pi))


def zhou(t3: Floats) -> Floats:
    """Zhou et al. (2016): the span in dB, the shares of T22 and T33, and three coherences."""
    total, amplitudes = span(t3), {index: np.sqrt(t3[index].clip(0)) for index in DIAGONAL}
    coherences = (
        np.hypot(t3[real], t3[real + 1]) / np.maximum(amplitudes[row] * amplitudes[column], 1e-6 * total)
        for real, row, column in OFF_DIAGONAL
    )
    return np.stack([10 * np.log10(total), *(band.clip(0, 1) for band in (t3[5] / total, t3[8] / total, *coherences))])


def freeman_durden(t3: Floats) -> Floats:
    """The powers of double bounce, volume and surface, which add up to the span (Freeman and Durden 1998)."""
    powers = np.empty((3, *t3.shape[1:]), np.float32)
    _three_components(t3.reshape(9, -1), powers.reshape(3, -1))
    return powers


@kernel
def _three_components(t3: Floats, powers: Floats) -> None:
    """In the Pauli basis, a cloud of dipoles is diag(2, 1, 1), and T12 goes to the stronger of the other two."""
    for i in range(t3.shape[1]):
        total = np.float64(t3[0, i]) + t3[5, i] + t3[8, i]
        volume = min(max(4.0 * t3[8, i], 0.0), total)
        rest = total - volume
        surface = t3[0, i] - volume / 2
        double = rest - surface
        if rest <= 2 * abs(t3[1, i]) and volume > 0:  # it leaves HH or VV no power
            volume, rest = total, 0.0
        shift = (np.float64(t3[1, i]) ** 2 + np.float64(t3[2, i]) ** 2) / max(surface, double, 1e-300)
        surface = min(max(surface + shift if surface >= double else surface - shift, 0.0), rest)
        powers[0, i], powers[1, i], powers[2, i] = rest - surface, volume, surface


UNIT = (0.0, 1.0)
PRODUCTS = {
    "span": Product(lambda t3: span(t3)[None], {"span": None}),
    "pauli": Product(pauli, dict.fromkeys(["pauli_red", "pauli_green", "pauli_blue"])),
    "h_a_alpha": Product(h_a_alpha, {"entropy": UNIT, "anisotropy": UNIT, "alpha": (0, 90)}),
    "null_angles": Product(null_angles, dict.fromkeys(["null_angle_real", "null_angle_imag"], (-90, 90))),
    "zhou": Product(
        zhou, {"span_db": (-40, 10)} | dict.fromkeys(["t22_share", "t33_share", "rho12", "rho13", "rho23"], UNIT)
    ),
    "freeman": Product(freeman_durden, dict.fromkeys(["freeman_double", "freeman_volume", "freeman_surface"])),
    "t3": Product(np.asarray, dict.fromkeys(f"T{element}" for element in ELEMENTS)),
}
RANGES = {band: limits for product in PRODUCTS.values() for band, limits in product.bands.items()}


def bands_of(names: Sequence[str]) -> list[str]:
    """A product stands for all its bands."""
    return [band for name in names for band in (PRODUCTS[name].bands if name in PRODUCTS else [name])]


def decompose(t3: Floats, bands: Sequence[str]) -> Floats:
    """With NaN at nodata."""
    t3, found = np.ascontiguousarray(t3), dict[str, Floats]()
    with np.errstate(divide="ignore", invalid="ignore"):  # at nodata
        for product in PRODUCTS.values():
            if not product.bands.keys().isdisjoint(bands):
                found.update(zip(product.bands, product.compute(t3), strict=True))
    planes = np.stack([found[band] for band in bands])
    if not (has_data := span(t3) > 0).all():
        planes[:, ~has_data] = np.nan
    return planes
