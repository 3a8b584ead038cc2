"""An operation as stages over tiles. A request runs them here, and a job shares the same ones out among workers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from typing import Any, Generic, TypeVar

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Tile
from feedhorn.core.workspace import Threads, Workspace
from feedhorn.io.sources.files import File
from feedhorn.runtime.engine import Engine

Result = TypeVar("Result")
Final = TypeVar("Final")
Options = TypeVar("Options")

Outputs = dict[str, Any]
TileOutputs = Mapping[str, Array]


@dataclass(frozen=True)
class Stage:
    """`work` gives named arrays for a tile, from the outputs of the stages before.

    Those named in `rasters` cover the tile's core, and are painted into the array that the function there makes. Each
    of the others becomes a list with an item for each tile. `reduce` derives further outputs from all of these.
    """

    name: str
    tiles: Sequence[Tile]
    work: Callable[[Outputs, Tile], TileOutputs]
    rasters: Mapping[str, Callable[[], Array]] = field(default_factory=dict)
    reduce: Callable[[Outputs], Outputs] | None = None
    cost: int = 1  # of a pixel, such as its number of dates, by which a job sizes its blocks

    def collect(self, outputs_of: Callable[[Tile], TileOutputs], threads: Threads) -> Outputs:
        """The stage's outputs, from those of its tiles, whether they are computed now or were stored."""
        outputs: Outputs = {name: new_raster() for name, new_raster in self.rasters.items()}

        def paint(tile: Tile) -> TileOutputs:
            found = dict(outputs_of(tile))
            for name in self.rasters:
                outputs[name][..., *tile.core] = found.pop(name)
            return found

        for found in threads.map(paint, self.tiles):
            for name, array in found.items():
                outputs.setdefault(name, []).append(array)
        return outputs | (self.reduce(outputs) if self.reduce else {})


@dataclass(frozen=True)
class Plan(Generic[Result]):
    stages: Sequence[Stage]
    finish: Callable[[Outputs], Result]

    def then(self, function: Callable[[Result], Final]) -> "Plan[Final]":
        return Plan(self.stages, lambda outputs: function(self.finish(outputs)))

    def run(self, workspace: Workspace) -> Result:
        outputs: Outputs = {}
        for stage in self.stages:
            outputs |= stage.collect(partial(stage.work, outputs), workspace.threads)
        return self.finish(outputs)


class Staged(Generic[Options, Result]):
    """Decorates a function that opens a request's input and gives a plan. A call runs the plan too."""

    def __init__(self, plan: Callable[[Sequence[File], Options, Engine, Workspace], Plan[Result]]) -> None:
        self.plan = plan
        update_wrapper(self, plan)

    def __call__(self, files: Sequence[File], options: Options, engine: Engine, workspace: Workspace) -> Result:
        return self.plan(files, options, engine, workspace).run(workspace)
