"""Names of a scene's layers, such as `T12_real`, `q_HV` or `HHVV`, and which sets of them make a quad-pol matrix."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from feedhorn.core.arrays import Array, Floats
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import ELEMENTS, products_to_covariance, scattering_to_coherency
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Band, Matrix, Scene

PART = r"(?:[ _.-]?(?:(?P<real>real|re)|(?P<imag>imag|im)))?(?![a-z\d])"
# Each as a word of a longer name, such as `scene_C12_real` or `L090HHHV_CX`.
ELEMENT = re.compile(rf"(?<![a-z\d])(?P<term>[TCS][1-6][1-6]){PART}", re.I)
POLARISATION = re.compile(rf"(?<![a-z])(?:(?P<iq>[iq])_|S)?(?P<term>(?:[HV]{{2}}){{1,2}}){PART}", re.I)
CHANNELS = {"S11": "HH", "S12": "HV", "S21": "VH", "S22": "VV"}
DUAL_POL = "This is dual-pol or compact-pol data (a 2x2 matrix). Send quad-pol data."


@dataclass(frozen=True)
class Basis:
    """A set of terms that holds a whole matrix. `combine` takes their real planes to the nine of `matrix`."""

    terms: tuple[str, ...]
    matrix: Matrix
    combine: Callable[[Floats], Floats] | None = None

    @property
    def planes(self) -> list[str]:
        return [term + part for term in self.terms for part in (("",) if _is_power(term) else ("_real", "_imag"))]

    def missing(self, names: Collection[str]) -> list[str]:
        return [plane for plane in self.planes if plane not in names and plane.partition("_")[0] not in names]


PRODUCTS = ("HHHH", "HHHV", "HHVV", "HVHV", "HVVV", "VVVV")
BASES = (  # in the order of preference
    Basis(("T11", "T12", "T13", "T22", "T23", "T33"), "t3"),
    Basis(("C11", "C12", "C13", "C22", "C23", "C33"), "c3"),
    Basis((*PRODUCTS, "HHVH", "VHVH", "VHVV", "HVVH"), "c3", products_to_covariance),
    Basis(PRODUCTS, "c3", products_to_covariance),
    *(Basis(("HH", hv, vh, "VV"), "t3", scattering_to_coherency) for hv, vh in (("HV", "VH"), ["HV"] * 2, ["VH"] * 2)),
)


@dataclass(frozen=True)
class Selection:
    """For each plane of a basis, the index of the layer that holds it, and which part of that layer it is."""

    basis: Basis
    sources: Sequence[tuple[int, Literal["real", "imag"] | None]]

    @property
    def indexes(self) -> list[int]:
        return sorted({index for index, _ in self.sources})

    def scene(self, layers: Sequence[Band], georeference: Georeference, mask: Array | None = None) -> Scene:
        """`layers` are those of `indexes`."""
        by_index: Mapping[int, Band] = dict(zip(self.indexes, layers, strict=True))
        bands: list[Band] = []
        for plane, (index, part) in zip(self.basis.planes, self.sources, strict=True):
            band = by_index[index]
            if part and band.values.dtype.kind != "c":
                raise BadInput(
                    f"{plane.partition('_')[0]} has real values, as an intensity has, and so no phase. "
                    "Send the complex values, or a T3 or C3."
                )
            if bands and band.values.shape != layers[0].values.shape:
                raise BadInput(f"The bands differ in size: {plane} has {band.values.shape}. Send those of one scene.")
            bands.append(replace(band, values=band.values.imag if part == "imag" else band.values.real))
        return Scene(bands, self.basis.matrix, georeference, mask, self.basis.combine)


def layer_name(text: str, whole: bool = False) -> str | None:
    """The usual spelling of the layer that `text` names, such as `T12_real` for `t12_re` and `HV_imag` for `q_HV`."""
    for pattern in (ELEMENT, POLARISATION):
        matches = [pattern.fullmatch(text)] if whole else list(pattern.finditer(text))
        if matches and (match := matches[-1]):  # a scene's name may come first
            term, iq = match["term"].upper(), (match.groupdict().get("iq") or "").lower()
            part = "_real" if match["real"] or iq == "i" else "_imag" if match["imag"] or iq == "q" else ""
            return CHANNELS.get(term, term) + part
    return None


def element_names(matrix: Matrix) -> list[str]:
    return [matrix[0].upper() + element for element in ELEMENTS]


def select(names: Sequence[str | None], wanted: Matrix | None) -> Selection:
    """Of layers with these names. `wanted` chooses where there are both a T3 and a C3."""
    basis = _basis_of({name for name in names if name}, wanted)
    sources: list[tuple[int, Literal["real", "imag"] | None]] = []
    for plane in basis.planes:
        name = plane if plane in names else plane.partition("_")[0]
        if names.count(name) > 1:
            raise BadInput(f"{name} is there twice. Send one scene, with each element of its matrix once.")
        sources.append((names.index(name), None if name == plane else "real" if plane.endswith("real") else "imag"))
    return Selection(basis, sources)


def _basis_of(names: set[str], wanted: Matrix | None) -> Basis:
    if larger := sorted(name for name in names if name[0] in "TC" and name[2] > "3"):
        raise BadInput(f"{larger[-1]} belongs to a matrix larger than 3x3. Convert the scene to T3 or C3.")
    complete = [basis for basis in BASES if not basis.missing(names)]
    if complete[:2] == list(BASES[:2]):
        if wanted is None:
            raise BadInput("The input holds both a T3 and a C3. Send one, or choose with matrix=t3 or matrix=c3.")
        return BASES[wanted == "c3"]
    if complete:
        return complete[0]
    terms = {name.partition("_")[0] for name in names}
    channels = {term[at : at + 2] for term in terms if term[0] in "HV" for at in range(0, len(term), 2)}
    indexes = {term[1:] for term in terms if term[0] in "TC"}
    if len(channels) == 2 or {"11", "22"} <= indexes <= {"11", "12", "22"}:
        raise BadInput(DUAL_POL)
    if channels and all(map(_is_power, terms)):
        raise BadInput(
            f"The input holds only the powers {', '.join(sorted(terms))}, and a quad-pol matrix needs the terms "
            "between the channels too. Send a product with full covariance, or a single-look one."
        )
    nearest = min(BASES, key=lambda basis: len(basis.missing(names)) / len(basis.planes))
    absent = (
        plane if plane.partition("_")[0] in terms else plane.partition("_")[0] for plane in nearest.missing(names)
    )
    missing = nearest.missing(names) if nearest.combine is None else dict.fromkeys(absent)
    raise BadInput(f"Missing band: {', '.join(missing)}. Send all the elements of the matrix.")


def _is_power(term: str) -> bool:
    return term[1] == term[2] if term[0] in "TC" else term[:2] == term[2:]
