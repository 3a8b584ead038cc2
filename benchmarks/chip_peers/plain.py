"""`python -m benchmarks.chip_peers.plain WORKERS PORT`"""

import sys
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, UploadFile

from benchmarks.chip_peers import classify

app = FastAPI()


@app.get("/readyz")
def ready() -> None:
    pass


@app.post("/predict")
def predict(file: UploadFile) -> dict[str, Any]:
    """Classify a chip in the way that FastAPI's manual advises for an upload and for blocking work."""
    return classify(file.file.read())


@app.post("/bare")
async def bare(request: Request) -> dict[str, Any]:
    """Classify a chip with the least overhead that FastAPI allows: no form and no thread."""
    return classify(await request.body())


if __name__ == "__main__":
    uvicorn.run("benchmarks.chip_peers.plain:app", workers=int(sys.argv[1]), port=int(sys.argv[2]), access_log=False)
