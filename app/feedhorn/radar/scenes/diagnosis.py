"""Tells from a sample of pixels whether planes can be a polarimetric matrix, and if not, why.

Measured matrices are not all positive semidefinite, so each test judges a share of the sample.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.polarimetry import DIAGONAL, MAX_SPAN, MIN_SPAN, OFF_DIAGONAL, Polarimetry, elements

ENOUGH = 64  # with fewer pixels than this, an empty plane is not taken as missing
FILL_VALUES = (0, -99, -999, -9999, -32767, -32768)
ALPHABETICAL = [0, 2, 1, 4, 3, 5, 7, 6, 8]  # a sorted file listing puts each imaginary part first


def is_informative(pixels: Floats, polarimetry: Polarimetry) -> Array:
    """Return a mask of the (planes, ...) stored pixels that are not fill. A matrix is fill if its powers are equal."""
    powers = pixels[list(polarimetry.diagonal)]
    if polarimetry.kind == "intensities":
        fills = np.array(FILL_VALUES, powers.dtype)  # widening a signalling NaN would warn
        is_fill = np.isin(powers, fills) | ~(np.abs(powers) < np.finfo(np.float32).max / 2)
        return np.asarray(~is_fill.all(axis=0))
    return np.asarray((powers != powers[0]).any(axis=0) & np.isfinite(powers).any(axis=0))


def diagnose(pixels: Floats, polarimetry: Polarimetry, letter: str) -> str | None:
    """Return a message on what is wrong with (planes, pixels) values, or None. `letter` is the matrix's: T or C."""
    with np.errstate(invalid="ignore"):  # swapped bytes make signalling NaNs
        values = pixels.astype(np.float64)
    is_matrix = polarimetry.kind != "intensities"
    names = [letter + name for name in elements(len(polarimetry.channels))] if is_matrix else list(polarimetry.names)
    if problem := _absent_planes(values, names, polarimetry):
        return problem
    values = values[:, np.isfinite(values).all(axis=0)]
    if (problem := _swapped_bytes(values, names)) or not is_matrix:
        return problem
    correlations = _impossible_correlations if polarimetry.kind == "t3" else _impossible_correlation
    return _negative_powers(values, names, polarimetry.diagonal) or correlations(values, names)


def is_covariance(second: Array, third: Array) -> bool:
    """Return whether 7 x 7 means of the second and third diagonal terms clearly belong to a C3, and not a T3.

    A C3's second term is the weak cross-polar power. In four measured scenes it lay below the third in 95 to 100% of
    the pixels, and a T3's in 3 to 23%. A scene of a few textbook matrices is never judged a C3.
    """
    return len(np.unique(second)) >= ENOUGH // 2 and bool(np.mean(second < third) >= 0.85)


def _absent_planes(values: Array, names: list[str], polarimetry: Polarimetry) -> str | None:
    if values.shape[1] < ENOUGH:
        return None
    if empty := [name for name, plane in zip(names, values, strict=True) if not np.isfinite(plane).any()]:
        return f"Nodata fills {', '.join(empty)} where the other bands have data. Export the scene again."
    zero = ", ".join(names[index] for index in polarimetry.diagonal if not values[index].any())
    if zero and polarimetry.kind != "t3":
        return f"Zeros fill {zero} where the other bands have data. Export it again, or leave it out."
    if zero and not _is_ideal(values):
        return f"Zeros fill {zero}: the band is blank, or this is dual-pol data padded to 3x3. Send its C2 alone."
    return None


def _is_ideal(values: Array) -> bool:
    """Return whether these are textbook matrices without speckle, in which a power may truly be zero."""
    pairs = [pair for pair in OFF_DIAGONAL if values[pair[1]].any() and values[pair[2]].any()]
    with np.errstate(divide="ignore", invalid="ignore"):
        if not pairs:
            return len(np.unique(values[list(DIAGONAL)])) < ENOUGH // 2
        real, row, column = pairs[0]
        coherence = (values[real] ** 2 + values[real + 1] ** 2) / (values[row] * values[column])
    return len(np.unique(coherence.round(3))) < ENOUGH // 2


def _swapped_bytes(values: Array, names: list[str]) -> str | None:
    """Detect swapped bytes, which move mantissa bits into the exponent and scatter values over float32's range."""
    size = np.abs(values)
    absurd = ((size > 0) & (size < MIN_SPAN)) | (size > MAX_SPAN * 1e-10)
    if swapped := [name for name, plane in zip(names, absurd, strict=True) if plane.sum() > 0.15 * plane.size]:
        return (
            f"The values of {', '.join(swapped)} lie at the extremes of float32, as they do with swapped bytes. "
            "Correct the byte order or data type (`byte order = 1` in an ENVI header declares big-endian)."
        )
    return None


def _negative_powers(values: Array, names: list[str], diagonal: tuple[int, ...]) -> str | None:
    powers = values[list(diagonal)]
    negative = (powers < -0.01 * np.abs(powers).sum(axis=0)).sum(axis=1) / max(values.shape[1], 1)
    if negative.max() <= 0.3:
        return None
    worst = f"{names[diagonal[negative.argmax()]]} is a power, but {negative.max():.0%} of it is negative"
    # Off-diagonal terms are never larger than the powers; dB values are far from zero where powers are small.
    decibels = (powers < -3).mean(axis=1).max() > 0.3 and np.abs(powers).max() < 400
    if decibels:
        return f"{worst}, as with dB values. Send linear power, in the band order {', '.join(names)}."
    return f"{worst}: the band order is wrong, or values are in dB. Send linear power as {', '.join(names)}."


def _impossible_correlation(c2: Array, names: list[str]) -> str | None:
    impossible = np.count_nonzero(c2[1] ** 2 + c2[2] ** 2 > 1.1 * c2[0] * c2[3])
    if impossible <= 0.1 * c2.shape[1] + 2 * np.sqrt(c2.shape[1]):
        return None
    return f"C12 is larger than the powers allow, so the band order is wrong. Send linear power as {', '.join(names)}."


def _impossible_correlations(values: Array, names: list[str]) -> str | None:
    count = values.shape[1]
    allowed = 0.1 * count + 2 * np.sqrt(count)
    slight = _count_impossible(values, tolerance=0.001)
    if slight > allowed:
        order = min(_likely_mixups(), key=lambda order: _count_impossible(values[order], tolerance=0.001))
        if _count_impossible(values[order], tolerance=0.001) < slight / 4 and count >= 16 * ENOUGH:
            return (
                f"The band order is wrong: {slight / count:.0%} of the pixels are not valid matrices, and they fit "
                f"the order {', '.join(names[index] for index in order)}. Send {', '.join(names)}, or name the bands."
            )
    if _count_impossible(values, tolerance=0.02) > allowed or _count_impossible(values, tolerance=0.5) > count / 2:
        return (
            "The off-diagonal terms are larger than the powers allow: the band order is wrong, some values are in dB "
            f"or amplitude, or this is not polarimetric data. Send linear power as {', '.join(names)}."
        )
    return None


def _likely_mixups() -> Iterator[list[int]]:
    """Yield likely wrong band orders, each its own inverse: the alphabetical one, and each swap of two planes."""
    yield ALPHABETICAL
    for first, second in combinations(range(9), 2):
        yield [{first: second, second: first}.get(index, index) for index in range(9)]


def _count_impossible(values: Array, tolerance: float) -> int:
    """Count the matrices with an eigenvalue below `-tolerance` times their span, by Sylvester's criterion."""
    powers = values[list(DIAGONAL)]
    a, b, c = powers + tolerance * np.abs(powers).sum(axis=0)
    ab, ac, bc = values[[1, 3, 6]] + 1j * values[[2, 4, 7]]
    minor = a * b - np.abs(ab) ** 2
    determinant = c * minor - a * np.abs(bc) ** 2 - b * np.abs(ac) ** 2 + 2 * (ab * bc * ac.conj()).real
    return int(np.count_nonzero((a < 0) | (minor < 0) | (determinant < 0)))
