"""The options by which a request's files become a scene."""

import re
from collections.abc import Sequence

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.io.products.scenes.discovery import open_scene
from feedhorn.io.sources.files import File
from feedhorn.scenes.scene import Matrix, Scene, SceneRequest
from feedhorn.tasks.base import Options

NAME = "polsar"


class SceneOptions(Options):
    matrix: Matrix | None = Field(
        None, description="What unnamed bands hold, t3 unless given. It also chooses where a zip has a T3 and a C3."
    )
    width: int | None = Field(
        None, ge=1, description="The number of columns, for raw bands with neither a header nor config.txt."
    )
    variable: str | None = Field(
        None, description="Where there are several: a .mat variable, UAVSAR's mlc, grd or slc, or NISAR's frequencyB."
    )
    looks: str = Field(
        "1",
        pattern=r"^[1-9][0-9]?([x,][1-9][0-9]?)?$",
        description="Rows x columns to average into one pixel, such as 4x2, or one number for both.",
    )

    def open(self, files: Sequence[File], workspace: Workspace) -> Scene:
        looks = [int(number) for number in re.split("[x,]", self.looks)]
        request = SceneRequest(self.matrix, self.width, self.variable, (looks[0], looks[-1]))
        return workspace.stages.scene(lambda: open_scene(files, workspace, request))
