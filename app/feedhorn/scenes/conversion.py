"""Converts a scene to the channels and dates that a model or a decomposition needs, or says why it cannot."""

from dataclasses import replace

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Window, extent
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR, UNKNOWN_CHANNELS, Polarimetry, zero_nodata
from feedhorn.scenes.scene import Scene
from feedhorn.scenes.stack import stacked

# The weights that give each channel from a T3's Pauli vector.
PAULI_CHANNELS = dict(zip(("HH", "VV", "HV"), np.array([[1, 1, 0], [1, -1, 0], [0, 0, 1]]) / np.sqrt(2), strict=True))


def adapted(scene: Scene, needed: Polarimetry, dates: int, user: str) -> Scene:
    """Convert a scene to the `needed` polarimetry, and check that it has the right number of `dates`.

    `user` names what needs the scene in error messages, such as "The model crops".
    """
    if len(scene.by_date) != dates:
        raise BadInput(
            f"{user} takes {_count(dates)}, and the scene has {_count(len(scene.by_date))}. "
            f"Send {_count(dates)}, or fit a model to this scene."
        )
    return stacked([converted(layer, needed.one_period, user) for layer in scene.by_date], needed.periods)


def converted(scene: Scene, needed: Polarimetry, user: str) -> Scene:
    """Convert one date to the `needed` polarimetry, by selecting or reordering channels or by dropping phases."""
    own = scene.polarimetry
    if own == needed:
        return scene
    weights = _conversion(own, needed)
    if weights is None:
        hint = " Name its channels with channels=, such as channels=VV,VH." if own.channels == UNKNOWN_CHANNELS else ""
        raise BadInput(f"{user} needs {needed}, and the scene holds {own}.{hint}")

    def read(window: Window) -> Floats:
        source, planes = scene.read(window), np.zeros((needed.planes, *extent(window)), np.float32)
        for row, column in zip(*np.nonzero(weights), strict=True):
            planes[row] += weights[row, column] * source[column]
        if needed.kind == "intensities":
            np.maximum(planes, 0, out=planes)
        zero_nodata(planes.reshape(len(planes), -1), needed)
        return planes

    return replace(scene, polarimetry=needed, read=read)


def _conversion(own: Polarimetry, needed: Polarimetry) -> Array | None:
    """Return the matrix that maps `own` planes to `needed` planes, or None if a channel or the phases are missing."""
    if needed.kind == "t3" or (needed.kind == "c2" and own.kind == "intensities"):
        return None
    vectors = PAULI_CHANNELS if own.kind == "t3" else dict(zip(own.channels, np.eye(len(own.channels)), strict=True))
    sources = [channel if channel in vectors else CROSS_POLAR.get(channel, channel) for channel in needed.channels]
    if not set(sources) <= vectors.keys():
        return None
    selection = np.array([vectors[source] for source in sources])
    matrices = selection @ own.matrices(np.eye(own.planes)) @ selection.T
    return np.array(needed.planes_of(matrices)).round(9).astype(np.float32)


def _count(dates: int) -> str:
    return "one date" if dates == 1 else f"{dates} dates"
