"""What every recipe is told."""

import math
from dataclasses import dataclass

import torch

from feedhorn.bundles.manifest import Figure
from feedhorn.radar.accuracy import Confusion
from feedhorn_training.bundling import Destination


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    weight_decay: float = 0.05

    def rate_at(self, step: int) -> float:
        """A linear rise over the first tenth, under a cosine fall."""
        rise = min((step + 1) / (0.1 * self.steps), 1)
        return self.learning_rate * rise * (1 + math.cos(math.pi * step / self.steps)) / 2


@dataclass(frozen=True)
class Provenance:
    description: str
    source: str
    terms: str
    simulated: bool

    def figure(self, split: str, confusion: Confusion) -> Figure:
        metrics = {name: round(value, 5) for name, value in confusion.metrics.items()}
        return Figure(split=split, samples=confusion.samples, simulated=self.simulated, metrics=metrics)


@dataclass(frozen=True)
class Run:
    recipe: str
    destination: Destination
    schedule: Schedule
    provenance: Provenance
    device: torch.device
