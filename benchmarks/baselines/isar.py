"""`python -m benchmarks.baselines.isar MODEL.onnx PORT`: a generator on ONNX Runtime, behind plain FastAPI."""

import io
import os
import sys

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI, Response, UploadFile
from PIL import Image

app = FastAPI()


@app.get("/readyz")
def ready() -> None:
    pass


@app.post("/segment")
def segment(file: UploadFile) -> Response:
    """Segment an image, with no checks of the input and no clean-up of the mask."""
    picture = Image.open(file.file)
    rgb = np.asarray(picture.resize((256, 256)).convert("RGB"), np.float32).transpose(2, 0, 1) / 127.5 - 1
    mask = app.state.session.run(None, {"features": rgb[None]})[0][0].argmax(0).astype(np.uint8)
    Image.fromarray(mask).resize(picture.size, Image.Resampling.NEAREST).save(buffer := io.BytesIO(), "PNG")
    return Response(buffer.getvalue(), media_type="image/png")


if __name__ == "__main__":
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    app.state.session = onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
    uvicorn.run(app, port=int(sys.argv[2]), access_log=False)
