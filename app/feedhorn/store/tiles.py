"""Renders a tile of a stored scene's picture, or of a layer of a model's map."""

from typing import Literal

import numpy as np
from PIL import Image
from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.writers.encoding import npy_bytes, png_bytes
from feedhorn.io.writers.png import palette_picture
from feedhorn.runtime.engine import Engine
from feedhorn.scenes.stack import temporal_mean
from feedhorn.store.folder import SceneFolder
from feedhorn.store.levels import tile_window
from feedhorn.store.maps import SceneMaps
from feedhorn.store.picture import picture
from feedhorn.tasks.polsar.mapping import MapOptions


class TileOptions(MapOptions):
    layer: Literal["picture", "classes", "confidence", "familiarity"] = Field(
        "picture", description="The scene itself, or a layer of the model's map."
    )
    format: Literal["png", "npy"] = Field("png", description="A picture, or the values as `classify` gives them.")


def render_tile(
    folder: SceneFolder, level: int, x: int, y: int, options: TileOptions, engine: Engine, workspace: Workspace
) -> bytes:
    window = tile_window(folder.shape, level, x, y)
    if options.layer == "picture":
        if options.model_fields_set & set(MapOptions.model_fields):
            raise BadInput("The picture takes no model. For a model's map, give layer=classes.")
        rgba = picture(temporal_mean(folder.dates(level)), window, folder.record.ranges)
        return npy_bytes(rgba) if options.format == "npy" else png_bytes(Image.fromarray(rgba))
    options.check_layer(options.layer, engine)
    values, palette = SceneMaps(folder, options, engine, workspace).tile(level, window, options.layer)
    values = np.ascontiguousarray(values)
    if options.format == "npy":
        return npy_bytes(values)
    return png_bytes(palette_picture(values, palette) if options.layer == "classes" else _grey(values))


def _grey(shares: Floats) -> Image.Image:
    """Draw values from black at 0 to white at 1, with NaN transparent."""
    levels = np.stack([np.nan_to_num(shares), ~np.isnan(shares)], axis=-1)
    return Image.fromarray((255 * levels).round().astype(np.uint8))
