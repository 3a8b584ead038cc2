"""The options that say how a request's files are read as a scene."""

import re
from collections.abc import Sequence

import numpy as np
from pydantic import Field, field_validator

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.opening import open_scene
from feedhorn.io.products.scenes.product import SKIPPED, SceneRequest
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import CHANNELS
from feedhorn.radar.scenes.scales import Scale
from feedhorn.scenes.georeference import Box
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stored import Matrix
from feedhorn.tasks.base import Options

NAME = "polsar"
MAX_CHANNELS = 4


class SceneOptions(Options):
    matrix: Matrix | None = Field(
        None,
        description="The matrix that unnamed bands hold. Nine bands are a t3 by default. If the input has several "
        "matrices, this chooses one.",
    )
    channels: str | None = Field(
        None,
        description=f"The channels of unnamed bands in order, such as VV,VH, with {SKIPPED} for a band to skip. "
        "If the bands have names, this chooses which to use.",
    )
    scale: Scale | None = Field(None, description="The scale of intensities, if their names and values do not show it.")
    width: int | None = Field(
        None, ge=1, description="The number of columns, for raw bands with neither a header nor config.txt."
    )
    variable: str | None = Field(
        None,
        description="Which dataset to read, if there are several: a .mat variable, UAVSAR's mlc, grd or slc, NISAR's "
        "frequencyB, or a word in the bands' names, such as Gamma0.",
    )
    looks: str = Field(
        "1",
        pattern=r"^[1-9][0-9]?([x,][1-9][0-9]?)?$",
        description="Rows x columns to average into one pixel, such as 4x2, or one number for both.",
    )
    bbox: str | None = Field(
        None,
        description="The area to read, as left,bottom,right,top in the scene's coordinate system, or in pixels if it "
        "has none.",
    )

    @field_validator("scale", "matrix", mode="before")
    @classmethod
    def _in_lower_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    def open(self, files: Sequence[File], workspace: Workspace) -> Scene:
        return open_scene(files, workspace, self.request())

    def request(self) -> SceneRequest:
        looks = [int(number) for number in re.split("[x,]", self.looks)]
        return SceneRequest(
            self.matrix, self._channels(), self.scale, self.width, self.variable, (looks[0], looks[-1]), self._bbox()
        )

    def _bbox(self) -> Box | None:
        if self.bbox is None:
            return None
        try:
            left, bottom, right, top = np.asarray_chkfinite(self.bbox.split(","), float).tolist()
        except ValueError:
            raise BadInput(f"bbox={self.bbox[:100]} must be four numbers: left,bottom,right,top.") from None
        if left >= right or bottom == top:
            raise BadInput(f"bbox={self.bbox[:100]} has no area. Give left,bottom,right,top.")
        return left, bottom, right, top

    def _channels(self) -> tuple[str, ...]:
        if self.channels is None:
            return ()
        names = tuple(re.split(r"[,\s]+", self.channels.strip().upper()))
        kept = [name for name in names if name != SKIPPED]
        if not (set(kept) <= set(CHANNELS) and 1 <= len(kept) == len(set(kept)) <= MAX_CHANNELS):
            raise BadInput(
                f"channels={self.channels[:100]} must name one to four of {', '.join(CHANNELS)}, each once, "
                f"with {SKIPPED} for a band to skip."
            )
        return names
