"""Checks a sample of a stored scene's values: refuses impossible ones, and detects the scale of intensities."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, extent
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes import scales
from feedhorn.radar.scenes.diagnosis import ENOUGH, is_covariance, is_informative
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR
from feedhorn.radar.scenes.scales import Scale
from feedhorn.scenes.sampling import CELLS, Sample, cells_of
from feedhorn.scenes.stored import StoredScene

SCALE_OPTIONS = "Give scale=power, scale=amplitude or scale=db."


def checked(
    scenes: Sequence[StoredScene], areas: Sequence[Window | None], scale: Scale | None, workspace: Workspace
) -> list[StoredScene]:
    """Check each scene within its area, and return the scenes with every band's scale set.

    `scale` is the user's option, or None to detect it.
    """

    def judge(path: Path) -> None:
        cells = max(CELLS // len(scenes), 2)
        samples = workspace.threads.map(
            lambda number: Sample.of(scenes[number], workspace.threads, areas[number], cells), range(len(scenes))
        )
        found = []
        for sample in samples:
            try:
                found += _scales(sample, scale)
            except BadInput as error:
                if len(scenes) == 1:
                    raise
                raise BadInput(f"{sample.scene.name}: {error}") from None
        if not scale:
            _check_is_power(samples)
        np.save(path, found)

    found = iter(workspace.decoded(None, "scales", judge).tolist())
    return [replace(scene, bands=[replace(band, scale=next(found)) for band in scene.bands]) for scene in scenes]


def have_same_coverage(first: StoredScene, second: StoredScene) -> bool:
    if (first.shape, first.georeference.transform) != (second.shape, second.georeference.transform):
        return False

    def coverage(scene: StoredScene, cell: Window) -> Array:
        return is_informative(scene.stored_values(cell), scene.polarimetry)

    return all(np.array_equal(coverage(first, cell), coverage(second, cell)) for cell in cells_of(first)[: 2 * CELLS])


def _scales(sample: Sample, scale: Scale | None) -> list[Scale]:
    """Check a sample's values, and return the scale of each band."""
    scene = sample.scene
    if problem := sample.problem():
        raise BadInput(problem)
    if not scene.is_named and scene.matrix == "t3" and not scene.combine:
        _check_is_coherency(sample)
    if not scene.is_named and scene.matrix in (None, "c2"):
        _check_channel_order(sample)
    if scene.has_scale:
        return [_scale(sample, index, scale) for index in range(len(scene.bands))]
    if scale not in (None, "power"):
        raise BadInput(f"scale={scale} is for intensities, and this scene has phases. Leave the option out.")
    return ["power"] * len(scene.bands)


def _scale(sample: Sample, index: int, given: Scale | None) -> Scale:
    values, channel = sample.bands[index], sample.scene.polarimetry.channels[index]
    stated = given or sample.scene.bands[index].scale
    if not scales.is_decibels(values):
        if stated == "db" and len(values) >= ENOUGH and scales.is_linear(values):
            raise BadInput(f"{channel} is said to be in dB, and its values lie between 0 and 1. {SCALE_OPTIONS}")
        return stated or "power"
    median = np.median(values)
    if given not in (None, "db"):
        raise BadInput(f"{channel} is mostly negative (median {median:.3g}), so it cannot be {given}. Give scale=db.")
    if median < scales.LEAST_DB:
        raise BadInput(
            f"{channel} has a median of {median:.0f}, which looks like dB times 100. No scale= fits that. Divide the "
            "values by 100, or record the factor in the file with `gdal_edit -scale 0.01`."
        )
    return "db"


def _check_is_power(samples: Sequence[Sample]) -> None:
    """Refuse intensities of unstated scale that may be amplitudes.

    Snow or a flood can make one date unusual, so the majority of the dates decides.
    """
    unstated = [sample for sample in samples if _lacks_scale(sample)]
    doubtful = [
        sample
        for sample in unstated
        if scales.may_be_amplitude(dict(zip(sample.scene.polarimetry.channels, sample.bands, strict=True)))
    ]
    if len(doubtful) > len(unstated) / 2:
        medians = ", ".join(f"{np.median(band):.3g}" for band in doubtful[0].bands)
        raise BadInput(
            f"Neither the names nor the values (medians {medians}) tell whether {doubtful[0].scene.name} holds power "
            f"or amplitude. {SCALE_OPTIONS}"
        )


def _lacks_scale(sample: Sample) -> bool:
    """Return whether the sample holds linear intensities that are not marked as either power or amplitude."""
    if not sample.scene.has_scale or any(band.scale for band in sample.scene.bands):
        return False
    return all(len(band) and not scales.is_decibels(band) for band in sample.bands)


def _check_is_coherency(sample: Sample) -> None:
    """Refuse unnamed bands that were taken for a T3 if their values, averaged over 7 x 7 pixels, look like a C3."""
    if not sample.values.size or np.mean(sample.values[5] < sample.values[8]) < 0.55:
        return
    sums = []
    for cell in sample.cells:
        down, across = (min(size // 7, 32) for size in extent(cell))
        rows, columns = (slice(axis.start, axis.start + 7 * n) for axis, n in zip(cell, (down, across), strict=True))
        squares = sample.scene.stored_values((rows, columns))[[5, 8]].reshape(2, down, 7, across, 7)
        sums.append(squares.sum(axis=(2, 4), dtype=float).reshape(2, -1))
    second, third = np.hstack(sums)
    if is_covariance(second[third > 0], third[third > 0]):
        raise BadInput(
            "The bands have no names, and their values look like a C3, since the second diagonal term is the weakest. "
            "Give matrix=c3, or matrix=t3 if they are a T3 after all."
        )


def _check_channel_order(sample: Sample) -> None:
    """Refuse swapped channels. Cross-polar backscatter is weaker than co-polar on any ground, and equal in noise."""
    channels = sample.scene.polarimetry.channels
    if len(channels) != 2 or channels[0] not in ("HH", "VV") or channels[1] not in CROSS_POLAR:
        return
    co, cross = sample.values[list(sample.scene.polarimetry.diagonal)]
    if len(co) >= ENOUGH and np.mean(cross > co) > 0.8:
        raise BadInput(
            f"The band that channels= calls {channels[1]} is the stronger one, which a cross-polar channel never is. "
            "Name the channels in the order of the bands."
        )
