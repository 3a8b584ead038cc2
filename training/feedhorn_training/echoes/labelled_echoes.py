"""Reads a folder that has a subfolder of echoes for each class, and resamples them to one radar."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import median_low

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.io.sources.files import LocalFile
from feedhorn.radar.echoes.echo import Echo, Radar
from feedhorn.radar.echoes.features import CELLS_PER_RESOLUTION, HRRP_ROWS, EchoViews
from feedhorn.radar.echoes.resampling import conform
from feedhorn.radar.echoes.views import power, range_profiles
from feedhorn.tasks.echoes.classifying import read_for
from feedhorn.tasks.echoes.reading import EchoOptions
from feedhorn_training.common.reading import read_all, training_folders

USUAL = EchoViews()
WINDOW_SECONDS, MAX_PULSES = 0.5, 400
MIN_FREQUENCIES, MAX_CELLS, SPARE_CELLS = 16, 512, 4
FAINTEST_DB = -25  # a scatterer further below the strongest does not count towards a target's length

ByClass = dict[str, list[Echo]]


@dataclass(frozen=True)
class LabelledEchoes:
    features: EchoViews
    training: ByClass
    validation: ByClass


@dataclass(frozen=True)
class _Summary:
    """What the choice of views needs to know of one file."""

    radar: Radar
    seconds: float
    has_narrowband: bool
    frequencies: int  # 0 without a wideband part
    reach: float  # the delay in seconds between the strongest scatterer and the furthest


def read_folder(
    path: Path, only: Sequence[str], options: EchoOptions, pulses: int | None, validation_share: float, seed: int
) -> LabelledEchoes:
    """Choose views that suit the echoes, read them as the service would, and hold out some files of each class."""
    folders = training_folders(path, only, "echoes")
    files = list(chain.from_iterable(folders.values()))
    summaries = iter(read_all(lambda file: _summarise(options.read(file, USUAL.radar)), files))
    features = _views([[next(summaries) for _ in found] for found in folders.values()], pulses)

    def read(file: LocalFile) -> Echo:
        return conform(read_for(features, file, options), features, file.name)

    echoes, rng = iter(read_all(read, files)), np.random.default_rng(seed)
    data = LabelledEchoes(features, {}, {})
    for name, found in folders.items():
        own, held_out = [next(echoes) for _ in found], math.ceil(validation_share * len(found))
        shuffled = [own[index] for index in rng.permutation(len(own))]
        data.validation[name], data.training[name] = shuffled[:held_out], shuffled[held_out:]
    return data


def _summarise(echo: Echo) -> _Summary:
    summary = _Summary(echo.radar, echo.pulses / echo.radar.prf, echo.narrowband is not None, 0, 0)
    if echo.wideband is None:
        return summary
    count = echo.wideband.shape[1]
    profile = power(range_profiles(echo.wideband[:MAX_PULSES], count)).mean(0)
    floor = max(profile.max() * 10 ** (FAINTEST_DB / 10), 3 * np.quantile(profile, 0.25))
    offsets = (np.flatnonzero(profile > floor) - profile.argmax() + count // 2) % count - count // 2
    return replace(summary, frequencies=count, reach=np.abs(offsets).max(initial=0) / echo.radar.bandwidth)


def _views(classes: list[list[_Summary]], pulses: int | None) -> EchoViews:
    """Choose views for the median radar and the parts that the files have, with cells for the longest class."""
    files = list(chain.from_iterable(classes))
    wide = [file for file in files if file.frequencies]
    radar = Radar(
        median_low(file.radar.prf for file in files),
        median_low(file.radar.carrier for file in files),
        median_low(file.radar.bandwidth for file in wide or files),
    )
    features = EchoViews(radar, pulses=pulses or _window([file.seconds * radar.prf for file in files], radar))
    if not wide:
        return replace(features, only="narrowband")
    frequencies = median_low(file.frequencies for file in wide)
    if frequencies < MIN_FREQUENCIES:
        raise BadInput(f"Wideband echoes need {MIN_FREQUENCIES} frequencies or more, and these have {frequencies}.")
    reach = max(np.median([file.reach for file in own if file.frequencies] or [0]) for own in classes)
    wanted = max(2 * (math.ceil(reach * features.cell_rate) + SPARE_CELLS), USUAL.cells)
    cells = min(wanted, int(CELLS_PER_RESOLUTION * (frequencies - 1) - 0.01))
    if cells > MAX_CELLS:
        raise BadInput(
            f"The targets need {cells} range cells, and the limit is {MAX_CELLS}. "
            "Keep a narrower band of each echo, or remove what lies far from its target."
        )
    only = None if any(file.has_narrowband for file in files) else "wideband"
    return replace(features, frequencies=frequencies, cells=cells, only=only)  # type: ignore[arg-type]


def _window(lengths: list[float], radar: Radar) -> int:
    """Choose a window's pulses: about half a second, or the shortest record.

    A record far shorter than the rest does not shorten the window, and is refused later.
    """
    usual = min(max(WINDOW_SECONDS * radar.prf, USUAL.pulses), MAX_PULSES, median_low(lengths))
    pulses = max(min(*lengths, usual), usual / 2)
    return max(round(pulses) // HRRP_ROWS, 1) * HRRP_ROWS
