FROM python:3.11-slim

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

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["feedhorn"]
CMD ["serve"]
