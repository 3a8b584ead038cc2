"""The peer that analysts run: a boxcar filter, a random forest and a majority filter."""

import numpy as np
import scipy
from sklearn.ensemble import RandomForestClassifier

from feedhorn.core.arrays import Floats, Labels
from feedhorn.radar.scenes.pixel_features import log_coherences
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.speckle import boxcar

TREES, MAX_PIXELS = 50, 50_000


def forest_map(
    planes: Floats,
    polarimetry: Polarimetry,
    training: Labels,
    window: int = 7,
    majority: int = 9,
    rows: int | None = None,
) -> Labels:
    """Learn from the whole scene's labels, and map it, or so many of its first `rows`."""
    valid = polarimetry.span(planes) > 0
    pixels = log_coherences(boxcar(planes, window), polarimetry).reshape(len(planes), -1).T
    positions = np.random.default_rng(0).permutation(np.flatnonzero(training * valid))[:MAX_PIXELS]
    forest = RandomForestClassifier(TREES, random_state=0).fit(pixels[positions], training.flat[positions])
    valid = valid[:rows]
    ids = forest.predict(pixels[: valid.size]).reshape(valid.shape) * valid
    votes = [scipy.ndimage.uniform_filter(ids == class_id, majority, np.float32) for class_id in forest.classes_]
    return np.asarray(forest.classes_[np.argmax(votes, axis=0)] * valid, np.uint8)
