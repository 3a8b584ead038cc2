"""Classifies a chip's amplitudes with a model's preprocessing and network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from feedhorn.core.arrays import Floats
from feedhorn.errors import BadInput
from feedhorn.radar.chips.crops import FilteredCrop, ModeStack
from feedhorn.radar.chips.pixel_size import PixelSize, stated_size
from feedhorn.radar.chips.target import RankedMiddle, RankedTarget
from feedhorn.runtime.engine import Model, per_model
from feedhorn.tasks.classes import Result, Scoring
from feedhorn.tasks.preprocessing import load_features

Features = RankedTarget | RankedMiddle | FilteredCrop | ModeStack
KINDS: Sequence[type[Features]] = (RankedTarget, RankedMiddle, FilteredCrop, ModeStack)
MIN_SIDE, MIN_TARGET_SIDE = 16, 32  # the smallest side of any chip, and of one in which a target must be found


@dataclass(frozen=True)
class Classifier:
    """A chip model. Its network maps features of shape (chips, channels, side, side) to a row of scores for each."""

    features: Features
    network: Callable[[Floats], Floats]
    scoring: Scoring
    pixel_size: PixelSize | None = None

    def classify(self, amplitude: Floats, name: str) -> Result:
        features = self.prepare(amplitude, name)
        scores = self.network(features[None])
        return self.scoring.result(name, scores[0])

    def prepare(self, amplitude: Floats, name: str) -> Floats:
        """Compute the network's input for one chip. `name` names its file in an error message."""
        check_size(amplitude, self.features, name)
        return self.features(amplitude)


@per_model
def classifier_of(model: Model) -> Classifier:
    manifest = model.bundle.manifest
    pixel_size = stated_size(manifest.pixel_size or [])
    return Classifier(load_features(model.bundle, KINDS), model.network, Scoring.of(manifest), pixel_size)


def check_size(amplitude: Floats, features: Features, name: str) -> None:
    least = MIN_SIDE if isinstance(features, RankedMiddle) else min(features.side // 2, MIN_TARGET_SIDE)
    if min(amplitude.shape) < least:
        raise BadInput(
            f"{name} has {amplitude.shape[0]} x {amplitude.shape[1]} pixels, and the model needs at least {least} "
            f"each way. Cut a wider chip around the target, ideally {features.side} or more. Do not enlarge it."
        )
