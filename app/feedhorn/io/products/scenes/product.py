"""A product, which is a set of files that belong together, and a request's options for reading it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.scales import Scale
from feedhorn.scenes.georeference import Box
from feedhorn.scenes.stored import Matrix, StoredScene

SKIPPED = "-"  # in `channels`, marks a band to skip


@dataclass(frozen=True)
class SceneRequest:
    matrix: Matrix | None = None  # what unnamed bands hold, or which matrix of several
    channels: tuple[str, ...] = ()  # what unnamed bands hold, or which channels of several
    scale: Scale | None = None
    width: int | None = None  # the number of columns of raw bands that have no header
    variable: str | None = None  # which scene, in a product of several
    looks: Shape = (1, 1)
    bbox: Box | None = None

    @property
    def kept_channels(self) -> tuple[str, ...]:
        return tuple(channel for channel in self.channels if channel != SKIPPED)

    def choose(self, choices: Sequence[str], noun: str, default: str | None = None) -> str:
        chosen = self.variable or (choices[0] if len(choices) == 1 else default)
        if chosen is None or chosen not in choices:
            raise BadInput(f"The input holds {noun} {', '.join(choices[:10])}. Choose one with variable=NAME.")
        return chosen


class Likelihood(IntEnum):
    """How likely a product is to be a scene. Labels, masks, elevation models and results often lie beside one."""

    UNLIKELY = 0
    POSSIBLE = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Product:
    """Files that belong together. `open` returns a scene for each date.

    `likelihood` may read headers, so it is called only when there are several products to choose from.
    """

    name: str  # a path among the files' names, without a suffix; results are named after it
    files: Sequence[File]
    open: Callable[[SceneRequest, Workspace], list[StoredScene]]
    likelihood: Callable[[], Likelihood] = lambda: Likelihood.CERTAIN
    form: str | None = None  # such as "t3" or "s2"; products of one name in several forms are one scene


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def without_suffix(name: str) -> str:
    start, dot, suffix = name.rpartition(".")
    return start if dot and base_name(start) and suffix.isalnum() and len(suffix) <= 5 else name


def stem_of(name: str) -> str:
    return base_name(without_suffix(name))
