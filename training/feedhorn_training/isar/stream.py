"""An endless supply of simulated training images, which other processes make while the network trains."""

import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from feedhorn.core.threads import default_cores
from feedhorn.radar.isar.masks import NAMES
from feedhorn_training.isar.examples import GROUP_SIZE, write_examples
from feedhorn_training.isar.losses import Batch
from feedhorn_training.isar.masked_images import MAX_SHIFT

KEPT_GROUPS, QUEUED_GROUPS = 1200, 24  # of 10 MB each, on the device and on disk
WARPED_SHARE = 0.3


class Stream:
    """Draws batches from the latest images. How often an image is used depends on the machine's speed."""

    def __init__(self, seed: int, workers: Executor, folder: Path, device: torch.device) -> None:
        self._device, self._arrived = device, 0
        self._orders = (workers.submit(write_examples, folder / f"{group}.npy", [seed, group]) for group in count())
        self._queue: deque[Future[Path]] = deque(next(self._orders) for _ in range(QUEUED_GROUPS))
        self._kept: dict[str, Tensor] = {}

    @property
    def images(self) -> int:
        return self._arrived * GROUP_SIZE

    def batch(self, size: int, rng: Generator) -> Batch:
        if self._queue[0].done() or not self._arrived:
            self._keep(self._queue.popleft().result())
            self._queue.append(next(self._orders))
        chosen = self._sent(rng.integers(min(self._arrived, KEPT_GROUPS) * GROUP_SIZE, size=size))
        features, masks, is_other = (self._kept[name][chosen] for name in ("features", "mask", "is_other"))
        one_hot = masks[:, None] == torch.arange(len(NAMES), device=self._device)[:, None, None]
        with torch.autocast(self._device.type, enabled=False):
            transforms = self._sent(_transforms(size, masks.shape[-1], rng))
            grid = (functional.affine_grid(transforms, list(features.shape), align_corners=False) + 1) % 2 - 1
            images, shares = (
                functional.grid_sample(maps.float(), grid, padding_mode="border", align_corners=False)
                for maps in (features, one_hot)
            )
        return Batch(images, functional.avg_pool2d(shares, 2), is_other.float())

    def _keep(self, path: Path) -> None:
        """Put a file's examples in the place of the oldest."""
        examples, start = np.load(path, "r"), self._arrived % KEPT_GROUPS * GROUP_SIZE
        for name in examples.dtype.names:
            values = self._sent(np.array(examples[name]))
            if name not in self._kept:
                self._kept[name] = values.new_empty(KEPT_GROUPS * GROUP_SIZE, *values.shape[1:])
            self._kept[name][start : start + GROUP_SIZE] = values
        del examples
        path.unlink()
        self._arrived += 1

    def _sent(self, values: np.ndarray) -> Tensor:
        """Copy to the device. Only from pinned memory does that not wait for the GPU's earlier work."""
        tensor = torch.from_numpy(values)
        return tensor.pin_memory().to(self._device, non_blocking=True) if self._device.type == "cuda" else tensor


@contextmanager
def simulated_stream(seed: int, device: torch.device) -> Iterator[Stream]:
    with tempfile.TemporaryDirectory() as folder:
        workers = ProcessPoolExecutor(max(default_cores() - 1, 1), get_context("spawn"))
        try:
            yield Stream(seed, workers, Path(folder), device)
        finally:
            workers.shutdown(cancel_futures=True)


def _transforms(size: int, side: int, rng: Generator) -> np.ndarray:
    """Affine maps that mirror, transpose and shift by whole pixels. The last few also zoom, stretch and skew."""
    matrices = np.eye(2)[rng.permuted(np.tile([0, 1], (size, 1)), axis=1)] * rng.choice([-1, 1], (size, 2, 1))
    warped = matrices[size - round(WARPED_SHARE * size) :]
    warped += rng.normal(0, 0.1, warped.shape)
    warped *= rng.uniform(0.8, 1.05, (len(warped), 1, 1))
    shifts = rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, (size, 2, 1)) * 2 / side
    return np.concatenate([matrices, shifts], 2).astype(np.float32)
