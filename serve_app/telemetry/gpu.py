"""The memory and use of this machine's NVIDIA GPUs, if it has any."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import pynvml
from prometheus_client.core import GaugeMetricFamily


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
