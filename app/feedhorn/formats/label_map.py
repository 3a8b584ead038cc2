"""A label map with all that its writers need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from feedhorn.formats.georeference import Georeference
from feedhorn.radar.arrays import Labels

NODATA = 0


class LegendEntry(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def color(self) -> str: ...


@dataclass(frozen=True)
class LabelMap:
    labels: Labels
    legend: Sequence[LegendEntry]
    georeference: Georeference

    def palette(self) -> list[tuple[int, ...]]:
        """RGB of each of the 256 ids."""
        colors = {entry.id: tuple(bytes.fromhex(entry.color[1:])) for entry in self.legend}
        return [colors.get(index, (0, 0, 0)) for index in range(256)]
