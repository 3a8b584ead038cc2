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
from scipy import fft, signal
from scipy.io import loadmat
from torch import nn

from feedhorn.radar.arrays import Array
from feedhorn.radar.echo_features import EchoViews
from feedhorn_training.networks.echo_fusion import HIDDEN, Scores, SparseAutoencoder, ViewFeatures
from feedhorn_training.simulators.bodies import CLASSES

app = FastAPI()
network = nn.Sequential(
    ViewFeatures(EchoViews().shapes), SparseAutoencoder().encoder, nn.Linear(HIDDEN, len(CLASSES) + 1), Scores()
).eval()


def views(wideband: Array, narrowband: Array) -> Array:
    profiles = fft.ifft(wideband[:100] * signal.windows.hamming(101), 128)
    profiles = np.roll(profiles, 40 - np.argmax(np.sum(np.abs(profiles) ** 2, 0)), 1)[:, :80]
    hrrp = np.sum(np.abs(profiles.reshape(20, 5, 80)) ** 2, 1)
    jtf = np.stack([_spectrogram(narrowband[:100], length, 5, 64) for length in (12, 28, 64)])
    rid = _spectrogram(profiles.T, 24, 25, 24).swapaxes(0, 1)
    return np.concatenate([np.log10(1 + 1e4 * view / view.max()).ravel() / 4 for view in (hrrp, jtf, rid)])


def _spectrogram(signals: Array, length: int, hop: int, bins: int) -> Array:
    """By the quicker of SciPy's two short-time transforms."""
    padded = np.pad(signals, [(0, 0)] * (signals.ndim - 1) + [(length // 2 - hop // 2,) * 2])
    window = signal.windows.hamming(length)
    _, _, spectra = signal.stft(
        padded, 1, window, length, length - hop, bins, return_onesided=False, boundary=None, padded=False
    )
    return np.asarray(fft.fftshift(np.abs(spectra) ** 2, -2).swapaxes(-1, -2)[..., : 100 // hop, :])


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
