"""`python -m benchmarks.baselines.echoes PORT`: the echo pipeline in SciPy and eager PyTorch, behind plain FastAPI.

It checks nothing, and its weights are random, since only its time counts.
"""

import io
import sys
from typing import Any

import numpy as np
import torch
import uvicorn
from fastapi import FastAPI, UploadFile
from scipy.io import loadmat

from feedhorn.radar.echoes.features import EchoViews
from feedhorn_training.echoes.networks import EchoNet
from feedhorn_training.echoes.simulators.bodies import CLASSES
from harness.plain_echo_views import views

app = FastAPI()
network = EchoNet.untrained(EchoViews().shapes, len(CLASSES)).eval()


@app.get("/readyz")
def ready() -> None:
    pass


@app.post("/classify")
def classify(file: UploadFile) -> dict[str, Any]:
    content = file.file.read()
    echo = loadmat(io.BytesIO(content)) if content.startswith(b"MATLAB") else np.load(io.BytesIO(content))
    wideband, narrowband = echo["wideband"], echo["narrowband"].ravel()
    rows = [views(wideband[start:], narrowband[start:]) for start in range(0, len(wideband) - 99, 100)]
    with torch.inference_mode():
        scores = network(torch.from_numpy(np.stack(rows)).float()).mean(0).tolist()
    probabilities = dict(zip(CLASSES, scores, strict=False))
    return {"label": max(probabilities, key=probabilities.__getitem__), "probabilities": probabilities}


if __name__ == "__main__":
    torch.set_num_threads(1)  # quicker than two, for so small a network
    uvicorn.run(app, port=int(sys.argv[1]), access_log=False)
