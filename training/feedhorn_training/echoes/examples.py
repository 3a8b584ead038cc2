"""Training examples: rows of views with their labels, packed so that many fit in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array, Floats

NO_LABEL = -100  # PyTorch's losses skip it
LEVELS = 255

Labels = tuple[int, int]  # that of an echo with its wideband part, and that of its narrowband part alone


@dataclass(frozen=True)
class Examples:
    """The label after the last class's marks a foreign echo, one that belongs to no class."""

    packed: Array  # uint8 rows of `EchoViews`, from 0 to `LEVELS`
    labels: Array  # (examples, 2)

    @classmethod
    def of(cls, examples: Sequence[tuple[Floats, Labels]]) -> "Examples":
        rows, labels = zip(*examples, strict=True)
        return cls((np.concatenate(rows) * LEVELS + 0.5).astype(np.uint8), np.array(labels))

    @classmethod
    def joined(cls, groups: Iterable["Examples"], count: int, width: int) -> "Examples":
        """Gather `count` examples as they are made, without holding any twice."""
        whole, start = cls(np.empty((count, width), np.uint8), np.empty((count, 2), int)), 0
        for group in groups:
            span = slice(start, start + len(group))
            whole.packed[span], whole.labels[span], start = group.packed, group.labels, span.stop
        return whole

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: slice | Array) -> "Examples":
        return Examples(self.packed[chosen], self.labels[chosen])

    @property
    def rows(self) -> Floats:
        return np.asarray(self.packed / np.float32(LEVELS))
