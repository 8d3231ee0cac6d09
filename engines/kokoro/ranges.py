"""Decides which layers run in int8, and stores the input ranges that calibration measures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from engines.runtimes.int8_net import Range

SHIPPED_RANGES = Path(__file__).with_name("ranges.npz")

_FEWEST_INPUTS = 128
_KEPT_IN_FP32 = ("_proj", "conv_post", "ups.1", "encode/conv1", "norm", "lstms", "hidden_mapping")
"""Layers with these in their names cost little, and their rounding would be the most audible."""


def runs_in_int8(layer: str, inputs: int) -> bool:
    return inputs >= _FEWEST_INPUTS and not any(part in layer for part in _KEPT_IN_FP32)


def load_ranges() -> dict[str, Range]:
    with np.load(SHIPPED_RANGES) as stored:
        return {name: Range(*rows) for name, rows in stored.items()}


def save_ranges(ranges: Mapping[str, Range], path: Path) -> None:
    rows = {name: np.stack([r.low, r.high, r.mean]) for name, r in ranges.items()}
    np.savez_compressed(path, allow_pickle=False, **rows)
