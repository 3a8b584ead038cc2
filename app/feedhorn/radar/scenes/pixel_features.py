"""Log powers and coherences of single pixels, for a scene of any polarimetry and any number of periods."""

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import Polarimetry

MIN_SHARE = 1e-4  # a floor, as a share of the total power, since a measured power may be zero or negative
COHERENCE_GAIN = 1.2
SEASONS = 8  # a longer series is reduced to this many means, and to statistics of each power's change
CHANGE_GAIN = 6.0


def pixel_features(planes: Floats, polarimetry: Polarimetry) -> Floats:
    """Return the (features, H, W) features, which are zero at nodata."""
    if polarimetry.periods == 1:
        return log_coherences(planes, polarimetry)
    single = polarimetry.one_period
    periods = np.split(planes, polarimetry.periods)
    series = np.stack([log_coherences(period, single) for period in periods])
    if len(series) <= SEASONS:
        return np.concatenate(series)
    mean = np.asarray(sum(series) / np.float32(len(series)))
    seasons = [sum(run) / len(run) for run in np.array_split(series, SEASONS)]
    return np.concatenate([*seasons, *(_changes(series[:, index], mean[index]) for index in single.diagonal)])


def power_features(polarimetry: Polarimetry) -> list[int]:
    """Return the indices of the log powers among `pixel_features`."""
    return list(polarimetry.diagonal[: SEASONS * len(polarimetry.channels)])


def log_coherences(planes: Floats, polarimetry: Polarimetry) -> Floats:
    """Replace each power by its natural logarithm and each complex term by its coherence. Nodata becomes zero."""
    total = polarimetry.span(planes)
    floor = np.where(total > 0, total * np.float32(MIN_SHARE), np.float32(1))
    features = np.empty(planes.shape, np.float32)
    for index in polarimetry.diagonal:
        np.maximum(planes[index], floor, out=features[index])
    flat = features.reshape(len(planes), -1)
    for real, row, column in polarimetry.off_diagonal:
        for part in (real, real + 1):
            _normalise(planes[part].ravel(), flat[row], flat[column], flat[part])
    for index in polarimetry.diagonal:
        np.log(features[index], out=features[index])  # NumPy's logarithm is vectorised and Numba's is not
    return features


def from_log_coherences(features: Floats, polarimetry: Polarimetry) -> Floats:
    """Invert `log_coherences`. The result is valid only where there is data."""
    planes = features.copy()
    for index in polarimetry.diagonal:
        planes[index] = np.exp(features[index])
    for real, row, column in polarimetry.off_diagonal:
        planes[real : real + 2] *= np.sqrt(planes[row]) * np.sqrt(planes[column]) / COHERENCE_GAIN
    return planes


def _changes(series: Floats, mean: Floats) -> Floats:
    """Return a log power's spread over time, its extremes, and its steepest fall and rise."""
    steps = np.diff(series, axis=0)
    spread = np.sqrt(sum(np.square(series - mean)) / len(series))
    changes = [3 * spread, series.min(axis=0) - mean, series.max(axis=0) - mean, steps.min(axis=0), steps.max(axis=0)]
    return np.asarray(CHANGE_GAIN * np.stack(changes), np.float32)


@kernel
def _normalise(term: Floats, first: Floats, second: Floats, out: Floats) -> None:
    one, gain = np.float32(1), np.float32(COHERENCE_GAIN)
    for i in range(len(term)):
        out[i] = gain * min(max(term[i] / (np.sqrt(first[i]) * np.sqrt(second[i])), -one), one)
