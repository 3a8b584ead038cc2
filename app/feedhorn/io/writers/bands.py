"""A result of float bands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes.decompositions import Stretch
from feedhorn.scenes.georeference import Georeference


@dataclass(frozen=True)
class Bands:
    """Named float32 bands with NaN for nodata. They are kept in a .npy file, which can be the reply as it is."""

    names: list[str]
    path: Path
    georeference: Georeference
    stretch: Stretch | None = None  # of all bands in a picture; otherwise each goes by its name

    @property
    def values(self) -> Floats:
        return np.asarray(np.load(self.path, mmap_mode="r"))
