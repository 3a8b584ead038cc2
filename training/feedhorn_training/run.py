"""What every recipe is told."""

import hashlib
import math
from dataclasses import asdict, dataclass
from typing import Any

import torch
from pydantic import JsonValue

from feedhorn.bundles.manifest import Class, Figure, Manifest, Training
from feedhorn.radar.accuracy import Confusion
from feedhorn.tasks.preprocessing import Named, describe_features
from feedhorn_training.bundling import Destination


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    weight_decay: float = 0.05
    muon_factor: float = 0  # above 0, convolutions learn under Muon, at this many times the rate

    @property
    def parameters(self) -> dict[str, JsonValue]:
        return asdict(self)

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
        return Figure(
            split=split, samples=confusion.images or confusion.samples, simulated=self.simulated, metrics=metrics
        )


@dataclass(frozen=True)
class Run:
    recipe: str
    destination: Destination
    schedule: Schedule
    provenance: Provenance
    device: torch.device

    def manifest(
        self, weights: bytes, features: Named, classes: list[Class], parameters: dict[str, JsonValue], **of_task: Any
    ) -> Manifest:
        """`of_task` are the fields that differ from task to task."""
        data = self.provenance
        return Manifest(
            format_version=1,
            description=data.description or f"{self.recipe} with {len(classes)} classes",
            sha256=hashlib.sha256(weights).hexdigest(),
            preprocessing=describe_features(features),
            classes=classes,
            training=Training(
                recipe=self.recipe, parameters=parameters, data=data.source, terms=data.terms, simulated=data.simulated
            ),
            **of_task,
        )
