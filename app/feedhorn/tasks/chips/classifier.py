"""From a chip's amplitudes to a network's input, and from the network's scores to a result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from feedhorn.errors import BadBundle, BadInput
from feedhorn.radar.arrays import Floats
from feedhorn.radar.crops import FilteredCrop, ModeStack
from feedhorn.radar.target import RankedTarget
from feedhorn.runtime.engine import Model
from feedhorn.tasks.classes import UNKNOWN, Result
from feedhorn.tasks.preprocessing import load_features

Features = RankedTarget | FilteredCrop | ModeStack
KINDS: Sequence[type[Features]] = (RankedTarget, FilteredCrop, ModeStack)
DECIMALS = 6


@dataclass(frozen=True)
class Classifier:
    """`network` takes (chips, channels, side, side) to each class's probability, then novelty if it judges that."""

    features: Features
    network: Callable[[Floats], Floats]
    classes: Sequence[str]
    unknown_above: float | None = None

    def classify(self, amplitude: Floats, name: str) -> Result:
        return self.result(name, self.network(self.prepare(amplitude, name)[None])[0])

    def prepare(self, amplitude: Floats, name: str) -> Floats:
        check_size(amplitude, self.features.side, name)
        return self.features(amplitude)

    def result(self, name: str, scores: Floats) -> Result:
        if len(scores) != len(self.classes) + (self.unknown_above is not None):
            raise BadBundle("The network's scores do not fit the classes in its manifest.")
        values = scores.astype(np.float64).round(DECIMALS).tolist()
        probabilities = dict(zip(self.classes, values, strict=False))
        best = max(probabilities, key=probabilities.__getitem__)
        is_novel = self.unknown_above is not None and values[-1] > self.unknown_above
        return Result(
            name=name, label=UNKNOWN if is_novel else best, confidence=probabilities[best], probabilities=probabilities
        )


@lru_cache(256)
def classifier_of(model: Model) -> Classifier:
    manifest = model.bundle.manifest
    classes = [entry.name for entry in manifest.classes]
    return Classifier(load_features(model.bundle, KINDS), model.network, classes, manifest.unknown_above)


def check_size(amplitude: Floats, side: int, name: str) -> None:
    if min(amplitude.shape) < side // 2:
        raise BadInput(
            f"{name} has {amplitude.shape[0]} x {amplitude.shape[1]} pixels, and the model needs at least "
            f"{side // 2} each way. Cut a wider chip around the target, best {side} or more, and do not enlarge it."
        )
