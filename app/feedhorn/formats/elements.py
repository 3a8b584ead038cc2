"""Names of matrix elements, such as `T12_real`, and which sets of them make a quad-pol matrix."""

import re
from collections.abc import Collection
from typing import Literal

from feedhorn.errors import BadInput
from feedhorn.radar.polarimetry import ELEMENTS

Matrix = Literal["t3", "c3"]

# An element as a word of a longer name, such as `scene_C12_real.bin`.
ELEMENT_NAME = re.compile(r"(?<![a-z\d])([TCS][1-6][1-6])(?:[ _.-]?(?:(real|re)|(imag|im)))?(?![a-z\d])", re.I)
DUAL_POL = "This is dual-pol or compact-pol data (a 2x2 matrix). Send a quad-pol T3 or C3."


def element_name(match: re.Match[str] | None) -> str | None:
    """The usual spelling of a match of `ELEMENT_NAME`, such as `T12_real` for `t12_re`."""
    return match[1].upper() + ("_real" if match[2] else "_imag" if match[3] else "") if match else None


def element_names(matrix: Matrix) -> list[str]:
    return [matrix[0].upper() + element for element in ELEMENTS]


def matrix_of(names: Collection[str], wanted: Matrix | None) -> Matrix:
    """The matrix that these elements make up. `wanted` chooses where there are both."""
    matrices: list[Matrix] = ["t3", "c3"]
    if larger := sorted(name for name in names if name[2] > "3"):
        raise BadInput(f"{larger[-1]} belongs to a matrix larger than 3x3. Convert the scene to T3 or C3.")
    complete = [matrix for matrix in matrices if set(element_names(matrix)) <= set(names)]
    if len(complete) == 1:
        return complete[0]
    if complete:
        if wanted is None:
            raise BadInput("The input holds both a T3 and a C3. Send one, or choose with matrix=t3 or matrix=c3.")
        return wanted
    if all(name.startswith("S") for name in names):
        raise BadInput("This is a scattering matrix (S2). Convert it to T3 or C3.")
    if all("3" not in name for name in names) and {"11", "22"} <= {name[1:] for name in names}:
        raise BadInput(DUAL_POL)
    missing = min(([name for name in element_names(matrix) if name not in names] for matrix in matrices), key=len)
    raise BadInput(f"Missing band: {', '.join(missing)}. Send all nine elements of the matrix.")
