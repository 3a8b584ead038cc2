"""Training examples: rows of views with their labels, packed so that many fit in memory."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.echoes.features import EchoViews

NO_LABEL = -100  # PyTorch's losses skip it
LEVELS = 255
MIN_EXAMPLES = 512  # this many are made even when the time budget is spent

Labels = tuple[int, int]  # the label of an echo with its wideband part, and of its narrowband part alone


@dataclass(frozen=True)
class Examples:
    """Packed examples. The label after the last class's marks a foreign echo, one that belongs to no class."""

    packed: Array  # uint8 rows of `EchoViews`, from 0 to `LEVELS`
    labels: Array  # (examples, 2)

    @classmethod
    def of(cls, examples: Sequence[tuple[Floats, Labels]]) -> Examples:
        rows, labels = zip(*examples, strict=True)
        return cls((np.concatenate(rows) * LEVELS + 0.5).astype(np.uint8), np.array(labels))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: slice | Array) -> Examples:
        return Examples(self.packed[chosen], self.labels[chosen])

    @property
    def rows(self) -> Floats:
        return np.asarray(self.packed / np.float32(LEVELS))


def reversal(features: EchoViews) -> Array:
    """Return the permutation of a row that gives the views of the echo reversed in time, with Doppler negated."""
    views, start = [], 0
    for view, shape in features.shapes.items():
        order = np.flip(start + np.arange(math.prod(shape)).reshape(shape), 0 if view == "rid" else 1)
        views.append(order if view == "hrrp" else np.roll(order[..., ::-1], 1, 2))
        start += order.size
    return np.concatenate(views, None)


def gather(jobs: Iterator[Callable[[], Examples]], each: int, count: int, minutes: float | None = None) -> Examples:
    """Run jobs of `each` examples on all cores, until there are `count` examples or the time is up."""
    deadline, groups = time.monotonic() + 60 * (minutes or math.inf), math.ceil(count / each)
    numbered = zip(range(groups), jobs, strict=False)
    in_time = takewhile(lambda pair: pair[0] * each < MIN_EXAMPLES or time.monotonic() < deadline, numbered)
    done = Parallel(-1, return_as="generator")(delayed(job)() for _, job in in_time)
    labels, filled = np.empty((groups * each, 2), int), 0
    for group in tqdm(done, "Making examples", groups, disable=None):
        if not filled:  # one array is filled as the groups arrive, so that none is held twice
            packed = np.empty((groups * each, group.packed.shape[1]), np.uint8)
        packed[filled : filled + each], labels[filled : filled + each] = group.packed, group.labels
        filled += each
    return Examples(packed, labels)[:filled]
