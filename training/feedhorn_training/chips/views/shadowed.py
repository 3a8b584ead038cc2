"""Views of targets that stand alone on open ground and cast a shadow, as vehicles do."""

from numpy.random import Generator

from feedhorn.core.arrays import Floats
from feedhorn.radar.chips.target import RankedTarget
from feedhorn_training.chips.datasets.augmentation import augmented_view, plain_view
from feedhorn_training.chips.datasets.cutouts import Cutout
from feedhorn_training.chips.datasets.labelled_chips import Chips
from feedhorn_training.chips.datasets.renderings import cropped, rendered
from feedhorn_training.chips.simulator import foreign

CROPPED_SHARE = 0.1
MARGIN = 16  # a view is this much wider than the network's input, so that the target must be found in it


class ShadowedViews:
    """Makes random views of chips. The share `augmented` is fully augmented, and the rest only rendered anew."""

    def __init__(self, chips: Chips, side: int, mirror: bool, augmented: float) -> None:
        self.features, self._side, self.mirror = RankedTarget(side), side + MARGIN, mirror
        self.augmented = augmented
        self._cutouts = [Cutout.of(chip, side, mask) for chip, mask in zip(chips.amplitudes, chips.masks, strict=True)]

    def of_chip(self, rng: Generator, index: int) -> Floats:
        """Return the features of a random view of a chip."""
        cutout = self._cutouts[index]
        if rng.random() < 1 - self.augmented:
            return self._rendered(plain_view(cutout, rng, self._side, self.mirror), rng, noise_share=0)
        donor = self._cutouts[rng.integers(len(self._cutouts))]
        return self._rendered(augmented_view(cutout, donor, rng, self._side, self.mirror), rng)

    def of_outlier(self, rng: Generator) -> Floats:
        """Return the features of a simulated picture that belongs to no class."""
        return self._rendered(foreign(rng, self._side), rng)

    def _rendered(self, chip: Floats, rng: Generator, noise_share: float = 0.4) -> Floats:
        down, across = rng.integers(-2, 3, 2)
        chip = rendered(chip, rng, self.features.side, noise_share)
        if rng.random() < CROPPED_SHARE:
            chip = cropped(chip, rng, self.features.side)
        return self.features(chip, (down, across))
