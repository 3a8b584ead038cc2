"""The operation that filters and decomposes a scene, `POST /v1/polsar/decompose`."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.tiles import Tile, plan_tiles
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.io.writers.bands import Bands
from feedhorn.io.writers.raster import write_raster
from feedhorn.pipeline.plan import Outputs, Plan, Stage, Staged, TileOutputs
from feedhorn.radar.scenes import decompositions
from feedhorn.radar.scenes.decompositions import bands_of, products_of
from feedhorn.radar.scenes.polarimetry import CHANNELS, QUAD_POL, Polarimetry
from feedhorn.radar.scenes.speckle import MAX_WINDOW, Filter, Method
from feedhorn.runtime.engine import Engine
from feedhorn.scenes.stack import temporal_mean
from feedhorn.tasks.base import FileReply, Operation, Reply
from feedhorn.tasks.polsar.reading import SceneOptions

PIECE_PIXELS = 2**16  # small enough that one date's tile stays in the CPU cache
PIECE_VALUES = 2**23  # bounds the memory of a tile of many dates
MAX_HEADER_LENGTH = 2000  # proxies refuse much longer headers
DUAL_POL = Polarimetry("c2", ("VV", "VH"))


def _choices(polarimetry: Polarimetry) -> str:
    return "; ".join(
        name if (name,) == product.bands else f"{name} ({', '.join(product.bands)})"
        for name, product in products_of(polarimetry).items()
    )


def _known(polarimetry: Polarimetry) -> dict[str, str]:
    """Map the lower-case names of the products and bands to their proper spelling."""
    products = list(products_of(polarimetry))
    return {name.lower(): name for name in (*products, *bands_of(products, polarimetry))}


class DecomposeOptions(SceneOptions):
    products: str | None = Field(
        None,
        description="A comma-separated list of products or single bands. The default is h_a_alpha for a matrix. For "
        "intensities it is channels, or false_colour in a png. "
        f"A quad-pol scene has: {_choices(QUAD_POL)}. A dual-pol C2 has span, channels, ratio, false_colour, rvi, "
        "h_a_alpha and c2. Intensities have the first five of those.",
    )
    window: int = Field(5, ge=1, le=MAX_WINDOW, description="The speckle filter's odd size in pixels. 1 turns it off.")
    filter: Method = Field("boxcar", description="The speckle filter.")
    enl: float = Field(1, gt=0, le=1000, description="The scene's equivalent number of looks, for refined Lee.")
    format: Literal["geotiff", "npy", "png"] = Field("geotiff", description="The reply's format.")

    def check(self) -> None:
        """Refuse options that are wrong for any scene, so that a request fails before its upload."""
        known = {*_known(QUAD_POL), *_known(DUAL_POL), *map(str.lower, CHANNELS)}
        if unknown := [name for name in self._names() if name not in known]:
            raise BadInput(f"There is no product {unknown[0]!r}. A quad-pol scene has: {_choices(QUAD_POL)}.")
        if self.window % 2 == 0:
            raise BadInput(f"A window of {self.window} has no centre. Give an odd number.")

    def bands(self, polarimetry: Polarimetry) -> list[str]:
        known, names = _known(polarimetry), self._names() or [self._default(polarimetry)]
        if unfit := [name for name in names if name not in known]:
            raise BadInput(
                f"{unfit[0]!r} cannot be computed from this scene, which holds {polarimetry}. "
                f"Choose from: {_choices(polarimetry)}."
            )
        bands = bands_of([known[name] for name in names], polarimetry)
        if len(set(bands)) < len(bands):
            raise BadInput(f"The band {max(bands, key=bands.count)} is asked for twice. Name each once.")
        if self.format == "png" and len(bands) not in (1, 3):
            raise BadInput(f"A picture shows one band or three, not {len(bands)}. Ask for geotiff or npy.")
        return bands

    def _names(self) -> list[str]:
        names = [] if self.products is None else self.products.lower().replace("color", "colour").split(",")
        return [name.strip().replace("-", "_") for name in names]

    def _default(self, polarimetry: Polarimetry) -> str:
        if polarimetry.kind != "intensities":
            return "h_a_alpha"
        return "false_colour" if self.format == "png" and len(polarimetry.channels) > 1 else "channels"


@Staged
def decompose(files: Sequence[File], options: DecomposeOptions, _: Engine, workspace: Workspace) -> Plan[Reply]:
    """Send a scene, as for `classify`.

    The reply has a float32 band for each product in the order asked, with NaN for nodata. Powers are linear and angles
    in degrees. A stack has these bands for each date in turn. A `png` shows one band in grey, or three as red, green
    and blue, and of a stack the mean of its dates.
    """
    options.check()
    scene = options.open(files, workspace)
    polarimetry, speckle = scene.polarimetry.one_period, Filter(options.window, options.filter, options.enl)
    dates = [temporal_mean(scene.by_date)] if options.format == "png" else scene.by_date
    names = bands = options.bands(polarimetry)
    if len(dates) > 1:
        names = [f"{band}_{date.replace('-', '')}" for date in scene.dates for band in bands]
    result = Bands(names, workspace.new_path(".npy"), scene.georeference)

    def work(_: Outputs, tile: Tile) -> TileOutputs:
        filtered = (speckle(date.read(tile.window), polarimetry)[:, *tile.core_in_window] for date in dates)
        values = [decompositions.decompose(planes, bands, polarimetry) for planes in filtered]
        return {"bands": np.concatenate(values) if len(values) > 1 else values[0]}

    def finish(_: Outputs) -> Reply:
        header = ",".join(names)
        headers = {"Feedhorn-Bands": header} if len(header) <= MAX_HEADER_LENGTH else {}
        return FileReply(write_raster(result, options.format, workspace), options.format, headers)

    tiles = scene.tiles(partial(plan_tiles, max_pixels=min(PIECE_PIXELS, PIECE_VALUES // len(names))), speckle.halo)
    rasters = {"bands": partial(workspace.new_npy, result.path, (len(names), *scene.shape), np.float32)}
    return Plan([Stage("decompose", tiles, work, rasters, cost=len(scene.by_date))], finish)


DECOMPOSE = Operation(
    "decompose",
    "Filter or decompose a SAR scene",
    DecomposeOptions,
    decompose,
    ("geotiff", "npy", "png"),
    check=lambda options, _: options.check(),
)
