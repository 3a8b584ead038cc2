"""A training run's settings: its schedule, destination, provenance and device."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import torch
from pydantic import JsonValue

from feedhorn.bundles.manifest import Class, Manifest
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination
from feedhorn.tasks.preprocessing import Named, describe_features


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    weight_decay: float = 0.05
    muon_factor: float = 0  # if above 0, convolutions are trained with Muon, at this many times the learning rate
    minutes: float | None = None  # a time budget, which is kept by leaving out steps

    @property
    def parameters(self) -> dict[str, JsonValue]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def with_time_share(self, share: float) -> Self:
        """Return the same schedule with a share of the time budget, for one of several stages."""
        return replace(self, minutes=self.minutes and share * self.minutes)

    def rate_at(self, step: int) -> float:
        """Return the learning rate: a linear warm-up over the first tenth of the steps, times a cosine decay."""
        warm_up = min((step + 1) / (0.1 * self.steps), 1)
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2


@dataclass(frozen=True)
class Run:
    recipe: str
    destination: Destination
    schedule: Schedule
    provenance: Provenance
    device: torch.device

    def manifest(
        self,
        weights: bytes,
        features: Named,
        classes: list[Class],
        parameters: dict[str, JsonValue],
        **task_fields: Any,
    ) -> Manifest:
        preprocessing = describe_features(features)
        return self.provenance.manifest(
            self.recipe, weights, classes, parameters, preprocessing=preprocessing, **task_fields
        )
