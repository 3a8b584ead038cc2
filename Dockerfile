FROM python:3.14-slim AS base

# Rasterio's wheel links to the system's expat.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --uid 10001 --create-home feedhorn \
    && install --directory --owner feedhorn /data

ENV FEEDHORN_HOST=0.0.0.0 \
    FEEDHORN_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/kernels \
    ORT_DISABLE_TELEMETRY=1

WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=90s \
    CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f\"http://127.0.0.1:{os.getenv('FEEDHORN_PORT') or 8000}/readyz\", timeout=5)"]
ENTRYPOINT ["feedhorn"]
CMD ["serve"]

# The wheel's extras bring CUDA and cuDNN, so the host needs only the driver. The two packages overwrite each other.
FROM base AS gpu
RUN version=$(python -c "import importlib.metadata as m; print(m.version('onnxruntime'))") \
    && pip uninstall --yes onnxruntime \
    && pip install --no-cache-dir "onnxruntime-gpu[cuda,cudnn]==$version"
ENV FEEDHORN_DEVICE=cuda \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001

FROM base AS cpu
USER 10001
