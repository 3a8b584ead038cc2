"""The echo recipe's two sources of data, simulated echoes and a user's, each with the text for the model's card."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.echoes.echo import LIGHT_SPEED, Echo
from feedhorn.radar.echoes.features import EchoViews
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.echoes.recognizer import Recognizer
from feedhorn.tasks.evaluation import compare
from feedhorn_training.echoes.augmentation import augment, swinging_points, windows
from feedhorn_training.echoes.examples import MIN_EXAMPLES, Examples
from feedhorn_training.echoes.labelled_echoes import LabelledEchoes
from feedhorn_training.echoes.simulated import FEATURES, simulate
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import Precession, Signature, noisy

SIMULATED_DATA = (
    "Simulated echoes of four generic shapes, at elevations of 10 to 25 and 31 to 45 degrees. The shapes are perfect "
    "conductors of varied size and proportions, and all classes precess alike. They scatter by physical optics or as "
    "scattering centres. About half of the echoes also have edge diffraction in any polarisation, stronger or weaker "
    "returns from the edges or the nose, or stray returns."
)
VALIDATION_SHARE = 0.02


class Simulated:
    features, classes = FEATURES, list(CLASSES)
    arrays = ()
    caution = 3  # a wrong class counts as this many needless unknowns
    reversible = True  # a precession played backwards is a precession
    split = "validation, on other bodies of the training kinds, with a fifth that should be unknown"
    input = (
        "The complex wideband echo (pulse by frequency, 9 to 11 GHz) or narrowband echo (10 GHz) of one body, or both, "
        "over at least 0.5 s at 200 pulses a second. Gain, phase and the body's range do not matter."
    )
    notes = (
        "This model was trained and tested on simulated echoes of generic shapes alone. It has seen no measured echo.",
        "A flat base can be taken for a round one if its rim returns little, because the rim is rounded or the "
        "electric field lies across it. That happens most often near an SNR of 0 dB.",
        "The narrowband echo alone needs an SNR of 10 dB or more. From it alone, the model cannot tell that an echo "
        "is unlike its training data, so send the wideband echo too.",
    )

    def examples(self, count: int, minutes: float | None, rng: Generator) -> tuple[Examples, Examples | None]:
        """Return the training examples and the validation examples."""
        own, other = rng.spawn(2)
        held_out = max(int(VALIDATION_SHARE * count), MIN_EXAMPLES)
        return simulate(count, minutes, own), simulate(held_out, minutes and VALIDATION_SHARE * minutes, other)

    def confusion(self, recognizer: Recognizer, validation: Examples) -> Confusion:
        results = [recognizer.scoring.result("", recognizer.network(row[None])[0]) for row in validation.rows]
        return compare([[*CLASSES, UNKNOWN][label] for label in validation.labels[:, 0]], results, self.classes)

    def sample(self, rng: Generator) -> Echo:
        motion = Precession(elevation=23, angle=3, frequency=2.5, phase=0)
        return noisy(Signature(CLASSES["flat_cone_cylinder"].body, 20, 26).echo(motion), 15, rng)


@dataclass(frozen=True)
class Recorded:
    data: LabelledEchoes
    reversible = False
    caution = 1
    split = "validation, from the training files"
    notes = (
        "The model was trained on windows of the echoes, with added noise, an uneven passband and lost pulses. It "
        "learnt the label unknown only from simulated point scatterers and noise, so a new target that resembles one "
        "of its classes may be taken for it.",
        "The sample input is a few simulated point scatterers, which belong to none of the classes.",
    )

    @property
    def features(self) -> EchoViews:
        return self.data.features

    @property
    def classes(self) -> list[str]:
        return list(self.data.training)

    @property
    def arrays(self) -> list[Array]:
        """The samples that it trains on, which a checkpoint must match."""
        return [part for own in self.data.training.values() for echo in own for part in echo.parts.values()]

    @property
    def input(self) -> str:
        features, radar = self.features, self.features.radar
        metres = features.cells * LIGHT_SPEED / features.cell_rate / 2
        parts = {
            "wideband": f"wideband echo (pulse by frequency, {radar.bandwidth / 1e9:g} GHz wide; the {metres:.3g} m "
            "around its strongest scatterer are used)",
            "narrowband": "narrowband echo",
        }
        wanted = parts[features.only] if features.only else " or ".join(parts.values()) + ", or both,"
        return (
            f"The complex {wanted} at {radar.carrier / 1e9:g} GHz, over at least {features.pulses} pulses at "
            f"{radar.prf:g} a second. Gain, phase and the target's range do not matter."
        )

    def examples(self, count: int, minutes: float | None, rng: Generator) -> tuple[Examples, Examples | None]:
        """Return the training examples and the validation examples."""
        held_out = windows(self.data.validation, self.features) if any(self.data.validation.values()) else None
        return augment(self.data.training, self.features, count, minutes, rng), held_out

    def confusion(self, recognizer: Recognizer, _validation: Examples) -> Confusion:
        """Return the confusion of whole held-out files, classified as the service would."""
        pairs = [(name, recognizer.classify(echo, "")) for name, own in self.data.validation.items() for echo in own]
        truth, results = zip(*pairs, strict=True)
        unknown_share = float(np.mean([result.label == UNKNOWN for result in results]))
        return replace(compare(truth, results, self.classes), unknown_share=unknown_share)

    def sample(self, rng: Generator) -> Echo:
        return noisy(swinging_points(self.features, self.features.radar, self.features.frequencies, 5, rng), 15, rng)


Source = Simulated | Recorded
