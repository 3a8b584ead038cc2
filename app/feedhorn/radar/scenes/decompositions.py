"""The products that can be made of each kind of scene, and their bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes import quad_pol
from feedhorn.radar.scenes.eigen import dual_pol_h_alpha, h_a_alpha
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR, QUAD_POL, UNKNOWN_CHANNELS, Polarimetry, has_data

# How a picture shows a band: linearly between two values, or in decibels over a range that is its own or shared.
Stretch = tuple[float, float] | Literal["own", "shared"]

EIGEN_BANDS = ("entropy", "anisotropy", "alpha")
ZHOU_BANDS = ("span_db", "t22_share", "t33_share", "rho12", "rho13", "rho23")
NULL_ANGLES = ("null_angle_real", "null_angle_imag")
COLOURS = ("false_colour_red", "false_colour_green", "false_colour_blue")
STRETCHES: dict[str, Stretch] = {
    **dict.fromkeys((*EIGEN_BANDS, *ZHOU_BANDS), (0, 1)),
    **dict.fromkeys(NULL_ANGLES, (-90, 90)),
    **dict.fromkeys((*COLOURS, "ratio"), "own"),
    "alpha": (0, 90),
    "span_db": (-40, 10),
    "rvi": (0, 1.5),
}
MAX_RATIO = 1e4


@dataclass(frozen=True)
class Product:
    compute: Callable[[Floats], Floats]
    bands: tuple[str, ...]


MATRIX_PRODUCTS = {
    "t3": {
        "pauli": Product(quad_pol.pauli, ("pauli_red", "pauli_green", "pauli_blue")),
        "h_a_alpha": Product(h_a_alpha, EIGEN_BANDS),
        "null_angles": Product(quad_pol.null_angles, NULL_ANGLES),
        "zhou": Product(quad_pol.zhou, ZHOU_BANDS),
        "freeman": Product(quad_pol.freeman_durden, ("freeman_double", "freeman_volume", "freeman_surface")),
        "t3": Product(np.asarray, QUAD_POL.names),
    },
    "c2": {
        "h_a_alpha": Product(dual_pol_h_alpha, EIGEN_BANDS),
        "c2": Product(np.asarray, Polarimetry("c2", UNKNOWN_CHANNELS).names),
    },
}


def ratio_channel(polarimetry: Polarimetry) -> int:
    """Return the index of the channel that the ratio divides by: a cross-polar one, or failing that the last."""
    cross_polar = (index for index, channel in enumerate(polarimetry.channels) if index and channel in CROSS_POLAR)
    return next(cross_polar, len(polarimetry.channels) - 1)


@cache
def products_of(polarimetry: Polarimetry) -> dict[str, Product]:
    """Return the products that can be made of one date's planes, by name."""
    channels, second = polarimetry.channels, ratio_channel(polarimetry)

    def powers(planes: Floats) -> Floats:
        if polarimetry.kind == "t3":
            return quad_pol.channel_powers(planes)
        return planes[list(polarimetry.diagonal)].clip(0)

    def false_colour(planes: Floats) -> Floats:
        red, green = powers(planes)[[0, second]]
        return np.stack([red, green, red / np.maximum(green, red / MAX_RATIO + 1e-37)])

    def vegetation_index(planes: Floats) -> Floats:
        """Kim and van Zyl's 8 HV / (HH + VV + 2 HV), which with one co-polar channel is 4 VH / (VV + VH)."""
        found = powers(planes)
        co_polar, cross = found[:second].mean(axis=0), found[second:].mean(axis=0)
        return np.asarray(4 * cross / (co_polar + cross))[None]

    products = {
        "span": Product(lambda planes: polarimetry.span(planes)[None], ("span",)),
        "channels": Product(powers, channels),
    }
    if second:
        products["ratio"] = Product(lambda planes: false_colour(planes)[2:], ("ratio",))
        products["false_colour"] = Product(false_colour, COLOURS)
    if channels[second] in CROSS_POLAR and channels[0] not in CROSS_POLAR:
        products["rvi"] = Product(vegetation_index, ("rvi",))
    return products | MATRIX_PRODUCTS.get(polarimetry.kind, {})


def stretch_of(band: str) -> Stretch:
    """Return how a picture shows a band. The name may end in a date, as it does in a stack."""
    return STRETCHES.get(band.rstrip("0123456789").removesuffix("_"), STRETCHES.get(band, "shared"))


def bands_of(names: Sequence[str], polarimetry: Polarimetry = QUAD_POL) -> list[str]:
    """Expand each product's name into the names of its bands. A band's name is kept."""
    products = products_of(polarimetry)
    return [band for name in names for band in (products[name].bands if name in products else [name])]


def decompose(planes: Floats, bands: Sequence[str], polarimetry: Polarimetry = QUAD_POL) -> Floats:
    """Compute the named bands, with NaN at nodata."""
    planes, found = np.ascontiguousarray(planes), dict[str, Floats]()
    with np.errstate(divide="ignore", invalid="ignore"):  # at nodata
        for product in products_of(polarimetry).values():
            if not set(product.bands).isdisjoint(bands):
                found.update(zip(product.bands, product.compute(planes), strict=True))
    values = np.stack([found[band] for band in bands])
    if not (is_data := has_data(planes)).all():
        values[:, ~is_data] = np.nan
    return values
