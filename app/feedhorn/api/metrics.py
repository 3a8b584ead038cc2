"""Prometheus metrics. Each worker counts in files of its own, and any of them reports the sums."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import prometheus_client as prometheus
from prometheus_client import multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # set before this module is imported
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_own = prometheus.CollectorRegistry()
REQUESTS = prometheus.Counter("feedhorn_requests", "Requests answered.", ["route", "status"], registry=_own)
DURATION = prometheus.Histogram(
    "feedhorn_request_seconds",
    "Time from a request's headers to the end of its reply.",
    ["route"],
    buckets=SECONDS,
    registry=_own,
)
QUEUE = prometheus.Gauge(
    "feedhorn_queue", "Large requests that are waiting or running.", multiprocess_mode="livesum", registry=_own
)
WORKERS = prometheus.Gauge("feedhorn_workers", "Server processes.", multiprocess_mode="livesum", registry=_own)
WORKERS.set(1)


def report(gauges: Mapping[str, tuple[str, float]]) -> bytes:
    """Render all workers' metrics as text. `gauges` adds more by name, each with its description and value."""
    registry = prometheus.CollectorRegistry()
    if folder := os.environ.get(FOLDER_VARIABLE):
        _remove_dead_gauges(Path(folder))
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_own)
    registry.register(_Gauges(gauges))
    return prometheus.generate_latest(registry)


class _Gauges(Collector):
    def __init__(self, gauges: Mapping[str, tuple[str, float]]) -> None:
        self._gauges = gauges

    def collect(self) -> Iterable[Metric]:
        return [GaugeMetricFamily(f"feedhorn_{name}", *gauge) for name, gauge in self._gauges.items()]


def _remove_dead_gauges(folder: Path) -> None:
    """Remove the gauges of workers that have died. Their counters stay in the sums."""
    for path in folder.glob("gauge_live*.db"):
        try:
            os.kill(int(path.stem.rpartition("_")[2]), 0)
        except OSError:
            path.unlink(missing_ok=True)
