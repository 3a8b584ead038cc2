"""`python -m benchmarks.chip_peers.lit WORKERS BATCH PORT`"""

import sys
from typing import Any

import litserve
import numpy as np
from fastapi import Request

from benchmarks.chip_peers import classifier, prepare, reply
from feedhorn.core.arrays import Floats


class Chips(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.network = classifier().network

    def decode_request(self, request: Request) -> Floats:
        return prepare(request["file"].file.read())

    def predict(self, features: Floats) -> Floats:
        return self.network(features[np.newaxis])[0] if features.ndim == 3 else self.network(features)

    def encode_response(self, scores: Floats) -> dict[str, Any]:
        return reply(scores)


if __name__ == "__main__":
    workers, batch, port = map(int, sys.argv[1:])
    api = Chips(max_batch_size=batch, batch_timeout=0.001 * (batch > 1))
    server = litserve.LitServer(
        api, accelerator="cpu", workers_per_device=workers, healthcheck_path="/readyz", fast_queue=False
    )
    server.run(host="127.0.0.1", port=port, num_api_servers=workers, log_level="warning", generate_client_file=False)
