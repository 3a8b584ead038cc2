"""What the variables beside an echo say of its radar."""

from collections.abc import Mapping

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.radar.echoes.echo import Echo

# Names in lower case, without underscores and without a last "hz".
SCALARS = {
    "prf": ("prf", "pulserate"),
    "carrier": ("carrier", "fc", "carrierfrequency", "centerfrequency", "centrefrequency"),
    "bandwidth": ("bandwidth", "bw"),
}
FREQUENCIES = ("frequencies", "frequency", "freqs", "freq", "f")
TIMES = ("times", "time", "slowtime", "t")
SPELLINGS = frozenset(FREQUENCIES + TIMES).union(*SCALARS.values())
HERTZ = {"prf": (1.0, 1e7), "carrier": (1e6, 1e13), "bandwidth": (1e5, 1e12)}  # the values that make sense
UNEVENNESS = 0.05  # of a step


def stated_parameters(
    arrays: Mapping[str, Array], echo: Echo, given: Mapping[str, float], file_name: str
) -> tuple[dict[str, float], bool]:
    """The fields of `Radar` that are given or in the file, and whether the frequencies descend."""
    claims = [
        (field, name, _scalar(arrays[name], name, file_name))
        for field, names in SCALARS.items()
        for name in names
        if name in arrays and field not in given
    ]
    descending = False
    if echo.wideband is not None and (name := _axis(arrays, FREQUENCIES, echo.wideband.shape[1], file_name)):
        first, last = _ends(arrays[name], name, file_name)
        descending = last < first
        claims.append(("bandwidth", name, abs(last - first)))
        if min(first, last) > 0:  # else they are offsets from the carrier
            claims.append(("carrier", name, (first + last) / 2))
    if "prf" not in given and echo.pulses > 1 and (name := _axis(arrays, TIMES, echo.pulses, file_name)):
        first, last = _ends(arrays[name], name, file_name)
        claims.append(("prf", name, (echo.pulses - 1) / (last - first)))
    return {**_agreed([claim for claim in claims if claim[0] not in given], file_name), **given}, descending


def _agreed(claims: list[tuple[str, str, float]], file_name: str) -> dict[str, float]:
    """Of claims that nearly agree, the last holds: an axis is more exact than a nominal value."""
    stated: dict[str, float] = {}
    for field, name, value in claims:
        lowest, highest = HERTZ[field]
        fact = f"By '{name}' in {file_name}, the {field} is {value:g} Hz"
        if not lowest <= value <= highest:
            raise BadInput(f"{fact}, which no radar has. Save it in hertz and seconds, or give {field} as an option.")
        if abs(stated.get(field, value) / value - 1) > 0.03:
            raise BadInput(f"{fact}, and by another variable {stated[field]:g} Hz. Give {field} as an option.")
        stated[field] = value
    return stated


def _scalar(array: Array, name: str, file_name: str) -> float:
    if array.size != 1 or array.dtype.kind == "c":
        raise BadInput(f"'{name}' in {file_name} must be one real number, in hertz.")
    return float(array.item())


def _axis(arrays: Mapping[str, Array], names: tuple[str, ...], length: int, file_name: str) -> str | None:
    """Only the first name is sure to mean the axis: the others count where they have its length."""
    if names[0] in arrays and arrays[names[0]].size != length:
        raise BadInput(
            f"{file_name} lists {arrays[names[0]].size} {names[0]}, and its echo has {length}. "
            "The wideband echo must be pulse by frequency."
        )
    return next((name for name in names if name in arrays and arrays[name].size == length), None)


def _ends(array: Array, name: str, file_name: str) -> tuple[float, float]:
    values = array.real.astype(np.float64).ravel()
    step = (values[-1] - values[0]) / (len(values) - 1) if np.isfinite(values).all() else 0
    if not step or np.abs(np.diff(values) - step).max() > UNEVENNESS * abs(step):
        raise BadInput(f"'{name}' in {file_name} is not in even steps. Resample the echo to even steps.")
    return float(values[0]), float(values[-1])
