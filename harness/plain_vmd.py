"""The 2-D variational mode decomposition of libvmd, as an oracle and a timing peer."""

from unittest import mock

import numpy as np
from libvmd.vmd import vmd2

from feedhorn.core.arrays import Array, Floats


def libvmd(image: Floats, modes: int, alpha: float, sweeps: int, tau: float, hold_first: bool) -> tuple[Array, Array]:
    """Run libvmd with the same arguments and results as Feedhorn's `decompose`."""
    with mock.patch.dict(np.sctypeDict, complex_=np.complex128):  # a name that NumPy 2 dropped
        found, _, centres = vmd2(
            image.astype(float), modes, alpha, tau, DC=int(hold_first), init=0, tol=0, N=sweeps + 1
        )
    return np.moveaxis(found, 2, 0), centres[::-1].T
