"""A stored raster: bands of one size, whose meaning is not yet known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band


@dataclass(frozen=True)
class Raster:
    """A raster's metadata. `load` maps or decodes the bands with the given indexes; nothing large is read before."""

    name: str
    shape: Shape
    dtype: np.dtype
    band_names: Sequence[str]  # an empty string for a band without a name
    load: Callable[[Sequence[int], Workspace], Sequence[Band]]
    georeference: Georeference = field(default_factory=Georeference)
    time: str = ""  # the acquisition time, as the metadata spell it

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c"


def array_raster(name: str, planes: Sequence[Array], band_names: Sequence[str] | None = None) -> Raster:
    shape = planes[0].shape[0], planes[0].shape[1]
    names = band_names or [""] * len(planes)
    return Raster(name, shape, planes[0].dtype, names, lambda indexes, _: [Band(planes[index]) for index in indexes])
