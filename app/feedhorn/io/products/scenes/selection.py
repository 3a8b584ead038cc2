"""Which of a product's layers make a scene: a quad-pol matrix, a dual-pol matrix or intensities."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from feedhorn.core.arrays import Floats
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.bases import products_to_covariance, scattering_to_coherency, scattering_to_covariance
from feedhorn.radar.scenes.polarimetry import CHANNELS, QUAD_POL, UNKNOWN_CHANNELS, Polarimetry
from feedhorn.scenes.stored import Matrix

Part = Literal["real", "imag", "-imag"]

BOTH_MATRICES = "The input holds both a T3 and a C3. Send one, or choose with matrix=t3 or matrix=c3."


@dataclass(frozen=True)
class Basis:
    """A set of terms that holds a whole scene. `combine` converts their real planes to those of `polarimetry`.

    A term is a matrix element such as `T12`, a complex channel such as `HH`, or the product of one channel with
    another's conjugate such as `HHVV`. An intensity is a product too: `VVVV`.
    """

    terms: tuple[str, ...]
    polarimetry: Polarimetry
    matrix: Matrix | None
    combine: Callable[[Floats], Floats] | None = None

    @property
    def planes(self) -> list[str]:
        return [term + part for term in self.terms for part in (("",) if is_power(term) else ("_real", "_imag"))]

    def missing(self, names: Collection[str]) -> list[str]:
        return [plane for plane in self.planes if not source_of(plane, names)]


PRODUCTS = ("HHHH", "HHHV", "HHVV", "HVHV", "HVVV", "VVVV")
T3 = Basis(("T11", "T12", "T13", "T22", "T23", "T33"), QUAD_POL, "t3")
C3 = Basis(("C11", "C12", "C13", "C22", "C23", "C33"), QUAD_POL, "c3")
C2 = Basis(("C11", "C12", "C22"), Polarimetry("c2", UNKNOWN_CHANNELS), "c2")
QUAD_POL_BASES = (  # in the order of preference
    T3,
    C3,
    Basis((*PRODUCTS, "HHVH", "VHVH", "VHVV", "HVVH"), QUAD_POL, "c3", products_to_covariance),
    Basis(PRODUCTS, QUAD_POL, "c3", products_to_covariance),
    *(
        Basis(("HH", hv, vh, "VV"), QUAD_POL, "t3", scattering_to_coherency)
        for hv, vh in (("HV", "VH"), ("HV", "HV"), ("VH", "VH"))
    ),
)


def basis_of(names: Collection[str], wanted: Matrix | None) -> Basis:
    """Return the richest basis that layers with these names hold. `wanted` chooses between a T3 and a C3."""
    terms = {name.partition("_")[0] for name in names}
    elements = {term for term in terms if term[1].isdigit()}
    if larger := sorted(term for term in elements if term[0] in "TC" and term[2] > "3"):
        raise BadInput(f"{larger[-1]} belongs to a matrix larger than 3x3. Convert the scene to T3 or C3.")
    complete = [basis for basis in QUAD_POL_BASES if not basis.missing(names)]
    if complete[:2] == [T3, C3]:
        if wanted not in ("t3", "c3"):
            raise BadInput(BOTH_MATRICES)
        return C3 if wanted == "c3" else T3
    if complete:
        return complete[0]
    candidates = _smaller_bases(terms - elements) or ([C2] if elements <= set(C2.terms) else QUAD_POL_BASES)
    nearest = min(candidates, key=lambda basis: len(basis.missing(names)) / len(basis.planes))
    if missing := nearest.missing(names):
        if nearest.combine:  # a complex term that is wholly absent is named once
            missing = [plane if plane.partition("_")[0] in terms else plane.partition("_")[0] for plane in missing]
        raise BadInput(f"Missing band: {', '.join(dict.fromkeys(missing))}. Send all the elements of the matrix.")
    return nearest


def source_of(plane: str, names: Collection[str]) -> tuple[str, Part] | None:
    """Return the layer that holds a plane, and which part of it. ISCE3 may store `HHVV` as its conjugate `VVHH`."""
    term, _, part = plane.partition("_")
    if plane in names:
        return plane, "real"
    if term in names:
        return term, "imag" if part == "imag" else "real"
    if len(term) == 4 and (conjugate := term[2:] + term[:2]) in names:
        return conjugate, "-imag" if part == "imag" else "real"
    return None


def form_of(names: Iterable[str]) -> str | None:
    """Return the form of these layers as PolSARpro would name their folder, such as "t3" or "s2"."""
    terms = {name.partition("_")[0] for name in names}
    for letter in "TC":
        if sizes := [term[2] for term in terms if term[0] == letter]:
            return letter.lower() + max(sizes)
    return "s2" if all(len(term) == 2 for term in terms) else None


def is_power(term: str) -> bool:
    return term[1] == term[2] if term[1].isdigit() else term[:2] == term[2:]


def _smaller_bases(terms: set[str]) -> Sequence[Basis]:
    """Return the bases that these channels or products of channels could form, if not a whole quad-pol matrix."""
    if not terms:
        return []
    correlated = _channels(term for term in terms if not is_power(term))
    if not correlated:
        channels = _channels(terms)
        return [Basis(tuple(2 * channel for channel in channels), Polarimetry("intensities", channels), None)]
    if len(correlated) > 2 or len(_channels(terms)) > 2:
        return QUAD_POL_BASES
    if len(correlated) == 1:
        return [Basis(correlated, Polarimetry("intensities", correlated), None, scattering_to_covariance)]
    (first, second), polarimetry = correlated, Polarimetry("c2", correlated)
    return [
        Basis((2 * first, first + second, 2 * second), polarimetry, "c2"),
        Basis(correlated, polarimetry, "c2", scattering_to_covariance),
    ]


def _channels(terms: Iterable[str]) -> tuple[str, ...]:
    found = {channel for term in terms for channel in (term[:2], term[2:])}
    return tuple(channel for channel in CHANNELS if channel in found)
