"""What a scrape sees: the metrics of every Onset process on this machine, and of its GPUs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import pynvml
from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from serve_app.telemetry.metrics import REGISTRY

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


def scrape() -> bytes:
    return generate_latest(_Everything())


def has_warm_replica() -> bool:
    """An upstream replica counts even with its upstreams down, since it has nothing to load."""
    signs = ("onset_replicas", "onset_upstreams_down")
    counts = (metric for metric in _Everything().collect() if metric.name in signs)
    return any(sample.value for metric in counts for sample in metric.samples)


class _Everything:
    def collect(self) -> Iterator[Metric]:
        folder = os.environ.get(SHARED_FOLDER_VARIABLE)
        yield from _from_all_processes(folder) if folder else REGISTRY.collect()
        yield from gpu_metrics()


def _from_all_processes(folder: str) -> Iterator[Metric]:
    # A dead process's counts stay in the totals, but its gauges must go.
    for file in Path(folder).glob("gauge_live*.db"):
        if not psutil.pid_exists(pid := int(file.stem.rpartition("_")[2])):
            mark_process_dead(pid, folder)  # type: ignore[no-untyped-call]
    for metric in MultiProcessCollector(None, folder).collect():  # type: ignore[no-untyped-call]
        # Ray's own processes write to the same folder.
        if metric.name.startswith("onset_"):
            yield metric


@cache
def _devices() -> list[Any]:
    try:
        pynvml.nvmlInit()
        return [pynvml.nvmlDeviceGetHandleByIndex(i) for i in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError:
        return []


def gpu_metrics() -> Iterator[GaugeMetricFamily]:
    used = GaugeMetricFamily("onset_gpu_memory_used_bytes", "By all processes.", labels=["gpu"])
    total = GaugeMetricFamily("onset_gpu_memory_total_bytes", "Installed.", labels=["gpu"])
    busy = GaugeMetricFamily("onset_gpu_utilisation", "Share of time in kernels.", labels=["gpu"])
    for index, device in enumerate(_devices()):
        # A partitioned GPU has no figure for its use, and a failed one has none at all.
        with suppress(pynvml.NVMLError):
            memory = pynvml.nvmlDeviceGetMemoryInfo(device)
            used.add_metric([str(index)], memory.used)
            total.add_metric([str(index)], memory.total)
            busy.add_metric([str(index)], pynvml.nvmlDeviceGetUtilizationRates(device).gpu / 100)
    yield from (used, total, busy)
