"""A product, which is files that belong together, and what a request says about reading them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.scales import Scale
from feedhorn.scenes.stored import Matrix, StoredScene

SKIPPED = "-"  # in `channels`, for a band that is no channel


@dataclass(frozen=True)
class SceneRequest:
    matrix: Matrix | None = None  # what unnamed bands hold, or which matrix of several
    channels: tuple[str, ...] = ()  # what unnamed bands hold, or which channels of several
    scale: Scale | None = None
    width: int | None = None  # of raw bands that came with no header
    variable: str | None = None  # which scene, in a product of several
    looks: Shape = (1, 1)

    @property
    def kept_channels(self) -> tuple[str, ...]:
        return tuple(channel for channel in self.channels if channel != SKIPPED)

    def choose(self, choices: Sequence[str], noun: str, default: str | None = None) -> str:
        chosen = self.variable or (choices[0] if len(choices) == 1 else default)
        if chosen is None or chosen not in choices:
            raise BadInput(f"The input holds {noun} {', '.join(choices[:10])}. Choose one with variable=NAME.")
        return chosen


class Likelihood(IntEnum):
    """That a product is a scene. Labels, masks, elevation models and earlier results often lie beside one."""

    UNLIKELY = 0
    POSSIBLE = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Product:
    """`open` gives a scene for each date. `likelihood` may read headers, so it is asked only among several."""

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
