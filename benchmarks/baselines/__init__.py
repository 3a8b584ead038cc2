"""Each task as one would write it first, behind plain FastAPI. Their weights are random, since only time counts."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
