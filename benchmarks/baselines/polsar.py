"""The baseline, as one would write it first: `python -m benchmarks.baselines.polsar MODEL.onnx PORT`.

From a zipped T3 folder or an npy to a GeoTIFF, with NumPy features and the whole scene in one run on all cores.
"""

import io
import os
import sys
import zipfile

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI, Request, Response
from rasterio.io import MemoryFile

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes.polarimetry import DIAGONAL, ELEMENTS, OFF_DIAGONAL

app = FastAPI()


@app.get("/readyz")
def ready() -> None:
    pass


def read(body: bytes) -> Floats:
    if not body.startswith(b"PK"):
        return np.asarray(np.load(io.BytesIO(body)))
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        config = archive.read("T3/config.txt").split()
        planes = [np.frombuffer(archive.read(f"T3/T{name}.bin"), "<f4") for name in ELEMENTS]
    return np.stack(planes).reshape(9, int(config[1]), int(config[4]))


@app.post("/classify")
async def classify(request: Request) -> Response:
    _, height, width = (t3 := read(await request.body())).shape
    padded = np.pad(t3, ((0, 0), (1, 1 + -height % 16), (1, 1 + -width % 16)), "edge")
    columns = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
    mean = (columns[..., :-2] + columns[..., 1:-1] + columns[..., 2:]) / 9
    power = {index: np.maximum(mean[index], 1e-10) for index in DIAGONAL}
    features = [np.log(plane) for plane in power.values()]
    for real, row, column in OFF_DIAGONAL:
        features.extend(mean[real : real + 2] / np.sqrt(power[row] * power[column]))
    scores = app.state.session.run(None, {"features": np.stack(features)[None]})[0][0]
    labels = (scores.argmax(axis=0)[:height, :width] + 1).astype(np.uint8)
    with MemoryFile() as file:
        with file.open(driver="GTiff", width=width, height=height, count=1, dtype="uint8") as dataset:
            dataset.write(labels, 1)
        return Response(file.read(), media_type="image/tiff")


if __name__ == "__main__":
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    app.state.session = onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
    uvicorn.run(app, port=int(sys.argv[2]))
