"""Onset's own CPU kernels, compiled at start-up for the CPU that they will run on.

They are written in Python (`builder.py`) and compiled by llvmlite, so installing needs no compiler.
A model is a `Program` of operations on `Buffer`s, with weights from `Parameters`.
"""

import psutil

from engines.contract import EngineError
from engines.runtimes.native import instruction_sets

_MOST_THREADS = 8
"""The default limit on threads. A window's operations are too short to share among more."""


class Native:
    name = "native"

    def __init__(self, precision: str = "auto", threads: int | None = None) -> None:
        """The precision `int16` is for calibration, and matches fp32 at twice its speed."""
        if precision == "bf16":
            raise EngineError("The native runtime cannot run in bf16: set precision to auto.")
        self.precision = "int8" if precision == "auto" else precision
        self.instructions = instruction_sets.chosen()
        allowed = len(psutil.Process().cpu_affinity())
        self.threads = threads or min(psutil.cpu_count(logical=False) or 1, allowed, _MOST_THREADS)


def is_preferred(runtime: str, precision: str) -> bool:
    """Whether the settings pick this runtime. In fp32 and bf16, `auto` picks faster OpenVINO."""
    automatic = runtime == "auto" and precision in ("auto", "int8")
    return runtime == Native.name or (automatic and bool(instruction_sets.available()))
