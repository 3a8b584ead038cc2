"""Classifies an echo: cuts it into windows, scores each with the network, and averages the scores."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from pydantic import BaseModel, Field

from feedhorn.core.arrays import Floats
from feedhorn.radar.echoes.echo import Echo
from feedhorn.radar.echoes.features import VIEWS, EchoViews
from feedhorn.radar.echoes.resampling import conform
from feedhorn.runtime.engine import Model, per_model
from feedhorn.tasks.classes import Cells, Classification, Result, Scoring
from feedhorn.tasks.preprocessing import load_features

WINDOWS_AT_ONCE = 8


class Window(BaseModel):
    start: float = Field(description="When the window starts, in seconds from the first pulse.")
    label: str | None
    confidence: float | None


class EchoResult(Result):
    views: list[str] = Field([], description="Which of the views hrrp, jtf and rid could be made from the echo.")
    windows: list[Window] = Field(
        [], description="The spans of pulses that were classified. Their scores were averaged."
    )

    @property
    def cells(self) -> Cells:
        return {**super().cells, "views": " ".join(self.views), "windows": len(self.windows)}


class EchoClassification(Classification):
    result_type = EchoResult

    results: list[EchoResult] = Field(description="One for each file, in the order sent.")  # type: ignore[assignment]


@dataclass(frozen=True)
class Recognizer:
    """An echo model. Its network maps each window's row of features to a row of scores."""

    features: EchoViews
    network: Callable[[Floats], Floats]
    scoring: Scoring

    def classify(self, echo: Echo, name: str, apply: Callable[..., Iterable[Floats]] = map) -> EchoResult:
        """Classify an echo. Pass a thread pool's `map` as `apply` to score a long record's windows in parallel."""
        echo, starts = self.windows(echo, name)
        groups = [starts[first : first + WINDOWS_AT_ONCE] for first in range(0, len(starts), WINDOWS_AT_ONCE)]
        if len(groups) == 1:  # a single group gains nothing from a thread
            apply = map
        scores = apply(lambda group: self.network(self.features(echo, group)), groups)
        return self.result(name, echo, starts, np.array(list(chain.from_iterable(scores))))

    def windows(self, echo: Echo, name: str) -> tuple[Echo, list[int]]:
        """Resample the echo to the model's radar, and list the first pulses of the fewest windows that cover it."""
        length = self.features.pulses
        echo = conform(echo, self.features, name)
        count = math.ceil((echo.pulses - 1) / length)  # a last pulse alone is not worth a window
        last_start = echo.pulses - length
        return echo, [index * last_start // max(count - 1, 1) for index in range(count)]

    def result(self, name: str, echo: Echo, starts: list[int], scores: Floats) -> EchoResult:
        """Combine the windows' scores, a row for each, into the echo's result."""
        each = [self.scoring.result(name, row) for row in scores]
        whole = each[0] if len(each) == 1 else self.scoring.result(name, self._mean(scores))
        windows = [
            Window(start=start / echo.radar.prf, label=result.label, confidence=result.confidence)
            for start, result in zip(starts, each, strict=True)
        ]
        views = [view for view, part in VIEWS.items() if part in echo.parts]
        return EchoResult(**dict(whole), views=views, windows=windows)

    def _mean(self, scores: Floats) -> Floats:
        """Average the windows' scores. The more novel a window is, the less its class probabilities count."""
        if self.scoring.unknown_above is None:
            return np.asarray(scores.mean(0))
        probabilities, novelty = scores[:, :-1], scores[:, -1]
        weights = 1 - novelty.astype(np.float64) + 1e-9
        return np.append(np.average(probabilities, 0, weights), novelty.mean())


@per_model
def recognizer_of(model: Model) -> Recognizer:
    return Recognizer(load_features(model.bundle, [EchoViews]), model.network, Scoring.of(model.bundle.manifest))
