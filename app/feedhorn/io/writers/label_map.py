"""A label map with all that its writers need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from feedhorn.core.arrays import Labels
from feedhorn.io.writers.bands import Bands
from feedhorn.scenes.georeference import Georeference

NODATA = 0


class LegendEntry(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def color(self) -> str: ...

    @property
    def code(self) -> int | float | str: ...


@dataclass(frozen=True)
class LabelMap:
    labels: Labels
    legend: Sequence[LegendEntry]
    georeference: Georeference
    familiar_share: float | None = None  # the share of pixels with data that resemble the training data
    notes: Mapping[str, str] = field(default_factory=dict)  # further tags
    layer: Bands | None = None  # the confidence, the probabilities or the familiarity, if that was asked for

    @property
    def tags(self) -> dict[str, str]:
        share = {} if self.familiar_share is None else {"FAMILIAR_SHARE": str(self.familiar_share)}
        return {**share, **self.notes}

    def palette(self) -> list[tuple[int, ...]]:
        """Return the RGB colour of each of the 256 ids."""
        colors = {entry.id: tuple(bytes.fromhex(entry.color[1:])) for entry in self.legend}
        return [colors.get(index, (0, 0, 0)) for index in range(256)]
