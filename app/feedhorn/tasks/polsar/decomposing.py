"""`POST /v1/polsar/decompose`."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.io.writers.band_picture import colour_bands
from feedhorn.io.writers.geotiff import write_bands
from feedhorn.io.writers.png import write_colours
from feedhorn.radar.scenes import decompositions
from feedhorn.radar.scenes.decompositions import PRODUCTS, RANGES, bands_of
from feedhorn.radar.scenes.speckle import MAX_WINDOW, Filter, Method
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import ENCODINGS, FileReply, Operation
from feedhorn.tasks.polsar.filtering import Filtered
from feedhorn.tasks.polsar.reading import SceneOptions

CHOICES = "; ".join(
    name if [name] == [*product.bands] else f"{name} ({', '.join(product.bands)})" for name, product in PRODUCTS.items()
)


class DecomposeOptions(SceneOptions):
    products: str = Field("h_a_alpha", description=f"Products or single bands, with commas between: {CHOICES}.")
    window: int = Field(5, ge=1, le=MAX_WINDOW, description="The filter's side, an odd number. 1 filters nothing.")
    filter: Method = Field("boxcar", description="The speckle filter.")
    enl: float = Field(1, gt=0, le=1000, description="The scene's equivalent number of looks, for refined Lee.")
    format: Literal["geotiff", "npy", "png"] = Field("geotiff", description="The kind of reply.")

    def bands(self) -> list[str]:
        known = {name.lower(): name for name in (*PRODUCTS, *RANGES)}
        names = [name.strip().lower().replace("-", "_") for name in self.products.split(",")]
        if unknown := [name for name in names if name not in known]:
            raise BadInput(f"There is no product {unknown[0]!r}. Choose from: {CHOICES}.")
        bands = bands_of([known[name] for name in names])
        if len(set(bands)) < len(bands):
            raise BadInput(f"The band {max(bands, key=bands.count)} is asked for twice. Name each once.")
        if self.format == "png" and len(bands) not in (1, 3):
            raise BadInput(f"A picture shows one band or three, not {len(bands)}. Ask for geotiff or npy.")
        if self.window % 2 == 0:
            raise BadInput(f"A window of {self.window} has no centre. Give an odd number.")
        return bands


def decompose(files: Sequence[File], options: DecomposeOptions, _: Engine, workspace: Workspace) -> FileReply:
    """Send a quad-pol scene, as for `classify`.

    The reply has a float32 band for each product in the order asked, with NaN for nodata. Powers are linear and angles
    in degrees. A `png` shows one band in grey, or three as red, green and blue.
    """
    names, scene = options.bands(), options.open(files, workspace)
    stored = workspace.new_path(".npy")
    bands = Filtered(scene, Filter(options.window, options.filter, options.enl), workspace).paint(
        lambda t3: decompositions.decompose(t3, names),
        lambda: workspace.new_npy(stored, (len(names), *scene.shape), np.float32),
    )
    path = stored if options.format == "npy" else workspace.new_path(ENCODINGS[options.format].suffixes[0])
    if options.format == "geotiff":
        workspace.check_room(bands.nbytes)
        write_bands(bands, names, scene.georeference, path)
    elif options.format == "png":
        write_colours(colour_bands(bands, [RANGES[name] for name in names], workspace), path)
    return FileReply(path, options.format, {"Feedhorn-Bands": ",".join(names)})


DECOMPOSE = Operation(
    "decompose",
    "Decompose a PolSAR scene",
    DecomposeOptions,
    decompose,
    ("geotiff", "npy", "png"),
    check=lambda options, _: options.bands(),
)
