"""A large scene's regions as a sample of patches, so that a fit takes as long however large the scene is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, shifted, whole, widened
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.labels.patches import burn_cells, touched_cells
from feedhorn.io.labels.region_layers import read_stored
from feedhorn.io.products.scenes.store_format import is_small
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.samples import CELL, SAMPLING_HALO, Samples, scattered
from feedhorn.scenes.mosaic import mosaic
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stack import stacked
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import numbered
from feedhorn.tasks.polsar.reference_labels import ReferenceLabels

SIDE = 4 * CELL  # of the cell whose labels a patch holds
PITCH = SIDE + 2 * SAMPLING_HALO  # the side of a patch
DRAWN_PATCHES, LEAST_PER_CLASS = 96, 8  # besides one for each region
MAX_REGIONS = 2000  # the most regions that get a patch of their own
MAX_TRIES = 5000  # cells of a class that are searched for data


@dataclass(frozen=True)
class RegionPatches:
    """Patches around a large scene's regions. `data` holds them one below the other."""

    data: LabelledScene
    cells: Array  # the row and column of each patch's cell
    touched: Array  # the class, row and column of all cells that have labels

    @classmethod
    def of(cls, scene: Scene, regions: File, workspace: Workspace) -> Self | None:
        """Take a patch in each stored region, and more from all over each class. A small scene needs none."""
        if is_small(scene.shape, len(scene.by_date) * scene.polarimetry.one_period.planes):
            return None
        layer, classes = read_stored(regions, scene.shape)
        ids, definitions = numbered(classes)
        bare = replace(layer, ids=[], properties=[])
        touched, anchors = run_in_helper(layer.name, touched_cells, bare, ids, scene.shape, SIDE)
        per_class = max(DRAWN_PATCHES // len(definitions), LEAST_PER_CLASS)
        chosen: set[tuple[int, int]] = set()
        for class_id in definitions:
            chosen.update(islice(_with_data(scene, anchors, class_id), MAX_REGIONS // len(definitions)))
            chosen.update(islice(_with_data(scene, touched, class_id), per_class))
        if not chosen:
            raise BadInput("No region lies on the scene's data. Draw some where the scene has a picture.")
        cells = np.array(sorted(chosen))
        labels = np.zeros((len(cells), PITCH, PITCH), np.uint8)
        core = slice(SAMPLING_HALO, SAMPLING_HALO + SIDE)
        labels[:, core, core] = run_in_helper(layer.name, burn_cells, bare, ids, cells, SIDE)
        count = len(np.unique(touched[:, 1:] @ (scene.shape[1], 1)))
        remark = f"The model learnt from {len(cells):,} of the {count:,} squares of {SIDE} pixels that have regions."
        remarks = (remark,) if len(cells) < count else ()
        reference = ReferenceLabels(layer.name, labels.reshape(-1, PITCH), definitions, remarks, features=len(ids))
        windows = [widened(_window_of(*cell), SAMPLING_HALO) for cell in cells.tolist()]
        patches = stacked([mosaic(date, windows) for date in scene.by_date], scene.polarimetry.periods)
        return cls(LabelledScene.of(patches, reference, workspace), cells, touched)

    def as_in_scene(self, samples: Samples) -> Samples:
        """Place the samples on a small map of the scene, on which the patches of one field are connected.

        Cross-validation then leaves out whole fields, and not single patches of them.
        """

        def cell_at(rows: Array) -> Array:
            return np.asarray(self.cells[rows // PITCH])

        classes, rows, _, pixels = samples.cells.T
        sampled = np.column_stack([classes, cell_at(np.minimum(rows * CELL + CELL // 2, len(self.data.training) - 1))])
        cells = np.vstack([np.column_stack([sampled, pixels]), np.insert(self.touched, 3, 0, axis=1)])
        return replace(samples, positions=CELL * cell_at(samples.positions[:, 0]), cells=cells)


def _window_of(row: int, column: int) -> Window:
    return shifted(whole((SIDE, SIDE)), SIDE * row, SIDE * column)


def _with_data(scene: Scene, cells: Array, class_id: int) -> Iterable[tuple[int, int]]:
    """Return those of a class's cells that have data, in a fixed pseudo-random order."""
    own = cells[cells[:, 0] == class_id, 1:]
    for row, column in own[scattered(own).argsort()[:MAX_TRIES]].tolist():
        if any(date.read(_window_of(row, column)).any() for date in scene.by_date):
            yield row, column
