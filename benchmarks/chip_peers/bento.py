"""`bentoml serve benchmarks.chip_peers.bento:Chips`, or `:BatchedChips`"""

import os
from pathlib import Path
from typing import Any

import bentoml
import numpy as np

from benchmarks.chip_peers import classifier, classify, prepare, reply

SETTINGS = {
    "workers": len(os.sched_getaffinity(0)),
    "logging": {"access": {"enabled": False}},
    "metrics": {"enabled": False},
}


@bentoml.service(**SETTINGS)
class Chips:
    @bentoml.api
    async def predict(self, file: Path) -> dict[str, Any]:
        return classify(file.read_bytes())


@bentoml.service(**SETTINGS)
class BatchedChips:
    @bentoml.api(batchable=True, max_batch_size=32)
    def predict(self, file: list[Path]) -> list[dict[str, Any]]:
        return [reply(row) for row in classifier().network(np.stack([prepare(path.read_bytes()) for path in file]))]
