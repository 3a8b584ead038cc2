"""From an echo to windows for a network, and from their scores to a result."""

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
    start: float = Field(description="In seconds from the first pulse.")
    label: str | None
    confidence: float | None


class EchoResult(Result):
    views: list[str] = Field([], description="Those that the echo had the parts for: hrrp, jtf and rid.")
    windows: list[Window] = Field([], description="The stretches that were classified, and whose scores were averaged.")

    @property
    def cells(self) -> Cells:
        return {**super().cells, "views": " ".join(self.views), "windows": len(self.windows)}


class EchoClassification(Classification):
    result_type = EchoResult

    results: list[EchoResult] = Field(description="One for each file, in the order sent.")  # type: ignore[assignment]


@dataclass(frozen=True)
class Recognizer:
    """`network` takes rows of `features` to the scores that `scoring` reads."""

    features: EchoViews
    network: Callable[[Floats], Floats]
    scoring: Scoring

    def classify(self, echo: Echo, name: str, apply: Callable[..., Iterable[Floats]] = map) -> EchoResult:
        """`apply` is a `map`, which may run the windows of a long record side by side."""
        echo, starts = self.windows(echo, name)
        groups = [starts[first : first + WINDOWS_AT_ONCE] for first in range(0, len(starts), WINDOWS_AT_ONCE)]
        scores = apply(lambda group: self.network(self.features(echo, group)), groups)
        return self.result(name, echo, starts, np.array(list(chain.from_iterable(scores))))

    def windows(self, echo: Echo, name: str) -> tuple[Echo, list[int]]:
        """The echo as the model's radar would have it, and the first pulses of the fewest windows that cover it."""
        length = self.features.pulses
        echo = conform(echo, self.features, name)
        count = -(-(echo.pulses - 1) // length)  # a last pulse alone is not worth a window
        return echo, [index * (echo.pulses - length) // max(count - 1, 1) for index in range(count)]

    def result(self, name: str, echo: Echo, starts: list[int], scores: Floats) -> EchoResult:
        each = [self.scoring.result(name, row) for row in scores]
        whole = each[0] if len(each) == 1 else self.scoring.result(name, self._mean(scores))
        windows = [
            Window(start=start / echo.radar.prf, label=result.label, confidence=result.confidence)
            for start, result in zip(starts, each, strict=True)
        ]
        return EchoResult(**dict(whole), views=[view for view in VIEWS if VIEWS[view] in echo.parts], windows=windows)

    def _mean(self, scores: Floats) -> Floats:
        """A window that shows no class has no say in which class it is."""
        if self.scoring.unknown_above is None:
            return np.asarray(scores.mean(0))
        weights = 1 - scores[:, -1].astype(np.float64) + 1e-9
        return np.append(np.average(scores[:, :-1], 0, weights), scores[:, -1].mean())


@per_model
def recognizer_of(model: Model) -> Recognizer:
    return Recognizer(load_features(model.bundle, [EchoViews]), model.network, Scoring.of(model.bundle.manifest))
