"""Judges stored scenes by a sample of their values: refuses what cannot be right, and finds intensities' scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes import scales
from feedhorn.radar.scenes.diagnosis import ENOUGH, FILL_VALUES, diagnose, is_covariance, is_informative
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR
from feedhorn.radar.scenes.scales import Scale
from feedhorn.scenes.stored import StoredScene

SAMPLE_PIXELS = 2048
SCALE_OPTIONS = "Give scale=power, scale=amplitude or scale=db."


@dataclass(frozen=True)
class Sample:
    """Stored values of pixels that have data."""

    scene: StoredScene
    pixels: tuple[Array, Array]
    values: Floats

    @classmethod
    def of(cls, scene: StoredScene, workspace: Workspace, number: int = 0) -> "Sample":
        """From an even grid. Where that meets little data, from a finer one, and then from the whole scene."""

        def search(path: Path) -> None:
            found = [_thinned(_with_data(scene, window), SAMPLE_PIXELS // 4) for window in blocks(scene.shape)]
            np.save(path, _thinned(np.hstack(found), SAMPLE_PIXELS))

        for size in (SAMPLE_PIXELS, 64 * SAMPLE_PIXELS):
            pixels = _thinned(_with_data(scene, _grid(scene, size)), 2 * SAMPLE_PIXELS)
            if pixels.shape[1] >= SAMPLE_PIXELS // 8 or scene.bands[0].values.size <= size:
                break
        else:
            pixels = workspace.decoded(None, ("sample", number), search)
        rows, columns = pixels
        return cls(scene, (rows, columns), scene.values_at((rows, columns)))

    def problem(self) -> str | None:
        return diagnose(self.values, self.scene.polarimetry, (self.scene.matrix or "c")[0].upper())

    def band(self, index: int) -> Floats:
        values = self.values[index]
        return np.asarray(values[np.isfinite(values) & ~np.isin(values, FILL_VALUES)])


def checked(scenes: Sequence[StoredScene], scale: Scale | None, workspace: Workspace) -> list[StoredScene]:
    """The scenes, with the scale of each intensity settled. `scale` is what the user says."""
    samples = workspace.threads.map(lambda number: Sample.of(scenes[number], workspace, number), range(len(scenes)))
    settled = []
    for sample in samples:
        try:
            settled.append(_checked(sample, scale))
        except BadInput as error:
            raise (BadInput(f"{sample.scene.name}: {error}") if len(scenes) > 1 else error) from None
    # One date can be unusual through snow or a flood, so the majority decides.
    unstated = [sample for sample in samples if not scale and _lacks_scale(sample)]
    if sum(map(_may_be_amplitude, unstated)) > len(unstated) / 2:
        medians = ", ".join(f"{median:.3g}" for median in _medians(unstated[0]))
        raise BadInput(
            f"Neither the names nor the values (medians {medians}) tell whether {unstated[0].scene.name} holds power "
            f"or amplitude. {SCALE_OPTIONS}"
        )
    return settled


def have_same_coverage(first: StoredScene, second: StoredScene) -> bool:
    if (first.shape, first.georeference.transform) != (second.shape, second.georeference.transform):
        return False
    return np.array_equal(_with_data(first, _grid(first)), _with_data(second, _grid(second)))


def _checked(sample: Sample, scale: Scale | None) -> StoredScene:
    scene = sample.scene
    if problem := sample.problem():
        raise BadInput(problem)
    if not scene.has_scale:
        if scale not in (None, "power"):
            raise BadInput(f"scale={scale} is for intensities, and this scene has phases. Leave the option out.")
        if scene.matrix == "t3" and not (scene.is_named or scene.combine):
            _check_is_coherency(sample)
    else:
        bands = [replace(band, scale=_scale(sample, index, scale)) for index, band in enumerate(scene.bands)]
        scene = replace(scene, bands=bands)
    if not scene.is_named and scene.matrix in (None, "c2"):
        _check_channel_order(scene, sample)
    return scene


def _scale(sample: Sample, index: int, given: Scale | None) -> Scale:
    values, channel = sample.band(index), sample.scene.polarimetry.channels[index]
    stated = given or sample.scene.bands[index].scale
    if not scales.is_decibels(values):
        if stated == "db" and len(values) >= ENOUGH and scales.is_linear(values):
            raise BadInput(f"{channel} is said to be in dB, and its values lie between 0 and 1. {SCALE_OPTIONS}")
        return stated or "power"
    median = np.median(values)
    if given not in (None, "db"):
        raise BadInput(f"{channel} is mostly negative (median {median:.3g}), which no {given} is. Give scale=db.")
    if median < scales.LEAST_DB:
        raise BadInput(
            f"{channel} has a median of {median:.0f}, as dB times 100 would. No scale= fits that: divide the values, "
            "or declare the factor, as `gdal_edit -scale 0.01` does."
        )
    return "db"


def _lacks_scale(sample: Sample) -> bool:
    """Whether these are linear intensities that nothing calls power or amplitude."""
    bands = [sample.band(index) for index in range(len(sample.values))]
    is_stated = any(band.scale for band in sample.scene.bands)
    return sample.scene.has_scale and not is_stated and all(len(b) and not scales.is_decibels(b) for b in bands)


def _medians(sample: Sample) -> list[float]:
    return [float(np.median(sample.band(index))) for index in range(len(sample.values))]


def _may_be_amplitude(sample: Sample) -> bool:
    channels = sample.scene.polarimetry.channels
    return scales.may_be_amplitude({channel: sample.band(index) for index, channel in enumerate(channels)})


def _check_is_coherency(sample: Sample) -> None:
    if not sample.values.size or np.mean(sample.values[5] < sample.values[8]) < 0.55:
        return
    (rows, columns), (height, width) = _thinned(np.array(sample.pixels), 512), sample.scene.shape
    down, across = np.mgrid[-3:4, -3:4].reshape(2, 1, -1)
    around = (rows[:, None] + down).clip(0, height - 1), (columns[:, None] + across).clip(0, width - 1)
    if is_covariance(*np.nansum(sample.scene.values_at(around)[[5, 8]], axis=2, dtype=float)):
        raise BadInput(
            "The bands have no names, and their values are those of a C3: the second power is the weakest. "
            "Give matrix=c3, or matrix=t3 if they are a T3 after all."
        )


def _check_channel_order(scene: StoredScene, sample: Sample) -> None:
    """Cross-polar backscatter is weaker than co-polar on any ground, and at most equal in noise."""
    channels = scene.polarimetry.channels
    if len(channels) != 2 or channels[0] not in ("HH", "VV") or channels[1] not in CROSS_POLAR:
        return
    co, cross = sample.values[list(scene.polarimetry.diagonal)]
    if len(co) >= ENOUGH and np.mean(cross > co) > 0.8:
        raise BadInput(
            f"The band that channels= calls {channels[1]} is the stronger one, which a cross-polar channel never is. "
            "Name the channels in the order of the bands."
        )


def _grid(scene: StoredScene, pixels: int = SAMPLE_PIXELS) -> Window:
    height, width = scene.shape
    row_step = max(height // max(isqrt(pixels // 2), pixels // width), 1)
    column_step = max(width * (height // row_step) // pixels, 1)
    return slice(row_step // 2, height, row_step), slice(column_step // 2, width, column_step)


def _with_data(scene: StoredScene, window: Window) -> Array:
    """The (2, pixels) rows and columns of the window's informative pixels."""
    found = np.nonzero(is_informative(scene.values_at(window), scene.polarimetry))
    return np.array([axis.start + (axis.step or 1) * steps for axis, steps in zip(window, found, strict=True)])


def _thinned(pixels: Array, most: int) -> Array:
    return pixels[:, :: 1 + pixels.shape[1] // most].copy()
