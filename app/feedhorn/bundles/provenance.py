"""Where a model's data came from, and the parts of a manifest that say so."""

import hashlib
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from feedhorn.bundles.manifest import Class, Figure, Manifest, Training
from feedhorn.radar.accuracy import Confusion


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

    def manifest(
        self, recipe: str, weights: bytes | None, classes: list[Class], parameters: dict[str, JsonValue], **of_task: Any
    ) -> Manifest:
        """Build a manifest. `of_task` holds the manifest's fields that depend on the task."""
        return Manifest(
            format_version=1,
            description=self.description or f"{recipe} with {len(classes)} classes",
            sha256=hashlib.sha256(weights).hexdigest() if weights else None,
            classes=classes,
            training=Training(
                recipe=recipe, parameters=parameters, data=self.source, terms=self.terms, simulated=self.simulated
            ),
            **of_task,
        )
