"""The usual first classifier of chips: an SVM on 32 x 32 pixels."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import central


def svm_labels(training: Sequence[Floats], truth: Array, tests: Sequence[Floats], crop: int) -> Array:
    """Learn from `training` and label `tests`. The middle `crop` pixels are resized, on a standardised log scale."""

    def rows(chips: Sequence[Floats]) -> Array:
        small = (Image.fromarray(central(chip, crop)).resize((32, 32), Image.Resampling.BILINEAR) for chip in chips)
        return np.asarray(scale(np.log1p([np.asarray(picture).ravel() for picture in small], dtype=float), axis=1))

    return np.asarray(SVC(C=10).fit(rows(training), truth).predict(rows(tests)))
