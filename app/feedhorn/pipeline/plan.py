"""An operation as stages over tiles. A request runs them here, and a job shares the same ones out among workers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from typing import Any

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Tile
from feedhorn.core.workspace import Threads, Workspace
from feedhorn.io.sources.files import File
from feedhorn.runtime.engine import Engine

Outputs = dict[str, Any]
TileOutputs = Mapping[str, Array]


@dataclass(frozen=True)
class Stage:
    """One pass over a scene's tiles. `work` computes a tile's named arrays from the outputs of the earlier stages.

    An array named in `rasters` covers the tile's core, and is copied into the whole-scene array that its function there
    creates. Every other output becomes a list with an item for each tile. `reduce` derives further outputs from all of
    these.
    """

    name: str
    tiles: Sequence[Tile]
    work: Callable[[Outputs, Tile], TileOutputs]
    rasters: Mapping[str, Callable[[], Array]] = field(default_factory=dict)
    reduce: Callable[[Outputs], Outputs] | None = None
    cost: int = 1  # the relative cost of a pixel, such as its number of dates; a job sizes its blocks by it

    def collect(self, outputs_of: Callable[[Tile], TileOutputs], threads: Threads) -> Outputs:
        """Assemble the stage's outputs from its tiles' outputs, which `outputs_of` computes or loads."""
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
class Plan[Result]:
    stages: Sequence[Stage]
    finish: Callable[[Outputs], Result]

    def then[Final](self, function: Callable[[Result], Final]) -> Plan[Final]:
        return Plan(self.stages, lambda outputs: function(self.finish(outputs)))

    def run(self, workspace: Workspace) -> Result:
        outputs: Outputs = {}
        for stage in self.stages:
            outputs |= stage.collect(partial(stage.work, outputs), workspace.threads)
        return self.finish(outputs)


class Staged[Options, Result]:
    """Decorates a function that opens a request's input and returns a `Plan`.

    Calling the result builds the plan and runs it. A job calls `plan` instead, and runs the stages in steps.
    """

    def __init__(self, plan: Callable[[Sequence[File], Options, Engine, Workspace], Plan[Result]]) -> None:
        self.plan = plan
        update_wrapper(self, plan)

    def __call__(self, files: Sequence[File], options: Options, engine: Engine, workspace: Workspace) -> Result:
        return self.plan(files, options, engine, workspace).run(workspace)
